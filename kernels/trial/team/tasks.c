#include "kernels/trial/team/tasks.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernels/base/clock.h"
#include "kernels/trial/team/like_devices.h"
#include "kernels/trial/team/lines.h"
#include "tables/base/paths.h"

/* The daemon kills the lead's process group outright, and then srun could not end its tasks. */
static void prepare_srun(void)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    unsetenv("SLURM_LABELIO");
    unsetenv("SLURM_UNBUFFEREDIO");
    /* Some releases of srun do not take it from the allocation by themselves. */
    if (getenv("SLURM_CPUS_PER_TASK"))
        setenv("SRUN_CPUS_PER_TASK", getenv("SLURM_CPUS_PER_TASK") ?: "", false);
}

static int start_process(struct tasks *tasks, char *const *arguments, int output,
                         struct fault *fault)
{
    pid_t pid;
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return fault_set(fault, FAULT_SYSTEM, "cannot start a process: %m");
    pid = fork();
    if (pid == 0) {
        if (tasks->is_slurm) {
            prepare_srun();
            dup2(output, STDERR_FILENO);
        }
        dup2(ends[1], STDIN_FILENO);
        dup2(output, STDOUT_FILENO);
        execvp(arguments[0], arguments);
        dprintf(STDOUT_FILENO, "%s: cannot be run: %m\n", arguments[0]);
        _exit(EXIT_FAILURE);
    }
    if (pid < 0) {
        fault_describe(fault, FAULT_BUSY, "cannot start a process: %m");
        close(ends[0]);
    } else {
        tasks->processes = memory_grow(tasks->processes, tasks->count, sizeof(*tasks->processes));
        tasks->processes[tasks->count++] = (struct task_process){ .pid = pid, .input = ends[0] };
    }
    close(ends[1]);
    return pid < 0 ? -1 : 0;
}

/* The step goes on when a task or a node is lost, whatever the site's defaults are. */
static int start_srun(struct tasks *tasks, char *worker, int output, struct fault *fault)
{
    char *const arguments[] = { "srun",        "--job-name=paramd-tune",
                                "--overlap",   "--export=ALL",
                                "--input=all", "--output=all",
                                "--error=all", "--kill-on-bad-exit=0",
                                "--wait=0",    "--no-kill",
                                worker,        "assist",
                                NULL };

    return start_process(tasks, arguments, output, fault);
}

static int start_here(struct tasks *tasks, const struct team_order *order, char *worker, int output,
                      struct fault *fault)
{
    const size_t most = strtoul(getenv(TEAM_VARIABLE) ?: "", NULL, 10);
    struct like_device like;
    size_t count;

    if (like_devices_pick(&order->device, order->backend, 0, &like, fault) < 0)
        return -1;
    count = MIN(like.count, most);
    for (size_t rank = 0; rank < count; rank++) {
        char place[48];

        snprintf(place, sizeof(place), "%zu/%zu", rank, count);
        if (start_process(tasks, (char *[]){ worker, "assist", place, NULL }, output, fault) < 0)
            return -1;
    }
    return 0;
}

int tasks_start(struct tasks *tasks, const struct team_order *order, struct fault *fault)
{
    AUTO_FREE char *worker = NULL;
    int ends[2], r;

    *tasks = (struct tasks){ .is_slurm = strcmp(getenv(TEAM_VARIABLE) ?: "", TEAM_SLURM) == 0,
                             .output = -1 };
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fault_set(fault, FAULT_SYSTEM, "cannot start a process: %m");
    tasks->output = ends[0];
    worker = paths_helper_program("paramd-worker");
    r = tasks->is_slurm ? start_srun(tasks, worker, ends[1], fault)
                        : start_here(tasks, order, worker, ends[1], fault);
    close(ends[1]);
    tasks_send(tasks, TASKS_ALL, team_order_encode(order));
    return r;
}

/* Errors are ignored: if the process has gone, its output ends. */
static void flush(struct task_process *process)
{
    const ssize_t sent = send(process->input, process->unsent.data, process->unsent.size,
                              MSG_NOSIGNAL | MSG_DONTWAIT);

    if (sent >= 0)
        buffer_consume(&process->unsent, (size_t)sent);
    else if (errno != EAGAIN && errno != EINTR)
        buffer_consume(&process->unsent, process->unsent.size);
}

void tasks_send(struct tasks *tasks, size_t rank, json_t *message)
{
    AUTO_FREE char *text = memory_check(json_dumps(message, JSON_COMPACT | JSON_ENCODE_ANY));
    AUTO_FREE char *line =
        rank == TASKS_ALL ? memory_printf("@* %s\n", text) : memory_printf("@%zu %s\n", rank, text);

    for (size_t i = 0; i < tasks->count; i++) {
        if (!tasks->is_slurm && rank != TASKS_ALL && rank != i)
            continue;
        buffer_append(&tasks->processes[i].unsent, line, strlen(line));
        flush(&tasks->processes[i]);
    }
    json_decref(message);
}

bool tasks_receive(struct tasks *tasks, double seconds, void (*visit)(void *context, char *line),
                   void *context)
{
    AUTO_FREE struct pollfd *watches = memory_new(tasks->count + 1, sizeof(*watches));
    bool has_output;

    for (size_t i = 0; i < tasks->count; i++)
        watches[i] =
            (struct pollfd){ tasks->processes[i].unsent.size ? tasks->processes[i].input : -1,
                             POLLOUT, 0 };
    watches[tasks->count] = (struct pollfd){ tasks->output, POLLIN, 0 };
    poll(watches, tasks->count + 1, (int)ceil(fmax(seconds, 0) * 1000));
    for (size_t i = 0; i < tasks->count; i++)
        if (watches[i].revents)
            flush(&tasks->processes[i]);
    has_output = watches[tasks->count].revents;
    return !has_output || lines_read(tasks->output, &tasks->unread, visit, context);
}

static void ignore_line(void *context, char *line)
{
    (void)context, (void)line;
}

static bool ends_within(struct tasks *tasks, double seconds)
{
    const double end = clock_seconds() + seconds;

    while (clock_seconds() < end)
        if (!tasks_receive(tasks, end - clock_seconds(), ignore_line, NULL))
            return true;
    return false;
}

static void signal_all(const struct tasks *tasks, int number)
{
    for (size_t i = 0; i < tasks->count; i++)
        kill(tasks->processes[i].pid, number);
}

void tasks_stop(struct tasks *tasks, double seconds)
{
    for (size_t i = 0; i < tasks->count; i++) {
        close(tasks->processes[i].input);
        buffer_free(&tasks->processes[i].unsent);
    }
    if (tasks->count > 0 && !ends_within(tasks, seconds)) {
        signal_all(tasks, SIGTERM);
        if (!ends_within(tasks, seconds))
            signal_all(tasks, SIGKILL);
    }
    for (size_t i = 0; i < tasks->count; i++)
        TEMP_FAILURE_RETRY(waitpid(tasks->processes[i].pid, NULL, 0));
    if (tasks->output >= 0)
        close(tasks->output);
    buffer_free(&tasks->unread);
    free(tasks->processes);
}
