#include "daemon/jobs/worker.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/log.h"
#include "daemon/unused.h"
#include "proto/buffer.h"
#include "proto/worker.h"
#include "proto/worker_death.h"
#include "tables/base/memory.h"

enum {
    READ_BYTES = 64 * 1024,
    /* A process stuck inside a driver may outlive SIGKILL. It is not waited for past this. */
    GRACE_MS = 3000,
    REAP_PAUSE_MS = 5,
    /* A worker waits this long for the device's lock only if its holder is stuck in a driver. */
    MAX_WAIT_MS = 3600 * 1000,
};

struct worker {
    const struct worker_callbacks *callbacks; /* NULL once its end has been reported */
    void *context;
    double seconds;

    uv_process_t process;
    uv_pipe_t events;
    uv_timer_t timer;
    int open_handles;
    bool is_alive, is_reading;
    bool is_waiting;  /* for its turn on the device */
    uint64_t left_ms; /* of its deadline, while it waits */
    int exit_status, signal;
    uint64_t died_at; /* on the loop's clock */
    struct buffer unread;

    bool has_end; /* the first cause stands */
    struct worker_outcome outcome;
};

static void on_closed(uv_handle_t *handle)
{
    struct worker *worker = handle->data;

    if (--worker->open_handles)
        return;
    buffer_free(&worker->unread);
    json_decref(worker->outcome.result);
    free(worker);
}

/* True for the first cause, which the caller then describes. */
static bool take_first_end(struct worker *worker)
{
    if (worker->has_end)
        return false;
    worker->has_end = true;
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
    callbacks->on_end(worker->context, &worker->outcome);
}

/* True once the group is empty. */
static bool reap_group(pid_t group)
{
    pid_t reaped;

    do
        reaped = waitpid(-group, NULL, WNOHANG);
    while (reaped > 0);
    return reaped < 0;
}

/* Its killed children have closed the pipe, but keep the GPU until the driver lets them end. */
static void await_children(uv_timer_t *timer)
{
    const struct worker *worker = timer->data;
    const pid_t group = worker->process.pid;

    if (group == 0 || reap_group(group)) {
        report_end(timer);
    } else if (uv_now(timer->loop) - worker->died_at > GRACE_MS) {
        log_line(LOG_ERR, "a child outlives its worker %d; its driver may be stuck", group);
        report_end(timer);
    }
}

static void kill_group(struct worker *worker)
{
    if (worker->is_alive)
        kill(-worker->process.pid, SIGKILL);
    if (worker->is_alive || worker->is_reading)
        uv_timer_start(&worker->timer, report_end, GRACE_MS, 0);
}

static void on_deadline(uv_timer_t *timer)
{
    struct worker *worker = timer->data;
    struct worker_outcome *outcome = &worker->outcome;

    if (take_first_end(worker)) {
        if (worker->is_waiting) {
            fault_describe(&outcome->fault, FAULT_BUSY,
                           "another job does not let go of the device");
        } else {
            outcome->verdict = VERDICT_TIMEOUT;
            fault_describe(&outcome->fault, FAULT_SYSTEM, "no answer within %g s", worker->seconds);
        }
    }
    kill_group(worker);
}

void worker_stop(struct worker *worker)
{
    if (take_first_end(worker))
        fault_describe(&worker->outcome.fault, FAULT_CANCELLED, "the job was cancelled");
    kill_group(worker);
}

/* It may have answered just before it died, so its death is read only after its last event. */
static void settle(struct worker *worker)
{
    if (worker->is_alive || worker->is_reading)
        return;
    if (worker->signal == WORKER_GIVE_WAY_SIGNAL && take_first_end(worker))
        fault_describe(&worker->outcome.fault, FAULT_CANCELLED,
                       "the search gave way to another process on the device");
    if (take_first_end(worker))
        worker->outcome.verdict =
            worker_death("the worker", worker->exit_status, worker->signal, &worker->outcome.fault);
    uv_timer_start(&worker->timer, await_children, 0, REAP_PAUSE_MS);
}

static void on_death(uv_process_t *process, int64_t status, int signal)
{
    struct worker *worker = process->data;

    worker->is_alive = false;
    worker->exit_status = (int)status;
    worker->signal = signal;
    worker->died_at = uv_now(process->loop);
    kill(-process->pid, SIGKILL); /* its children would keep the device and our pipe */
    uv_close((uv_handle_t *)process, on_closed);
    if (worker->callbacks)
        settle(worker);
}

int worker_garbled(const char *event, struct fault *fault)
{
    fault->code = FAULT_SYSTEM;
    return fault_wrap(fault, "the worker sent a garbled %.32s", event);
}

static int take_waiting(struct worker *worker, json_t *event, struct fault *fault)
{
    struct worker_waiting message;

    if (worker_waiting_decode(&message, event, NULL, fault) < 0)
        return -1;
    if (message.waiting == worker->is_waiting)
        return 0;
    worker->is_waiting = message.waiting;
    if (message.waiting)
        worker->left_ms = uv_timer_get_due_in(&worker->timer);
    uv_timer_start(&worker->timer, on_deadline, message.waiting ? MAX_WAIT_MS : worker->left_ms, 0);
    return 0;
}

static int take_error(struct worker *worker, json_t *event, struct fault *fault)
{
    struct worker_error error;

    if (worker_error_decode(&error, event, NULL, fault) < 0)
        return -1;
    take_first_end(worker);
    fault_describe(&worker->outcome.fault, error.code, "%s", error.message);
    return 0;
}

