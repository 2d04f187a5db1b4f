#include "daemon/jobs/probe.h"

#include <glob.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "tables/base/text.h"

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
    AUTO_FREE char *drivers =
        memory_printf("%s{,/*.icd}", getenv("OCL_ICD_VENDORS") ?: "/etc/OpenCL/vendors");
    map_key key = add_paths(KEY_START, drivers);

    key = add_paths(key, "/dev/{nvidia*,nvidia-caps/*,dri/render*,kfd}");
    return add_paths(key, "/etc/ld.so.cache");
}

static void stop_awaiting(struct probe *probe)
{
    probe->server->may_park = false;
    peers_unpark(probe->server);
}

int probe_await(const struct probe *probe, struct fault *fault)
{
    if (probe->server->may_park)
        return fault_set(fault, FAULT_PROBING, "the installed devices are still being probed");
    return 0;
}

int probe_await_first(const struct probe *probe, struct fault *fault)
{
    return (*probe->disk->served)->catalog.node.is_probing ? probe_await(probe, fault) : 0;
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
    struct backend_report reports[BACKEND_COUNT];
    struct disk_task *task;

    for (size_t i = 0; i < BACKEND_COUNT; i++) {
        if (probe->parts[i].worker)
            return;
        reports[i] = probe->parts[i].report;
    }
    task = disk_task_new(adopt_hardware, hardware_merge(reports, BACKEND_COUNT));
    task->done = after_probe;
    task->context = probe;
    disk_submit(probe->disk, task);
}

static void forget(struct probe_part *part)
{
    json_decref(part->result);
    part->result = NULL;
    arena_free(&part->arena);
    part->report = (struct backend_report){ .backend = part->report.backend };
}

static void report_failure(struct probe_part *part, enum verdict verdict, const struct fault *fault)
{
    const char *state = "failed", *what = "probe failed";
    AUTO_FREE char *note = NULL;

    if (verdict != VERDICT_ERROR) {
        state = verdict_names[verdict];
        what = verdict == VERDICT_TIMEOUT ? "driver hung" : "driver crashed";
    }
    note = memory_printf("The %s while listing its devices: %s.", what, fault->message);
    forget(part);
    part->report.failure = state;
    part->report.listing.note = arena_string(&part->arena, text_scrub(note));
    part->probe->needs_retry = true;
}

static void on_end(void *context, const struct worker_outcome *outcome)
{
    struct probe_part *part = context;
    struct fault fault;

    part->worker = NULL;
    forget(part);
    if (part->probe->server->is_stopping)
        return;
    part->result = json_incref(outcome->result);
    if (!part->result) {
        report_failure(part, outcome->verdict, &outcome->fault);
    } else if (worker_listing_decode(&part->report.listing, part->result, &part->arena, &fault) <
               0) {
        worker_garbled(WORKER_EVENT_RESULT, &fault);
        report_failure(part, VERDICT_ERROR, &fault);
    }
    publish(part->probe);
}

static void start_part(struct probe_part *part)
{
    static const struct worker_callbacks callbacks = { .on_end = on_end };
    const struct worker_launch launch = {
        .command = "probe",
        .argument = backend_names[part->report.backend],
        .lock_fd = -1,
        .seconds = part->probe->seconds,
        .callbacks = &callbacks,
        .context = part,
    };

    part->worker = worker_start(part->probe->launcher, &launch);
}

void probe_run(struct probe *probe)
{
    probe->is_wanted_again = probe->is_running;
    if (probe->is_running)
        return;
    probe->is_running = probe->server->may_park = true;
    probe->needs_retry = false;
    uv_timer_stop(&probe->retry);
    uv_timer_start(&probe->patience, on_patience_end, PATIENCE_MS, 0);
    for (struct probe_part *part = probe->parts; part < probe->parts + BACKEND_COUNT; part++)
        start_part(part);
}

void probe_start(struct probe *probe, struct server *server, struct disk_thread *disk,
                 const struct launcher *launcher, double seconds)
{
    *probe = (struct probe){
        .server = server,
        .disk = disk,
        .launcher = launcher,
        .seconds = seconds,
        .parts = { { .probe = probe, .report.backend = BACKEND_CUDA },
                   { .probe = probe, .report.backend = BACKEND_OPENCL } },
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
    for (struct probe_part *part = probe->parts; part < probe->parts + BACKEND_COUNT; part++) {
        if (part->worker)
            worker_stop(part->worker);
        forget(part);
    }
}
