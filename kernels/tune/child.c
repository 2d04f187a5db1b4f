#include "kernels/tune/child.h"

#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernels/clock.h"
#include "kernels/tune/child_tasks.h"
#include "tables/base/document.h"

enum {
    MAX_MESSAGE_BYTES = 64 * 1024,
};

static void send_message(int socket, json_t *message)
{
    char *text = memory_check(json_dumps(message, JSON_COMPACT));

    /* A peer that has gone shows when its answer does not come. */
    send(socket, text, strlen(text), MSG_NOSIGNAL);
    free(text);
    json_decref(message);
}

static json_t *receive_message(int socket)
{
    static char text[MAX_MESSAGE_BYTES];
    const ssize_t size = recv(socket, text, sizeof(text), 0);

    return size > 0 ? json_loadb(text, (size_t)size, 0, NULL) : NULL;
}

static _Noreturn void serve(int socket, const struct device_job *job, pid_t parent)
{
    struct bench bench = { 0 };
    json_t *request;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    while (getppid() == parent && (request = receive_message(socket))) {
        send_message(socket, child_tasks_answer(&bench, job, request));
        json_decref(request);
    }
    _exit(EXIT_SUCCESS);
}

static int start(struct child *child, const struct device_job *job, struct fault *fault)
{
    const pid_t parent = getpid();
    int ends[2];
    pid_t pid;

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return fault_set(fault, FAULT_SYSTEM, "cannot start a process: %m");
    pid = fork();
    if (pid == 0)
        serve(ends[1], job, parent);
    if (pid < 0) {
        fault_describe(fault, FAULT_BUSY, "cannot start a process: %m");
        close(ends[0]);
    } else {
        *child = (struct child){ .pid = pid, .socket = ends[0] };
    }
    close(ends[1]);
    return pid < 0 ? -1 : 0;
}

int child_ask(struct child *child, const struct device_job *job, json_t *request,
              struct fault *fault)
{
    if (!child->pid && start(child, job, fault) < 0) {
        json_decref(request);
        return -1;
    }
    send_message(child->socket, request);
    child->asked_at = clock_seconds();
    return 0;
}

/* Returns the wait status. */
static int reap(struct child *child)
{
    int status = 0;

    kill(child->pid, SIGKILL);
    waitpid(child->pid, &status, 0);
    close(child->socket);
    *child = (struct child){ 0 };
    return status;
}

json_t *child_reply(struct child *child, double deadline)
{
    struct pollfd watch = { .fd = child->socket, .events = POLLIN };
    const double asked_at = child->asked_at;
    json_t *reply;
    int status;

    child->asked_at = 0;
    if (poll(&watch, 1, (int)fmax(0, (deadline - clock_seconds()) * 1000)) <= 0) {
        reap(child);
        return json_pack("{ss so}", "verdict", verdict_names[VERDICT_TIMEOUT], "detail",
                         json_sprintf("no end after %.0f s", deadline - asked_at));
    }
    reply = receive_message(child->socket);
    if (reply && !json_is_true(json_object_get(reply, "damaged")))
        return reply;
    status = reap(child);
    return reply
               ?: json_pack("{ss so}", "verdict", verdict_names[VERDICT_CRASHED], "detail",
                            json_sprintf("the process died: %s", WIFSIGNALED(status)
                                                                     ? strsignal(WTERMSIG(status))
                                                                     : "it exited"));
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

enum verdict reply_verdict(const json_t *reply)
{
    const int at = values_find(verdict_names, VERDICT_COUNT, document_text(reply, "verdict") ?: "");

    return at < 0 ? VERDICT_ERROR : (enum verdict)at;
}

int reply_to_fault(const json_t *reply, struct fault *fault)
{
    const enum verdict verdict = reply_verdict(reply);

    return fault_set(fault,
                     verdict == VERDICT_ERROR ? (enum fault_code)document_integer(reply, "code")
                     : verdict == VERDICT_UNSUPPORTED ? FAULT_UNSUPPORTED
                                                      : FAULT_SYSTEM,
                     "%s", document_text(reply, "detail"));
}
