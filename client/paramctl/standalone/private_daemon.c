/* paramctl forks a guard, and the guard starts paramd. When paramctl is done or gone, the guard
 * stops the daemon and removes its folder. So not even SIGKILL leaves anything behind. */
#include "client/paramctl/standalone/private_daemon.h"

#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/paramctl/command.h"
#include "proto/address.h"
#include "proto/systemd.h"
#include "tables/base/document.h"
#include "tables/base/memory.h"
#include "tables/base/paths.h"

enum {
    LOG_TAIL_BYTES = 600,
    MAX_ARGUMENTS = 24,
};

struct setup {
    const char *description, *state;
    char *folder, *log;
    int listener;
};

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void private_daemon_remove_folder(const char *folder)
{
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static char **add_if_readable(char **next, char *option, char *folder)
{
    if (access(folder, R_OK | X_OK) == 0) {
        *next++ = option;
        *next++ = folder;
    }
    return next;
}

/* For a process that is about to be replaced, so nothing is freed. */
static void list_arguments(const struct setup *setup, char **next)
{
    *next++ = paths_program("paramd");
    *next++ = "--state";
    *next++ = (char *)setup->state ?: memory_printf("%s/state", setup->folder);
    *next++ = "--tables";
    *next++ = memory_printf("%s/tables", setup->folder);
    if (setup->description) {
        *next++ = "--kernels";
        *next = (char *)setup->description;
        return;
    }
    *next++ = "--tables";
    *next++ = paths_shipped("tables");
    for (enum scope scope = SCOPE_SYSTEM; scope <= SCOPE_USER; scope++) {
        next = add_if_readable(next, "--tables", paths_imported_tables(scope));
        next = add_if_readable(next, "--tables", paths_site_tables(scope));
        next = add_if_readable(next, "--kernels", paths_site_kernels(scope));
    }
}

/* The daemon gets its socket as from systemd, so nobody has to wait until it listens. */
__attribute__((noreturn)) static void become_daemon(const struct setup *setup)
{
    char *arguments[MAX_ARGUMENTS] = { 0 };
    const int log = open(setup->log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    sigset_t none;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    /* By way of a copy, since dup2 onto itself would leave it to be closed by exec. */
    dup2(fcntl(setup->listener, F_DUPFD_CLOEXEC, SYSTEMD_FIRST_FD + 1), SYSTEMD_FIRST_FD);
    setenv("LISTEN_FDS", "1", true);
    setenv("LISTEN_PID", memory_printf("%d", getpid()), true);
    setenv("PARAMD_DISABLE", "1", true); /* its workers inherit any adapter that is preloaded */
    unsetenv("LISTEN_FDNAMES");
    unsetenv("NOTIFY_SOCKET");
    list_arguments(setup, arguments);
    execv(arguments[0], arguments);
    dprintf(STDERR_FILENO, "cannot run %s: %m\n", arguments[0]);
    _exit(EXIT_FAILURE);
}

static void report_failure(const char *log)
{
    struct fault ignored;
    AUTO_FREE char *text = NULL;
    size_t size;

    if (document_read_up_to(log, DOCUMENT_MAX_BYTES, &text, &size, &ignored) < 0)
        return;
    if (size > 0 && text[size - 1] == '\n')
        text[size - 1] = '\0';
    note("the private daemon failed; its log ends: %s",
         text + (size > LOG_TAIL_BYTES ? size - LOG_TAIL_BYTES : 0));
}

/* Its signals are blocked, and it leaves the process group, to outlive whatever ends paramctl. */
__attribute__((noreturn)) static void become_guard(const struct setup *setup, int lifeline)
{
    int status = 0;
    pid_t daemon;
    char byte;

    setsid();
    daemon = fork();
    if (daemon == 0)
        become_daemon(setup);
    if (daemon < 0)
        note("cannot start a private daemon: %m");
    close(setup->listener);
    while (read(lifeline, &byte, 1) > 0)
        continue;
    if (daemon > 0) {
        kill(daemon, SIGTERM);
        waitpid(daemon, &status, 0);
    }
    if (status != 0 && !(WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM))
        report_failure(setup->log);
    private_daemon_remove_folder(setup->folder);
    _exit(EXIT_SUCCESS);
}

/* Through the folder's descriptor, because a socket's path must be short and $TMPDIR need not be.
 */
static int listen_in_folder(struct private_daemon *daemon, struct setup *setup, struct fault *fault)
{
    struct sockaddr_un address;

    daemon->folder = open(setup->folder, O_DIRECTORY | O_CLOEXEC);
    snprintf(daemon->socket, sizeof(daemon->socket), "/proc/self/fd/%d/socket", daemon->folder);
    address_from_path(&address, daemon->socket);
    setup->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (daemon->folder < 0 || setup->listener < 0 || mkdirat(daemon->folder, "tables", 0700) < 0 ||
        bind(setup->listener, &address, sizeof(address)) < 0 || listen(setup->listener, 1) < 0)
        return fault_set(fault, FAULT_SYSTEM, "cannot listen in %s: %m", setup->folder);
    return 0;
}

static int start_guard(struct private_daemon *daemon, const struct setup *setup,
                       struct fault *fault)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return fault_set(fault, FAULT_SYSTEM, "cannot start a private daemon: %m");
    daemon->lifeline = ends[1];
    daemon->guard = fork();
    if (daemon->guard == 0) {
        close(ends[1]);
        become_guard(setup, ends[0]);
    }
    if (daemon->guard < 0)
        fault_describe(fault, FAULT_SYSTEM, "cannot start a private daemon: %m");
    close(ends[0]);
    return daemon->guard < 0 ? -1 : 0;
}

const char *private_daemon_parent_folder(void)
{
    const char *chosen = getenv("TMPDIR");

    return chosen && *chosen ? chosen : P_tmpdir;
}

static int start_in_new_folder(struct private_daemon *daemon, struct setup *setup,
                               struct fault *fault)
{
    const char *parent = private_daemon_parent_folder();

    setup->folder = memory_printf("%s/paramctl-XXXXXX", parent);
    if (!mkdtemp(setup->folder))
        return fault_set(fault, FAULT_SYSTEM,
                         "cannot make a folder in %s: %m; name another in $TMPDIR", parent);
    setup->log = memory_printf("%s/log", setup->folder);
    if (listen_in_folder(daemon, setup, fault) == 0 && start_guard(daemon, setup, fault) == 0)
        return 0;
    private_daemon_remove_folder(setup->folder);
    private_daemon_stop(daemon);
    return -1;
}

int private_daemon_start(struct private_daemon *daemon, const char *description, const char *state,
                         struct fault *fault)
{
    struct setup setup = { .description = description, .state = state, .listener = -1 };
    sigset_t all, before;
    int r;

    *daemon = (struct private_daemon){ .folder = -1, .lifeline = -1, .guard = -1 };
    /* No signal may end us between the making of the folder and the start of its guard. */
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    r = start_in_new_folder(daemon, &setup, fault);
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (setup.listener >= 0)
        close(setup.listener);
    free(setup.folder);
    free(setup.log);
    return r;
}

void private_daemon_stop(struct private_daemon *daemon)
{
    if (daemon->folder >= 0)
        close(daemon->folder);
    if (daemon->lifeline >= 0)
        close(daemon->lifeline);
    if (daemon->guard > 0)
        waitpid(daemon->guard, NULL, 0);
}
