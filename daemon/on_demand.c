/* Programs connect only now and then, so the daemon has two other signs of them. They inherit a
 * lock from paramctl, and a variable that names our socket. A program may drop either of these,
 * but hardly drops both. What is printed on stdout here, paramctl shows to the user. */
#include "daemon/on_demand.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <unistd.h>

#include "daemon/state/schema.h"
#include "daemon/unused.h"
#include "proto/address.h"
#include "tables/base/document.h"

static bool try_state(struct state *state, char *directory)
{
    struct fault busy;

    if (state_init(state, directory, &busy) == 0 && !schema_is_newer(state->store.path))
        return true;
    state_free(state);
    return false;
}

void on_demand_init_state(struct state *state, char *directory)
{
    AUTO_FREE char *first = memory_printf("%s", directory);

    if (try_state(state, directory))
        return;
    for (int number = 2; !try_state(state, memory_printf("%s/%d", first, number)); number++)
        continue;
    printf("%s is taken by another or a newer paramd, so records, pins and bans come from %s\n",
           first, state->store.directory);
}

static bool has_entry(const char *path, const char *wanted)
{
    FILE *environment = fopen(path, "re");
    AUTO_FREE char *entry = NULL;
    size_t capacity = 0;
    bool is_found = false;

    if (!environment)
        return false;
    while (!is_found && getdelim(&entry, &capacity, '\0', environment) > 0)
        is_found = strcmp(entry, wanted) == 0;
    fclose(environment);
    return is_found;
}

/* Off the loop, since reading a process's environment waits for that process's memory. */
static int find_program(UNUSED struct disk_thread *disk, struct disk_task *task)
{
    const struct on_demand *watch = task->context;
    AUTO_FREE char *wanted = memory_printf(ADDRESS_OWN_VARIABLE "=%s", watch->socket);
    AUTO(globfree) glob_t files = { 0 };
    bool is_found = false;

    glob("/proc/[0-9]*/environ", GLOB_NOSORT, NULL, &files);
    for (size_t i = 0; !is_found && i < files.gl_pathc; i++)
        is_found = has_entry(files.gl_pathv[i], wanted);
    task->result = json_boolean(is_found);
    return 0;
}

/* It may open `lock`, which keeps new programs waiting until the caller closes it. */
static bool is_unused(struct on_demand *watch, int *lock)
{
    const struct server *server = watch->disk->server;
    const bool was_asked = watch->requests != server->stats.requests;
    AUTO_FREE char *path = memory_printf("%s" ADDRESS_USERS_SUFFIX, watch->socket);

    watch->requests = server->stats.requests;
    if (was_asked || server->is_stopping || !LIST_EMPTY(&server->peers) ||
        !TAILQ_EMPTY(&watch->jobs->queue))
        return false;
    *lock = open(path, O_RDONLY | O_CLOEXEC);
    return *lock < 0 ? errno == ENOENT : flock(*lock, LOCK_EX | LOCK_NB) == 0;
}

/* The lock is held until we exit, so that a paramctl that comes now starts a successor. */
static void leave_if_unused(struct disk_task *task)
{
    int lock = -1;

    if (json_is_false(task->result) && is_unused(task->context, &lock))
        raise(SIGTERM);
    else if (lock >= 0)
        close(lock);
}

static void on_timer(uv_timer_t *timer)
{
    struct on_demand *watch = timer->data;
    int lock = -1;
    const bool may_leave = is_unused(watch, &lock);
    struct disk_task *task;

    if (lock >= 0)
        close(lock);
    if (!may_leave)
        return;
    task = disk_task_new(find_program, NULL);
    task->context = watch;
    task->done = leave_if_unused;
    disk_submit(watch->disk, task);
}

void on_demand_start(struct on_demand *watch, struct disk_thread *disk, const struct jobs *jobs,
                     const char *socket, double seconds)
{
    const uint64_t period = (uint64_t)MAX(seconds * 1000, 1);
    const char *problem = document_text(json_object_get((*disk->served)->report, "state"), "error");

    *watch = (struct on_demand){ .disk = disk, .jobs = jobs, .socket = socket };
    disk->server->users.is_private = geteuid() != 0; /* any container can claim to be root */
    uv_timer_init(disk->server->loop, &watch->timer);
    watch->timer.data = watch;
    uv_timer_start(&watch->timer, on_timer, period, period);
    uv_unref((uv_handle_t *)&watch->timer);

    if (problem)
        printf("records will not be kept for later runs: %s\n", problem);
    fflush(stdout);
    dup2(STDERR_FILENO, STDOUT_FILENO);
}
