#include "kernels/trial/child.h"

#include <assert.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernels/backend/salt.h"
#include "kernels/base/clock.h"
#include "kernels/base/headroom.h"
#include "proto/blame.h"
#include "proto/worker_death.h"
#include "tables/base/memory.h"

/* A peer that has gone shows when its answer does not come. */
static void send_message(int socket, const void *message, size_t size)
{
    TEMP_FAILURE_RETRY(send(socket, message, size, MSG_NOSIGNAL));
}

static bool receive_message(int socket, void *message, size_t size)
{
    return TEMP_FAILURE_RETRY(recv(socket, message, size, 0)) == (ssize_t)size;
}

static _Noreturn void serve(int socket, const struct child_service *service, pid_t parent)
{
    void *request = memory_new(1, service->request_size);
    struct child_outcome *reply = memory_new(1, service->reply_size);

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    while (getppid() == parent && receive_message(socket, request, service->request_size)) {
        memset(reply, 0, service->reply_size);
        reply->verdict = VERDICT_PASSED;
        service->answer(service->context, request, reply);
        send_message(socket, reply, service->reply_size);
    }
    _exit(EXIT_SUCCESS);
}

static int start(struct child *child, const struct child_service *service, struct fault *fault)
{
    const pid_t parent = getpid();
    int ends[2];
    pid_t pid;

    assert(service->request_size > 0 && service->request_size <= CHILD_MAX_MESSAGE_BYTES);
    assert(service->reply_size >= sizeof(struct child_outcome) &&
           service->reply_size <= CHILD_MAX_MESSAGE_BYTES);
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return fault_set(fault, FAULT_SYSTEM, "cannot start a process: %m");
    pid = fork();
    if (pid == 0)
        serve(ends[1], service, parent);
    if (pid < 0) {
        fault_describe(fault, FAULT_BUSY, "cannot start a process: %m");
        close(ends[0]);
    } else {
        *child = (struct child){ .service = service, .pid = pid, .socket = ends[0] };
    }
    close(ends[1]);
    return pid < 0 ? -1 : 0;
}

int child_ask(struct child *child, const struct child_service *service, const void *request,
              struct fault *fault)
{
    if (!child->pid && start(child, service, fault) < 0)
        return -1;
    send_message(child->socket, request, service->request_size);
    child->asked_at = clock_seconds();
    return 0;
}

/* False if the deadline came first. */
static bool poll_until(struct pollfd *watches, size_t count, double deadline)
{
    int ready;

    do {
        const double ms = ceil((deadline - clock_seconds()) * 1000);

        ready = poll(watches, count, (int)fmin(fmax(ms, 0), INT_MAX));
    } while (ready < 0 && errno == EINTR);
    return ready > 0;
}

static bool answers_by(const struct child *child, double deadline)
{
    return poll_until(&(struct pollfd){ .fd = child->socket, .events = POLLIN }, 1, deadline);
}

bool child_is_ready(const struct child *child)
{
    return child->asked_at > 0 && answers_by(child, 0);
}

void child_await_any(struct child *const *children, size_t count, double deadline)
{
    struct pollfd *watches = memory_new(count + 1, sizeof(*watches));
    size_t watched = 0;

    for (size_t i = 0; i < count; i++)
        if (children[i] && children[i]->asked_at > 0)
            watches[watched++] = (struct pollfd){ .fd = children[i]->socket, .events = POLLIN };
    if (watched > 0)
        poll_until(watches, watched, deadline);
    free(watches);
}

/* Returns the wait status. A child that was dying already keeps its own. */
static int reap(struct child *child)
{
    int status = 0;

    kill(child->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(child->pid, &status, 0));
    close(child->socket);
    *child = (struct child){ 0 };
    return status;
}

static void bury(struct child *child, struct child_outcome *outcome)
{
    const int status = reap(child);

    outcome->verdict = worker_death("the process", WEXITSTATUS(status),
                                    WIFSIGNALED(status) ? WTERMSIG(status) : 0, &outcome->fault);
}

