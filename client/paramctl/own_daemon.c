/* There is one for each user, node and state directory. Its socket and its locks are in a private
 * folder in /tmp, because XDG_RUNTIME_DIR is missing in batch jobs and is deleted at logout. */
#include "client/paramctl/own_daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/statfs.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "client/paramctl/command.h"
#include "client/paramctl/detach.h"
#include "tables/base/document.h"
#include "tables/base/map.h"
#include "tables/base/memory.h"
#include "tables/base/paths.h"

#define DEFAULT_IDLE_SECONDS "60"
#define ZFS_MAGIC 0x2fc12fc1

enum {
    PATIENCE_MS = 20 * 1000,
    LOCK_PAUSE_US = 5000,
    INHERITED_FD = 100, /* or above, where a script's redirections do not reach */
};

struct site {
    char socket[sizeof(((struct sockaddr_un *)0)->sun_path)];
    char *state;
    char *mark; /* a file that says that the user has had such a daemon */
    struct utsname host;
    int64_t deadline;
};

/* The service's folder goes at a reboot, and a container has the folder but no unit. */
static bool system_has_daemon(void)
{
    AUTO(globfree) glob_t found = { 0 };

    return glob("{" ADDRESS_SYSTEM_FOLDER
                ",{/etc,/lib,/usr/lib,/usr/local/lib}/systemd/system/paramd.socket}",
                GLOB_BRACE, NULL, &found) == 0;
}

/* Only the user's own socket is left to try, once the system is known to have none. */
static bool user_runs_daemon(void)
{
    AUTO(connection_close) struct connection connection = CONNECTION_CLOSED;

    return connection_open(&connection, NULL, deadline_after(0)) == 0;
}

static bool is_private_folder(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IRWXG | S_IRWXO));
}

/* The later places are for when /tmp is read-only, or someone else has taken the name there. */
static bool find_folder(struct site *site, bool may_create)
{
    const char *const parents[] = { "/tmp", getenv("XDG_RUNTIME_DIR") ?: "", "/dev/shm" };
    const map_key key = key_add_text(key_add_text(KEY_START, site->host.nodename), site->state);

    for (size_t i = 0; i < COUNT_OF(parents); i++) {
        AUTO_FREE char *folder =
            memory_printf("%s/paramd-%u-%016" PRIx64, parents[i], geteuid(), key);

        if (parents[i][0] != '/' || (size_t)snprintf(site->socket, sizeof(site->socket),
                                                     "%s/socket", folder) >= sizeof(site->socket))
            continue;
        if (may_create)
            mkdir(folder, S_IRWXU);
        if (is_private_folder(folder))
            return true;
    }
    return false;
}

static bool is_on_local_disk(const char *path)
{
    static const unsigned local[] = { EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                      F2FS_SUPER_MAGIC, ZFS_MAGIC,       OVERLAYFS_SUPER_MAGIC,
                                      TMPFS_MAGIC };
    struct statfs disk = { 0 };

    statfs(path, &disk);
    for (size_t i = 0; i < COUNT_OF(local); i++)
        if ((unsigned)disk.f_type == local[i])
            return true;
    return false;
}

/* Nodes must not share a database. They can share the kernel cache, whose files stand alone. */
static char *state_for_node(const struct site *site)
{
    if (is_on_local_disk(site->state))
        return site->state;
    return memory_printf("%s/%s", site->state, site->host.nodename);
}

/* The daemon serves all of the user's programs, so it drops the CPUs and GPUs that this one was
 * confined to. */
static void leave_program(const char *log)
{
    cpu_set_t cpus;

    dup2(open(log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600), STDERR_FILENO);
    if (chdir("/") < 0)
        _exit(EXIT_FAILURE);
    umask(S_IRWXG | S_IRWXO);
    memset(&cpus, 0xff, sizeof(cpus));
    sched_setaffinity(0, sizeof(cpus), &cpus);
    unsetenv("CUDA_VISIBLE_DEVICES");
    unsetenv("LD_PRELOAD");
    unsetenv("NOTIFY_SOCKET");
    unsetenv(ADDRESS_OWN_VARIABLE); /* or it would stay for its own sake */
}

