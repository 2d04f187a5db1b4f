#include "kernels/trial/child.h"

#include <assert.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernels/base/clock.h"
#include "kernels/base/headroom.h"
#include "proto/blame.h"
#include "proto/worker_death.h"
#include "tables/base/memory.h"

static_assert(sizeof(struct trial_request) <= 65536, "a request must fit in one packet");

/* Errors are ignored: if the peer has gone, its answer does not come. */
static void send_message(int socket, const void *message, size_t size)
{
    TEMP_FAILURE_RETRY(send(socket, message, size, MSG_NOSIGNAL));
}

static bool receive_message(int socket, void *message, size_t size)
{
    return TEMP_FAILURE_RETRY(recv(socket, message, size, 0)) == (ssize_t)size;
}

static _Noreturn void serve(int socket, child_answer *answer, void *context, pid_t parent)
{
    struct trial_request request;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    while (getppid() == parent && receive_message(socket, &request, sizeof(request))) {
        struct trial_reply reply = { .verdict = VERDICT_PASSED };

        answer(context, &request, &reply);
        send_message(socket, &reply, sizeof(reply));
    }
    _exit(EXIT_SUCCESS);
}

static int start(struct child *child, child_answer *answer, void *context, struct fault *fault)
{
    const pid_t parent = getpid();
    int ends[2];
    pid_t pid;

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return fault_set(fault, FAULT_SYSTEM, "cannot start a process: %m");
    pid = fork();
    if (pid == 0)
        serve(ends[1], answer, context, parent);
    if (pid < 0) {
        fault_describe(fault, FAULT_BUSY, "cannot start a process: %m");
        close(ends[0]);
    } else {
        *child = (struct child){ .pid = pid, .socket = ends[0] };
    }
    close(ends[1]);
    return pid < 0 ? -1 : 0;
}

int child_ask(struct child *child, child_answer *answer, void *context,
              const struct trial_request *request, struct fault *fault)
{
    if (!child->pid && start(child, answer, context, fault) < 0)
        return -1;
    send_message(child->socket, request, sizeof(*request));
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
    AUTO_FREE struct pollfd *watches = memory_new(count + 1, sizeof(*watches));
    size_t watched = 0;

    for (size_t i = 0; i < count; i++)
        if (children[i] && children[i]->asked_at > 0)
            watches[watched++] = (struct pollfd){ .fd = children[i]->socket, .events = POLLIN };
    if (watched > 0)
        poll_until(watches, watched, deadline);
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

static void bury(struct child *child, struct trial_reply *reply)
{
    const int status = reap(child);

    reply->verdict = worker_death("the process", WEXITSTATUS(status),
                                  WIFSIGNALED(status) ? WTERMSIG(status) : 0, &reply->fault);
}

void child_reply(struct child *child, double deadline, struct trial_reply *reply)
{
    const double patience = deadline - child->asked_at;

    *reply = (struct trial_reply){ 0 };
    child->asked_at = 0;
    if (!answers_by(child, deadline)) {
        reap(child);
        reply->verdict = VERDICT_TIMEOUT;
        fault_describe(&reply->fault, FAULT_SYSTEM, "no end after %.0f s", patience);
    } else if (!receive_message(child->socket, reply, sizeof(*reply))) {
        bury(child, reply);
    } else if (reply->damaged) {
        reap(child);
    }
    if (blame_is_possible(reply->verdict) && blame_needs_control(reply->verdict) &&
        headroom_check_disk(&reply->fault) < 0)
        reply->verdict = VERDICT_ERROR;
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

int child_reply_to_fault(const struct trial_reply *reply, struct fault *fault)
{
    *fault = reply->fault;
    if (reply->verdict == VERDICT_UNSUPPORTED)
        fault->code = FAULT_UNSUPPORTED;
    else if (reply->verdict != VERDICT_ERROR)
        fault->code = FAULT_SYSTEM;
    return -1;
}
