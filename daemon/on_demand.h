/* For a daemon that paramctl has started for its user: finding a state directory, and leaving. */
#pragma once

#include "daemon/jobs/queue.h"
#include "daemon/state/disk_thread.h"

struct on_demand {
    struct disk_thread *disk;
    const struct jobs *jobs;
    const char *socket;
    uv_timer_t timer;
    uint64_t requests; /* as of the last check */
};

/* Like state_init, but it passes over a directory that another daemon holds, or whose database is
 * too new, for the first free one of `directory`/2, `directory`/3 and so on. */
void on_demand_init_state(struct state *state, char *directory);

/* Closes stdout, which tells paramctl that we are ready. From then on it checks every `seconds`
 * whether anyone still needs the daemon, and raises SIGTERM if not. */
void on_demand_start(struct on_demand *watch, struct disk_thread *disk, const struct jobs *jobs,
                     const char *socket, double seconds);
