#include "kernels/tune/child_tasks.h"

#include <string.h>

#include "kernels/backend/nvml.h"
#include "kernels/base/clock.h"
#include "kernels/run/library.h"
#include "kernels/run/routines.h"
#include "proto/blame.h"
#include "tables/base/median.h"

enum {
    MOST_ROUNDS = 101,
    MOST_REPEATS = 200,
    BATCH_MS = 2, /* short calls are timed in batches of about this length */
};

struct child_task {
    struct bench *bench;
    const struct task_request *request;
    struct task_reply *reply;
    struct variant variants[RACE_MAX_RUNNERS];
    struct failure failure;

    /* For a race against the library. The first set stays empty. */
    struct row_set sets[2];
    size_t repeats;
};

static int survey(struct child_task *task)
{
    const struct device_job *job = task->bench->job;
    struct variant variant;
    struct fault ignored;
    struct values row;

    if (!job->library)
        return 0;
    /* If the library will not tell, what is served is the row to beat. */
    if (job->library->own_row(job, &row, &task->failure) < 0)
        return task->failure.verdict == VERDICT_UNSUPPORTED ? 0 : -1;
    task->reply->has_own_row = true;
    /* The row's names may live in this process only. A variant's are the description's. */
    if (variant_bind(&variant, job, &row, LIBRARY_NEWEST, &ignored) == 0)
        variant_params(&variant, &task->reply->own_row);
    return 0;
}

static int build(struct child_task *task)
{
    return bench_build(task->bench, task->variants, &task->failure);
}

static int check(struct child_task *task)
{
    for (size_t i = 0; i < task->request->count; i++)
        if (bench_check_timed(task->bench, &task->variants[i], &task->failure) < 0)
            return -1;
    return 0;
}

static int trial(struct child_task *task)
{
    if (check(task) < 0)
        return -1;
    return bench_time(task->bench, task->variants, task->request->rival_ms, task->reply->ms,
                      &task->failure);
}

static int verify(struct child_task *task)
{
    if (bench_check_tests(task->bench, task->variants, SIZE_MAX, &task->failure) < 0 ||
        bench_check_timed_in_full(task->bench, task->variants, &task->failure) < 0)
        return -1;
    task->reply->is_partial = task->bench->accuracy.is_partial;
    return 0;
}

static int run_rounds(struct child_task *task, size_t count,
                      int (*run)(struct child_task *task, size_t runner, double *ms))
{
    const double end = clock_seconds() + task->request->seconds;
    double times[RACE_MAX_RUNNERS][MOST_ROUNDS] = { 0 };
    size_t rounds;

    for (rounds = 0;
         rounds < SPEEDUP_FEWEST_ROUNDS || (rounds < MOST_ROUNDS && clock_seconds() < end);
         rounds++) {
        for (size_t turn = 0; turn < count; turn++) {
            const size_t i = rounds % 2 ? count - 1 - turn : turn;

            if (run(task, i, &times[i][rounds]) < 0)
                return -1;
        }
    }
    task->reply->speedup = speedup_from_rounds(times[0], times[count - 1], rounds);
    for (size_t i = 0; i < count; i++)
        task->reply->ms[i] = median_of(times[i], rounds);
    return 0;
}

static int run_variant(struct child_task *task, size_t runner, double *ms)
{
    return bench_run(task->bench, &task->variants[runner], ms, &task->failure);
}

static int race(struct child_task *task)
{
    if (check(task) < 0)
        return -1;
    task->reply->vacuous = bench_find_vacuous(task->bench);
    return run_rounds(task, task->request->count, run_variant);
}

static int run_call(struct child_task *task, size_t runner, double *ms)
{
    return task->bench->job->library->calls->time(&task->reply->call, &task->sets[runner],
                                                  task->repeats, ms, &task->failure);
}

/* A search steers the library to the kernel with other rows and with offsets. A program gets only
 * the one row, so the library may well run another kernel there. */
static int race_library(struct child_task *task)
{
    const struct device_job *job = task->bench->job;
    struct row_set *rows = &task->sets[1];
    const struct routine *routine;
    double ms;

    rows->rows[rows->count++].kernel = job->description->kernel;
    variant_params(task->variants, &rows->rows->params);
    if (routines_find_timed(job, &routine, &task->failure) < 0 ||
        variant_call(task->variants, routine, &task->reply->call, &task->failure.fault) < 0 ||
        job->library->calls->check(&task->reply->call, rows, &task->bench->accuracy,
                                   &task->failure) < 0)
        return -1;
    /* The first call with a set builds it, so the library's is timed twice. */
    task->repeats = 1;
    if (run_call(task, 0, &ms) < 0 || run_call(task, 1, &ms) < 0 || run_call(task, 0, &ms) < 0)
        return -1;
    task->repeats = (size_t)fmin(ceil(BATCH_MS / ms), MOST_REPEATS);
    return run_rounds(task, COUNT_OF(task->sets), run_call);
}

static int perform(struct child_task *task, const struct device_job *job)
{
    static int (*const run[])(struct child_task * task) = {
        [TASK_SURVEY] = survey,
        [TASK_BUILD] = build,
        [TASK_CHECK] = check,
        [TASK_TRIAL] = trial,
        [TASK_VERIFY] = verify,
        [TASK_RACE] = race,
        [TASK_RACE_LIBRARY] = race_library,
    };
    const struct task_request *request = task->request;
    const char *uuid = job->order->device.facts.uuid;

    /* Asked before this process uses the device itself. */
    if (request->kind == TASK_SURVEY && uuid)
        task->reply->has_other_users = nvml_is_in_use(uuid);
    for (size_t i = 0; i < request->count; i++)
        if (variant_bind(&task->variants[i], job, &request->params[i], LIBRARY_NEWEST,
                         &task->failure.fault) < 0)
            return -1;
    if (!task->bench->job && bench_open(task->bench, job, &task->failure) < 0) {
        task->failure.damaged = true;
        return -1;
    }
    return run[request->kind](task);
}

/* A search keeps thousands of trials, so each gets only the log's first complaint. */
void child_outcome_from_failure(struct child_outcome *outcome, struct failure *failure)
{
    const char *line = blame_first_complaint(json_string_value(failure->log) ?: "");

    *outcome = (struct child_outcome){ failure->verdict, failure->fault, failure->damaged };
    if (*line)
        fault_describe(&outcome->fault, FAULT_INVALID, "%.*s", (int)strcspn(line, "\n"), line);
    json_decref(failure->log);
    failure->log = NULL;
}

static void answer(void *context, const void *request, void *reply)
{
    struct child_tasks *tasks = context;
    struct child_task task = { .bench = &tasks->bench, .request = request, .reply = reply };

    if (perform(&task, tasks->job) < 0)
        child_outcome_from_failure(&task.reply->outcome, &task.failure);
}

void child_tasks_init(struct child_tasks *tasks, const struct device_job *job)
{
    *tasks = (struct child_tasks){
        .service = { answer, tasks, sizeof(struct task_request), sizeof(struct task_reply) },
        .job = job,
    };
}