/* For a process that is about to be replaced, so nothing is freed. The last is NULL. */
static char **list_arguments(const struct site *site)
{
    char *fixed[] = {
        paths_program("paramd"),
        memory_printf("--on-demand=%s", getenv("PARAMD_IDLE_SECONDS") ?: DEFAULT_IDLE_SECONDS),
        memory_printf("--socket=%s", site->socket),
        memory_printf("--state=%s", state_for_node(site)),
        memory_printf("--cache=%s", paths_cache(SCOPE_USER)),
    };
    char *path = paths_own_daemon_options(), *lines = memory_printf("%s", ""), **words;
    size_t count = COUNT_OF(fixed);
    struct fault fault;

    if (access(path, F_OK) == 0 && document_read_text(path, &lines, &fault) < 0) {
        dprintf(STDERR_FILENO, "%s: %s\n", path, fault.message);
        _exit(EXIT_FAILURE);
    }
    words = memcpy(memory_new(count + strlen(lines) + 1, sizeof(*words)), fixed, sizeof(fixed));
    for (char *line; (line = strtok_r(lines, "\r\n", &lines));) {
        line += strspn(line, " \t");
        for (char *end = strchr(line, '\0'); end > line && strchr(" \t", end[-1]);)
            *--end = '\0';
        if (*line && *line != '#')
            words[count++] = line;
    }
    return words;
}

__attribute__((noreturn)) static void become_daemon(const struct site *site)
{
    char **arguments;

    leave_program(memory_printf("%s.log", site->socket));
    if (paths_make_directory(site->state))
        close(creat(site->mark, 0600));
    arguments = list_arguments(site);
    execv(arguments[0], arguments);
    dprintf(STDERR_FILENO, "cannot run %s: %m\n", arguments[0]);
    _exit(EXIT_FAILURE);
}

/* The daemon prints what the user should know, and closes the pipe when it is ready. */
static void await_daemon(const struct site *site, int ready)
{
    struct pollfd watched = { ready, POLLIN, 0 };
    FILE *lines = memory_check(fdopen(ready, "r"));
    char line[1024];

    if (poll(&watched, 1, (int)MAX(site->deadline - deadline_after(0), 0)) > 0)
        while (fgets(line, sizeof(line), lines))
            note("%.*s", (int)strcspn(line, "\n"), line);
    fclose(lines);
}

static void start_daemon(const struct site *site)
{
    int ends[2];

    if (pipe(ends) < 0)
        return;
    if (detach(ends[1]))
        become_daemon(site);
    close(ends[1]);
    await_daemon(site, ends[0]);
}

static void report_failure(const struct site *site)
{
    AUTO_FREE char *path = memory_printf("%s.log", site->socket), *log = NULL;
    struct fault ignored;

    if (document_read_text(path, &log, &ignored) == 0 && *log)
        note("your daemon did not start: %.*s", (int)strcspn(log, "\n"), log);
    else
        note("your daemon did not start");
}

/* It gives up at the deadline, since the holder may have been stopped. */
static int take_lock(const struct site *site, const char *suffix, int kind)
{
    AUTO_FREE char *path = memory_printf("%s%s", site->socket, suffix);
    const int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

    while (fd >= 0 && flock(fd, kind | LOCK_NB) < 0) {
        if (errno != EWOULDBLOCK || deadline_after(0) > site->deadline) {
            note("cannot lock %s: %m", path);
            close(fd);
            return -1;
        }
        usleep(LOCK_PAUSE_US);
    }
    if (fd < 0)
        note("cannot create %s: %m", path);
    return fd;
}

