#include "daemon/jobs/worker.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "daemon/log.h"
#include "daemon/unused.h"
#include "proto/buffer.h"
#include "tables/base/document.h"
#include "tables/base/memory.h"

enum {
    MAX_EVENT_BYTES = 1024 * 1024,
    READ_BYTES = 16 * 1024,
    /* A process stuck inside a driver may outlive SIGKILL. It is not waited for past this. */
    GRACE_MS = 3000,
};

struct worker {
    const struct worker_callbacks *callbacks; /* NULL once its end has been reported */
    void *context;
    double seconds;

    uv_process_t process;
    uv_pipe_t events;
    uv_timer_t timer;
    int open_handles;
    bool is_alive, is_reading, is_blameless;
    struct buffer unread;

    bool has_end; /* the first cause stands */
    enum worker_end end;
    json_t *result;
    struct fault fault;
};

static void on_closed(uv_handle_t *handle)
{
    struct worker *worker = handle->data;

    if (--worker->open_handles)
        return;
    buffer_free(&worker->unread);
    json_decref(worker->result);
    free(worker);
}

/* True for the first cause, which the caller then describes. */
static bool claim_end(struct worker *worker, enum worker_end end)
{
    if (worker->has_end)
        return false;
    worker->has_end = true;
    worker->end = end;
    return true;
}

static void report_end(uv_timer_t *timer)
{
    struct worker *worker = timer->data;
    const struct worker_callbacks *callbacks = worker->callbacks;

    worker->callbacks = NULL;
    uv_close((uv_handle_t *)&worker->events, on_closed);
    uv_close((uv_handle_t *)&worker->timer, on_closed);
    if (worker->is_alive) {
        log_line(LOG_ERR, "worker %d survives SIGKILL; its driver may be stuck",
                 worker->process.pid);
        uv_unref((uv_handle_t *)&worker->process);
    }
    callbacks->on_end(worker->context, worker->end, worker->result, &worker->fault);
}

static void kill_group(struct worker *worker)
{
    if (worker->is_alive)
        kill(-worker->process.pid, SIGKILL);
    uv_timer_start(&worker->timer, report_end,
                   worker->is_alive || worker->is_reading ? GRACE_MS : 0, 0);
}

static void on_deadline(uv_timer_t *timer)
{
    struct worker *worker = timer->data;

    if (claim_end(worker, WORKER_TIMED_OUT))
        fault_describe(&worker->fault, FAULT_SYSTEM, "no answer within %g s", worker->seconds);
    kill_group(worker);
}

void worker_stop(struct worker *worker)
{
    if (claim_end(worker, WORKER_STOPPED))
        fault_describe(&worker->fault, FAULT_CANCELLED, "the job was cancelled");
    kill_group(worker);
}

/* It may have answered just before it died, so its death is read only after its last event. */
static void settle(struct worker *worker)
{
    if (worker->is_alive || worker->is_reading)
        return;
    claim_end(worker, worker->is_blameless ? WORKER_FAILED : WORKER_CRASHED);
    uv_timer_start(&worker->timer, report_end, 0, 0);
}

static void on_death(uv_process_t *process, int64_t status, int signal)
{
    struct worker *worker = process->data;

    worker->is_alive = false;
    kill(-process->pid, SIGKILL); /* its children would keep the device and our pipe */
    uv_close((uv_handle_t *)process, on_closed);
    if (!worker->callbacks)
        return;
    if (!worker->has_end && signal)
        fault_describe(&worker->fault, FAULT_SYSTEM, "the worker died: %s", strsignal(signal));
    else if (!worker->has_end)
        fault_describe(&worker->fault, FAULT_SYSTEM, "the worker exited with status %d",
                       (int)status);
    /* Only somebody else sends these: the out-of-memory killer, or an administrator. And 127 is
     * the loader's, for a missing library. Neither says anything about the job. */
    worker->is_blameless = signal == SIGKILL || signal == SIGTERM || status == 127;
    settle(worker);
}

