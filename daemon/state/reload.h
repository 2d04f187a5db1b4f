/* When to read the files again: on request, on SIGHUP, when a folder changes, and slowly anyway,
 * since network file systems send no events. */
#pragma once

#include <stdbool.h>
#include <uv.h>

#include "daemon/state/disk_thread.h"
#include "daemon/state/restrictions.h"

/* Each scan also looks for changed hardware, on behalf of the probe. */
struct hardware_watch {
    map_key (*signature)(void);       /* runs on the disk thread */
    void (*on_change)(void *context); /* runs on the loop */
    void *context;
};

struct reload {
    struct disk_thread *disk;
    struct hardware_watch hardware;
    int inotify_fd; /* or -1, leaving only the slow scan */
    uv_poll_t events;
    uv_timer_t timer;
    bool is_scanning, is_wanted_again;

    /* The disk thread's. */
    map_key hardware_signature;
    struct restrictions restrictions;
};

/* Before disk_start, so that the first scan sets the watches. */
void reload_start(struct reload *reload, uv_loop_t *loop, struct disk_thread *disk,
                  struct hardware_watch hardware);
void reload_stop(struct reload *reload);

/* Reads every file and the state again. `rpc` is optional; it is deferred, and gets the report. */
void reload_everything(struct reload *reload, struct rpc *rpc);