/* False if nothing listens. `pid` is 0 if the daemon is too busy to tell, or cannot be seen. */
static bool find_daemon(const struct site *site, pid_t *pid)
{
    AUTO(connection_close) struct connection connection = CONNECTION_CLOSED;
    const int r = connection_open(&connection, site->socket, deadline_after(0));
    struct ucred peer = { 0 };

    getsockopt(descriptor_get(&connection.socket), SOL_SOCKET, SO_PEERCRED, &peer,
               &(socklen_t){ sizeof(peer) });
    *pid = peer.pid;
    return r != PARAMD_ENODAEMON;
}

/* A newer daemon serves older programs too. One that was uninstalled has lost its worker. */
static bool is_outdated(pid_t daemon, int turn)
{
    AUTO_FREE char *path = memory_printf("/proc/%d/exe", daemon);
    char version[64] = "";
    struct stat program;

    return (pread(turn, version, sizeof(version) - 1, 0) > 0 &&
            strverscmp(version, PARAMD_VERSION) < 0) ||
           (stat(path, &program) == 0 && program.st_nlink == 0);
}

/* `turn` is the lock that lets one process at a time do this. It holds the daemon's version. */
static bool start_unless_running(const struct site *site, int turn)
{
    pid_t daemon;
    int predecessor;

    if (find_daemon(site, &daemon) &&
        (daemon == 0 || !is_outdated(daemon, turn) || kill(daemon, SIGTERM) < 0))
        return true;
    predecessor = take_lock(site, ADDRESS_LOCK_SUFFIX, LOCK_EX);
    if (predecessor < 0)
        return false;
    close(predecessor);
    dprintf(turn, "%s%c", PARAMD_VERSION, '\0');
    start_daemon(site);
    if (find_daemon(site, &daemon))
        return true;
    report_failure(site);
    return false;
}

static bool ensure_running(const struct site *site)
{
    const int turn = take_lock(site, ".start", LOCK_EX);
    bool is_running;

    if (turn < 0)
        return false;
    is_running = start_unless_running(site, turn);
    close(turn);
    return is_running;
}

static bool revive(struct site *site)
{
    pid_t daemon;

    site->deadline = deadline_after(PATIENCE_MS);
    return find_daemon(site, &daemon) || ensure_running(site);
}

/* A batch system kills the daemon with the job that started it, while the user's other jobs run on.
 * So each program has a process in its own job that starts another. */
static void start_watcher(struct site *site)
{
    const pid_t program = getpid();

    if (!detach(-1))
        return;
    prctl(PR_SET_NAME, "paramd-watcher");
    while (sleep(1) == 0 && kill(program, 0) == 0 && revive(site))
        continue;
    _exit(EXIT_SUCCESS);
}

static bool attach(const struct site *site)
{
    const int use = take_lock(site, ADDRESS_USERS_SUFFIX, LOCK_SH);

    if (use < 0)
        return false;
    fcntl(use, F_DUPFD, INHERITED_FD);
    close(use);
    setenv(ADDRESS_OWN_VARIABLE, site->socket, true);
    return ensure_running(site);
}

static bool attach_if_wanted(struct site *site, bool may_be_first)
{
    bool may_create;

    unsetenv(ADDRESS_OWN_VARIABLE); /* it may have come from another node */
    if (system_has_daemon() || user_runs_daemon())
        return false;
    site->state = paths_state(SCOPE_USER);
    site->mark = memory_printf("%s/on-demand", site->state);
    site->deadline = deadline_after(PATIENCE_MS);
    uname(&site->host);
    may_create = may_be_first || access(site->mark, F_OK) == 0;
    if (find_folder(site, may_create))
        return attach(site);
    if (may_create)
        note("cannot make a private folder for a daemon in /tmp, $XDG_RUNTIME_DIR or /dev/shm");
    return false;
}

void own_daemon_attach(bool may_be_first)
{
    static struct site site;
    static bool has_tried, is_attached;

    if (is_attached)
        revive(&site);
    if (has_tried || *(getenv("PARAMD_SOCKET") ?: ""))
        return;
    has_tried = true;
    is_attached = attach_if_wanted(&site, may_be_first);
    if (is_attached && may_be_first)
        start_watcher(&site);
}