static void take_event(struct worker *worker, const char *line, size_t length)
{
    json_auto_t *event = json_loadb(line, length, 0, NULL);
    json_auto_t *kind = json_incref(json_object_get(event, "event"));
    const char *name = json_string_value(kind) ?: "";

    json_object_del(event, "event");
    if (worker->has_end)
        return;
    if (strcmp(name, "result") == 0) {
        claim_end(worker, WORKER_ANSWERED);
        worker->result = json_incref(event);
    } else if (!*name || strcmp(name, "error") == 0) {
        claim_end(worker, WORKER_FAILED);
        fault_describe(&worker->fault, fault_code_parse(document_text(event, "code") ?: ""), "%s",
                       document_text(event, "message") ?: "the worker sent a garbled event");
    } else if (worker->callbacks->on_event) {
        worker->callbacks->on_event(worker->context, name, event);
    }
    /* Once it has answered, it gets a moment to exit by itself. */
    if (worker->has_end)
        uv_timer_start(&worker->timer, on_deadline, GRACE_MS, 0);
}

static void on_allocate(uv_handle_t *handle, UNUSED size_t suggested, uv_buf_t *space)
{
    struct buffer *unread = &((struct worker *)handle->data)->unread;

    *space = buffer_grow(unread, READ_BYTES) ? uv_buf_init(unread->data + unread->size, READ_BYTES)
                                             : uv_buf_init(NULL, 0);
}

static void on_read(uv_stream_t *stream, ssize_t size, UNUSED const uv_buf_t *space)
{
    struct worker *worker = stream->data;
    struct buffer *unread = &worker->unread;
    const char *end;

    unread->size += size > 0 ? (size_t)size : 0;
    while (unread->size && (end = memchr(unread->data, '\n', unread->size))) {
        take_event(worker, unread->data, (size_t)(end - unread->data));
        buffer_consume(unread, (size_t)(end - unread->data) + 1);
    }
    if (unread->size > MAX_EVENT_BYTES)
        take_event(worker, "", 0);
    if (size < 0 || unread->size > MAX_EVENT_BYTES) {
        uv_read_stop(stream);
        worker->is_reading = false;
        settle(worker);
    }
}

/* A file, not a pipe, so that handing over a large job cannot block. */
static int write_input(const json_t *input)
{
    const int fd = memfd_create("paramd-job", MFD_CLOEXEC);
    char *text = input ? memory_check(json_dumps(input, JSON_COMPACT)) : NULL;
    const bool written = !text || pwrite(fd, text, strlen(text), 0) == (ssize_t)strlen(text);

    free(text);
    if (!written && fd >= 0)
        close(fd);
    return written ? fd : -1;
}

static int spawn(const struct launcher *launcher, struct worker *worker,
                 const struct worker_order *order)
{
    const int input = write_input(order->input);
    char *arguments[] = { launcher->path, (char *)order->command, (char *)order->argument, NULL };
    uv_stdio_container_t streams[] = {
        { UV_INHERIT_FD, .data.fd = input },
        { UV_CREATE_PIPE | UV_WRITABLE_PIPE, .data.stream = (uv_stream_t *)&worker->events },
        { UV_INHERIT_FD, .data.fd = STDERR_FILENO },
    };
    const uv_process_options_t options = {
        .exit_cb = on_death,
        .file = launcher->path,
        .args = arguments,
        .flags = UV_PROCESS_DETACHED, /* a process group of its own */
        .stdio_count = COUNT_OF(streams),
        .stdio = streams,
    };
    int r;

    if (input < 0)
        return uv_translate_sys_error(errno);
    r = uv_spawn(launcher->loop, &worker->process, &options);
    close(input);
    worker->open_handles++;
    if (r < 0)
        uv_close((uv_handle_t *)&worker->process, on_closed);
    return r;
}

struct worker *worker_start(const struct launcher *launcher, const struct worker_order *order)
{
    struct worker *worker = memory_new(1, sizeof(*worker));
    int r;

    worker->callbacks = order->callbacks;
    worker->context = order->context;
    worker->seconds = order->seconds;
    worker->open_handles = 2;
    uv_pipe_init(launcher->loop, &worker->events, false);
    uv_timer_init(launcher->loop, &worker->timer);
    worker->process.data = worker->events.data = worker->timer.data = worker;

    r = spawn(launcher, worker, order);
    if (r < 0) {
        claim_end(worker, WORKER_FAILED);
        fault_describe(&worker->fault, FAULT_SYSTEM, "cannot start %s: %s", launcher->path,
                       uv_strerror(r));
        settle(worker);
        return worker;
    }
    worker->is_alive = worker->is_reading = true;
    uv_read_start((uv_stream_t *)&worker->events, on_allocate, on_read);
    uv_update_time(launcher->loop);
    uv_timer_start(&worker->timer, on_deadline, (uint64_t)(order->seconds * 1000), 0);
    return worker;
}
