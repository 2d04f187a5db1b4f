/* Finding the installed devices. Each back end is asked in a worker of its own, so a driver that
 * hangs or crashes hides only its own devices. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <uv.h>

#include "daemon/jobs/hardware.h"
#include "daemon/jobs/worker.h"
#include "daemon/state/disk_thread.h"

struct probe {
    struct server *server;
    struct disk_thread *disk;
    const struct launcher *launcher;
    double seconds; /* a driver's deadline */
    struct probe_part {
        struct probe *probe;
        struct worker *worker;
        struct backend_report report;
        json_t *result; /* what the report borrows from */
        struct arena arena;
    } parts[BACKEND_COUNT];
    bool is_running, is_wanted_again, needs_retry;
    uint64_t retry_ms;
    uv_timer_t patience, retry;
};

void probe_start(struct probe *probe, struct server *server, struct disk_thread *disk,
                 const struct launcher *launcher, double seconds);
void probe_run(struct probe *probe);
void probe_stop(struct probe *probe);

/* A request that needs the devices waits for a probe, but not for one that seems to hang. */
static inline bool probe_is_worth_awaiting(const struct probe *probe)
{
    return probe->server->may_park;
}

/* Changes when a device node, an OpenCL driver or a shared library comes or goes. */
map_key probe_signature(void);
