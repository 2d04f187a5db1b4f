/* A signal to paramctl alone must be passed on. One to the whole process group, as from Ctrl-C, or
 * to each process of a job, has reached the program already. Nothing in a signal tells which it
 * was, so a second child, the witness, waits in the group and says whether it got the signal too.
 */
#include "client/paramctl/commands/supervise.h"

#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* The time that a sender has to reach the other processes. */
    GRACE_US = 20000,
};

static sigset_t only(int number)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

static bool take_pending(int number)
{
    const sigset_t set = only(number);

    return sigtimedwait(&set, NULL, &(struct timespec){ 0 }) == number;
}

/* Dies or stops, as the signal does by default. */
static void obey(int number)
{
    const sigset_t set = only(number);

    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    sigprocmask(SIG_BLOCK, &set, NULL);
}

pid_t supervise_fork(void)
{
    const sighandler_t on_child = signal(SIGCHLD, SIG_DFL); /* if ignored, the status is lost */
    const pid_t parent = getpid();
    sigset_t all, before;
    pid_t child;

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    child = fork();
    if (child > 0)
        return child;
    if (child == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() != parent)
        raise(SIGKILL);
    signal(SIGCHLD, on_child);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return child;
}

void supervise_release_descriptors(int kept)
{
    close(STDIN_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    for (int fd = STDERR_FILENO + 1; fd < kept; fd++)
        close(fd);
    syscall(SYS_close_range, kept + 1, ~0U, 0);
}

struct witness {
    pid_t pid;
    int socket; /* takes a signal's number, and answers whether the witness got that signal */
};

static struct witness start_witness(void)
{
    int ends[2], number;
    pid_t pid;

    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) < 0)
        return (struct witness){ -1, -1 };
    pid = fork();
    if (pid != 0) {
        close(ends[1]);
        return (struct witness){ pid, ends[0] };
    }
    close(ends[0]);
    while (read(ends[1], &number, sizeof(number)) > 0)
        send(ends[1], &(bool){ take_pending(number) }, sizeof(bool), 0);
    _exit(EXIT_SUCCESS);
}

static bool has_witnessed(const struct witness *witness, int number)
{
    bool answer;

    return send(witness->socket, &number, sizeof(number), MSG_NOSIGNAL) > 0 &&
           read(witness->socket, &answer, sizeof(answer)) > 0 && answer;
}

/* SIGCONT cancels a signal to stop, and wipes it from the witness. */
static bool is_cancelled(int number)
{
    sigset_t pending;

    sigpending(&pending);
    return (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU) &&
           sigismember(&pending, SIGCONT);
}

static void pass_on(const struct witness *witness, pid_t program, int number)
{
    bool has_arrived;

    usleep(GRACE_US);
    /* timeout(1) signals its child and then the group, which a program takes as one signal. */
    if (number < SIGRTMIN)
        take_pending(number);
    has_arrived = has_witnessed(witness, number) && getpgid(program) == getpgrp();
    if (!has_arrived && !is_cancelled(number))
        kill(program, number);
}

static int await_end(const struct witness *witness, pid_t program)
{
    sigset_t all;
    int status;

    sigfillset(&all);
    for (;;) {
        const int number = sigwaitinfo(&all, NULL);

        if (number > 0 && number != SIGCHLD)
            pass_on(witness, program, number);
        if (waitpid(program, &status, WNOHANG | WUNTRACED) != program)
            continue;
        if (!WIFSTOPPED(status))
            return status;
        /* The shell must see Ctrl-Z work. Whoever sends SIGSTOP will continue only the program. */
        if (WSTOPSIG(status) != SIGSTOP)
            obey(WSTOPSIG(status));
    }
}

int supervise_wait(pid_t program)
{
    const struct witness witness = start_witness();
    const int status = await_end(&witness, program);

    if (witness.pid > 0 && kill(witness.pid, SIGKILL) == 0)
        waitpid(witness.pid, NULL, 0);
    close(witness.socket);
    return status;
}

void supervise_end(void)
{
    sigset_t all;

    sigfillset(&all);
    while (sigtimedwait(&all, NULL, &(struct timespec){ 0 }) > 0)
        continue;
    sigprocmask(SIG_UNBLOCK, &all, NULL);
}

void supervise_exit(int status)
{
    if (WIFEXITED(status))
        _exit(WEXITSTATUS(status));
    prctl(PR_SET_DUMPABLE, 0); /* our core would replace the program's */
    obey(WTERMSIG(status));
    _exit(128 + WTERMSIG(status)); /* a container's first process ignores its own signals */
}
