/* When to read the files again: on request, on SIGHUP, when a folder changes, and slowly anyway,
 * since network file systems send no events. */
#pragma once

#include <stdbool.h>
#include <uv.h>

#include "tables/base/map.h"

struct daemon;

struct reload {
    int inotify_fd; /* or -1, leaving only the slow scan */
    uv_poll_t events;
    uv_timer_t timer;
    bool is_scanning, is_wanted_again;
    map_key hardware_signature; /* the disk thread's */
};

/* Before disk_start, so that the first scan sets the watches. */
void reload_start(struct daemon *daemon);
void reload_stop(struct reload *reload);

/* Reads every file and the state again, and probes the devices. */
void reload_everything(struct daemon *daemon);
