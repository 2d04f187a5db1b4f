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

/* For a method that needs the devices. While a probe runs, these fail with FAULT_PROBING, which has
 * the request served again afterwards. They do not wait for a probe that seems to hang.
 * probe_await_first waits only if no probe has ended yet. */
int probe_await(const struct probe *probe, struct fault *fault);
int probe_await_first(const struct probe *probe, struct fault *fault);

/* Changes when a device node, an OpenCL driver or a shared library comes or goes. */
map_key probe_signature(void);