void child_reply(struct child *child, double deadline, void *reply)
{
    const size_t size = child->service->reply_size;
    const double patience = deadline - child->asked_at;
    struct child_outcome *outcome = memset(reply, 0, size);

    child->asked_at = 0;
    if (!answers_by(child, deadline)) {
        reap(child);
        outcome->verdict = VERDICT_TIMEOUT;
        fault_describe(&outcome->fault, FAULT_SYSTEM, "no end after %.0f s", patience);
    } else if (!receive_message(child->socket, reply, size)) {
        bury(child, outcome);
    } else if (outcome->damaged) {
        reap(child);
    }
    if (blame_is_possible(outcome->verdict) && blame_needs_control(outcome->verdict) &&
        headroom_check_disk(&outcome->fault) < 0)
        outcome->verdict = VERDICT_ERROR;
}

void child_stop(struct child *children, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (children[i].pid)
            kill(children[i].pid, SIGKILL);
    for (size_t i = 0; i < count; i++)
        if (children[i].pid)
            reap(&children[i]);
}

static int run_once(const struct child_service *service, const void *request, double patience,
                    void *reply, struct fault *fault)
{
    const struct child_outcome *outcome = reply;
    struct child child = { 0 };

    if (child_ask(&child, service, request, fault) < 0)
        return -1;
    child_reply(&child, clock_seconds() + patience, reply);
    child_stop(&child, 1);
    return outcome->verdict == VERDICT_ERROR ? child_outcome_to_fault(outcome, fault) : 0;
}

int child_repeat(const struct child_service *service, const void *request, double patience,
                 const struct child_outcome *outcome, struct fault *fault)
{
    struct child_outcome *again = memory_new(1, service->reply_size);
    bool is_repeated = false;
    int r = 0;

    for (int i = 0; i < blame_count_repeats(outcome->verdict) && r == 0 && !is_repeated; i++) {
        r = run_once(service, request, patience, again, fault);
        is_repeated = blame_is_repeat(outcome->verdict, again->verdict);
    }
    free(again);
    return r < 0 || is_repeated ? r : blame_lacks_repeat(outcome->fault.message, fault);
}

static void answer_as_control(void *context, const void *request, void *reply)
{
    const struct child_service *service = context;
    struct child_outcome *outcome = reply;

    salt_builds();
    service->answer(service->context, request, reply);
    if (headroom_check(&outcome->fault) < 0)
        outcome->verdict = VERDICT_ERROR;
}

int child_run_control(const struct child_service *service, const void *request, double patience,
                      void *reply, struct fault *fault)
{
    struct child_service control = *service;

    control.answer = answer_as_control;
    control.context = (void *)service;
    return run_once(&control, request, patience, reply, fault);
}

int child_outcome_to_fault(const struct child_outcome *outcome, struct fault *fault)
{
    *fault = outcome->fault;
    if (outcome->verdict == VERDICT_UNSUPPORTED)
        fault->code = FAULT_UNSUPPORTED;
    else if (outcome->verdict != VERDICT_ERROR)
        fault->code = FAULT_SYSTEM;
    return -1;
}

struct team_outcome child_outcome_for_lead(const struct child_outcome *outcome, int64_t id)
{
    return (struct team_outcome){
        .id = id,
        .verdict = outcome->verdict,
        .detail = outcome->verdict == VERDICT_PASSED ? NULL : outcome->fault.message,
    };
}

int child_outcome_from_member(struct child_outcome *outcome, const struct team_outcome *told,
                              size_t figure_count, struct fault *fault)
{
    size_t usable = 0;

    *outcome = (struct child_outcome){ .verdict = told->verdict };
    fault_describe(&outcome->fault, FAULT_INVALID, "%s", told->detail ?: "");
    for (size_t i = 0; i < told->figures.count; i++)
        usable += told->figures.items[i] > 0;
    if (told->verdict == VERDICT_PASSED &&
        (told->figures.count != figure_count || usable != figure_count))
        return fault_set(fault, FAULT_SYSTEM, "it passed a variant without timing it");
    return 0;
}
