/* The daemon's side of the fleet store. All of it runs on the loop, and none of it waits. */
#pragma once

#include "daemon/cache/lanes.h"
#include "daemon/fleet/backlog.h"
#include "daemon/fleet/link.h"

/* Zeroed, there is no fleet. */
struct fleet {
    bool is_on;
    struct disk_thread *disk;
    struct lanes *lanes;
    struct link link;
    struct backlog backlog;

    LIST_HEAD(, errand) errands;
    LIST_HEAD(, wait) waits;
    uint64_t last_id;
    struct allowance *allowances; /* see waits.c */

    uv_timer_t tick;
    uv_async_t has_work;         /* for the sender */
    uint64_t probe_ms, retry_ms; /* when the next of each is due */
    uint64_t backoff_ms;

    bool is_down;            /* so no program waits for it */
    uint64_t late_until_ms;  /* a program has gone on without its answer */
    struct fault read_fault; /* each has no message if there is no problem */
    struct fault write_fault;
    json_int_t hits, misses, sent, rejected, errors, late;
};