static int take_event(struct worker *worker, const char *name, json_t *event, struct fault *fault)
{
    if (!name)
        return fault_set(fault, FAULT_SYSTEM, "it is not a JSON object with a name");
    if (strcmp(name, WORKER_EVENT_RESULT) == 0) {
        take_first_end(worker);
        worker->outcome.result = json_incref(event);
        return 0;
    }
    if (strcmp(name, WORKER_EVENT_ERROR) == 0)
        return take_error(worker, event, fault);
    if (strcmp(name, WORKER_EVENT_WAITING) == 0)
        return take_waiting(worker, event, fault);
    if (worker->callbacks->on_event)
        return worker->callbacks->on_event(worker->context, name, event, fault);
    return 0;
}

static void stop_garbled(struct worker *worker, const char *name, struct fault *fault)
{
    worker_garbled(name ?: "event", fault);
    if (take_first_end(worker))
        worker->outcome.fault = *fault;
    kill_group(worker);
}

static void take_line(struct worker *worker, const char *line, size_t length)
{
    json_auto_t *event = json_loadb(line, length, 0, NULL);
    json_auto_t *name = json_incref(json_object_get(event, "event"));
    struct fault fault;

    json_object_del(event, "event");
    if (take_event(worker, json_string_value(name), event, &fault) < 0)
        stop_garbled(worker, json_string_value(name), &fault);
    else if (worker->has_end) /* it has answered, and gets a moment to exit by itself */
        uv_timer_start(&worker->timer, on_deadline, GRACE_MS, 0);
}

/* Only the `fresh` bytes at the end can hold a line's end. */
static void take_lines(struct worker *worker, size_t fresh)
{
    struct buffer *unread = &worker->unread;
    const char *line = unread->data, *limit = line + unread->size, *end;

    for (const char *at = limit - fresh; (end = memchr(at, '\n', (size_t)(limit - at)));
         at = line) {
        if (!worker->has_end)
            take_line(worker, line, (size_t)(end - line));
        line = end + 1;
    }
    if (line != unread->data)
        buffer_consume(unread, (size_t)(line - unread->data));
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
    struct fault fault;

    if (size > 0) {
        unread->size += (size_t)size;
        take_lines(worker, (size_t)size);
    }
    if (unread->size > WORKER_MAX_EVENT_BYTES) {
        fault_describe(&fault, FAULT_SYSTEM, "it is longer than %d bytes", WORKER_MAX_EVENT_BYTES);
        stop_garbled(worker, NULL, &fault);
    }
    if (size < 0 || unread->size > WORKER_MAX_EVENT_BYTES) {
        uv_read_stop(stream);
        worker->is_reading = false;
        settle(worker);
    }
}

/* A file, not a pipe, so that handing over a large job cannot block. */
static int write_order(const json_t *order)
{
    const int fd = memfd_create("paramd-job", MFD_CLOEXEC);
    AUTO_FREE char *text = order ? memory_check(json_dumps(order, JSON_COMPACT)) : NULL;
    const bool written = !text || pwrite(fd, text, strlen(text), 0) == (ssize_t)strlen(text);

    if (!written && fd >= 0)
        close(fd);
    return written ? fd : -1;
}

static int spawn(const struct launcher *launcher, struct worker *worker,
                 const struct worker_launch *launch)
{
    const int input = write_order(launch->order);
    char *arguments[] = { launcher->path, (char *)launch->command, (char *)launch->argument, NULL };
    uv_stdio_container_t streams[] = {
        { UV_INHERIT_FD, .data.fd = input },
        { UV_CREATE_PIPE | UV_WRITABLE_PIPE, .data.stream = (uv_stream_t *)&worker->events },
        { UV_INHERIT_FD, .data.fd = STDERR_FILENO },
        [WORKER_LOCK_FD] = { launch->lock_fd < 0 ? UV_IGNORE : UV_INHERIT_FD,
                             .data.fd = launch->lock_fd },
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
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* so that we can wait for the children that it leaves */
    r = uv_spawn(launcher->loop, &worker->process, &options);
    close(input);
    worker->open_handles++;
    if (r < 0)
        uv_close((uv_handle_t *)&worker->process, on_closed);
    return r;
}

struct worker *worker_start(const struct launcher *launcher, const struct worker_launch *launch)
{
    struct worker *worker = memory_new(1, sizeof(*worker));
    int r;

    worker->callbacks = launch->callbacks;
    worker->context = launch->context;
    worker->seconds = launch->seconds;
    worker->open_handles = 2;
    uv_pipe_init(launcher->loop, &worker->events, false);
    uv_timer_init(launcher->loop, &worker->timer);
    worker->process.data = worker->events.data = worker->timer.data = worker;

    r = spawn(launcher, worker, launch);
    if (r < 0) {
        take_first_end(worker);
        fault_describe(&worker->outcome.fault, FAULT_SYSTEM, "cannot start %s: %s", launcher->path,
                       uv_strerror(r));
        settle(worker);
        return worker;
    }
    worker->is_alive = worker->is_reading = true;
    uv_read_start((uv_stream_t *)&worker->events, on_allocate, on_read);
    uv_update_time(launcher->loop);
    uv_timer_start(&worker->timer, on_deadline, (uint64_t)(launch->seconds * 1000), 0);
    return worker;
}
