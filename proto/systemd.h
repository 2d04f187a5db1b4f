/* A service's side of systemd's protocol, as sd_listen_fds(3) and sd_notify(3) define it. The wheel
 * runs where there is no libsystemd. */
#pragma once

#include <stdint.h>

enum {
    SYSTEMD_FIRST_FD = 3,
};

/* How many sockets were passed to this process, from SYSTEMD_FIRST_FD on. No child inherits one. */
int systemd_take_sockets(void);

/* Within how many microseconds it expects each "WATCHDOG=1", or 0. */
uint64_t systemd_watchdog_period(void);

/* Does nothing unless systemd has asked to be told. */
void systemd_notify(const char *state);
