#include "daemon/jobs/probe.h"

#include <glob.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "daemon/jobs/hardware.h"
#include "daemon/log.h"
#include "tables/base/document.h"

enum {
    PATIENCE_MS = 5000,
    FIRST_RETRY_MS = 30 * 1000,
    LAST_RETRY_MS = 3600 * 1000,
};

static map_key add_paths(map_key key, const char *pattern)
{
    glob_t found;

    if (glob(pattern, GLOB_BRACE, NULL, &found) != 0)
        return key;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct stat status = { 0 };

        stat(found.gl_pathv[i], &status);
        key = key_add_text(key, found.gl_pathv[i]);
        if (S_ISREG(status.st_mode))
            key = key_add_bytes(key, &status.st_ctim, sizeof(status.st_ctim));
    }
    globfree(&found);
    return key;
}

map_key probe_signature(void)
{
    char *drivers =
        memory_printf("%s{,/*.icd}", getenv("OCL_ICD_VENDORS") ?: "/etc/OpenCL/vendors");
    map_key key = add_paths(KEY_START, drivers);

    free(drivers);
    key = add_paths(key, "/dev/{nvidia*,nvidia-caps/*,dri/render*,kfd}");
    return add_paths(key, "/etc/ld.so.cache");
}

static void stop_awaiting(struct probe *probe)
{
    probe->server->may_park = false;
    peers_unpark(probe->server);
}

static void on_patience_end(uv_timer_t *timer)
{
    stop_awaiting(timer->data);
}

static void on_retry(uv_timer_t *timer)
{
    probe_run(timer->data);
}

static int adopt_hardware(struct disk_thread *disk, struct disk_task *task)
{
    disk->has_changes |= !json_equal(disk->sources.hardware, task->input);
    if (disk->has_changes)
        hardware_log(task->input);
    json_decref(disk->sources.hardware);
    disk->sources.hardware = json_incref(task->input);
    return 0;
}

static void after_probe(struct disk_task *task)
{
    struct probe *probe = task->context;

    probe->is_running = false;
    if (probe->server->is_stopping)
        return;
    if (probe->is_wanted_again) {
        probe_run(probe);
        return;
    }
    uv_timer_stop(&probe->patience);
    stop_awaiting(probe);
    if (probe->needs_retry)
        uv_timer_start(&probe->retry, on_retry, probe->retry_ms, 0);
    probe->retry_ms = probe->needs_retry ? MIN(2 * probe->retry_ms, LAST_RETRY_MS) : FIRST_RETRY_MS;
}

/* Only when all have answered, so that devices never change their numbers halfway. */
static void publish(struct probe *probe)
{
    json_auto_t *listings = json_object();
    bool is_complete = true;
    struct disk_task *task;

    for (struct probe_part *part = probe->parts; part < probe->parts + PROBE_BACKENDS; part++) {
        json_object_set(listings, part->backend, part->listing ?: json_null());
        is_complete &= !part->worker;
    }
    if (!is_complete)
        return;
    task = disk_task_new(adopt_hardware, hardware_merge(listings));
    task->done = after_probe;
    task->context = probe;
    disk_submit(probe->disk, task);
}

static void on_end(void *context, enum worker_end end, json_t *result, const struct fault *fault)
{
    static const char *const states[] = {
        [WORKER_FAILED] = "failed",
        [WORKER_CRASHED] = "crashed",
        [WORKER_TIMED_OUT] = "timeout",
        [WORKER_STOPPED] = "failed",
    };
    struct probe_part *part = context;

    part->worker = NULL;
    json_decref(part->listing);
    part->listing = NULL;
    if (part->probe->server->is_stopping)
        return;
    part->listing = result ? json_incref(result)
                           : json_pack("{ss so}", "state", states[end], "note",
                                       json_sprintf("The %s while listing its devices: %s.",
                                                    end == WORKER_TIMED_OUT ? "driver hung"
                                                    : end == WORKER_CRASHED ? "driver crashed"
                                                                            : "probe failed",
                                                    fault->message));
    part->probe->needs_retry |= !result;
    publish(part->probe);
}

void probe_run(struct probe *probe)
{
    static const struct worker_callbacks callbacks = { .on_end = on_end };

    probe->is_wanted_again = probe->is_running;
    if (probe->is_running)
        return;
    probe->is_running = probe->server->may_park = true;
    probe->needs_retry = false;
    uv_timer_stop(&probe->retry);
    uv_timer_start(&probe->patience, on_patience_end, PATIENCE_MS, 0);
    for (struct probe_part *part = probe->parts; part < probe->parts + PROBE_BACKENDS; part++)
        part->worker = worker_start(probe->launcher,
                                    &(struct worker_order){ "probe", part->backend, NULL,
                                                            probe->seconds, &callbacks, part });
}

void probe_start(struct probe *probe, struct server *server, struct disk_thread *disk,
                 const struct launcher *launcher, double seconds)
{
    *probe = (struct probe){
        .server = server,
        .disk = disk,
        .launcher = launcher,
        .seconds = seconds,
        .parts = { { .probe = probe, .backend = "cuda" }, { .probe = probe, .backend = "opencl" } },
        .retry_ms = FIRST_RETRY_MS,
    };
    uv_timer_init(server->loop, &probe->patience);
    uv_timer_init(server->loop, &probe->retry);
    probe->patience.data = probe->retry.data = probe;
    probe_run(probe);
}

void probe_stop(struct probe *probe)
{
    probe->server->may_park = false;
    uv_close((uv_handle_t *)&probe->patience, NULL);
    uv_close((uv_handle_t *)&probe->retry, NULL);
    for (struct probe_part *part = probe->parts; part < probe->parts + PROBE_BACKENDS; part++) {
        if (part->worker)
            worker_stop(part->worker);
        json_decref(part->listing);
        part->listing = NULL;
    }
}
