#include "kernels/workload/call_tasks.h"

#include <math.h>

#include "kernels/backend/nvml.h"
#include "kernels/trial/idle_watch.h"
#include "kernels/tune/child_tasks.h"
#include "tables/base/median.h"

enum {
    MOST_REPEATS = 200,
    QUICK_ROUNDS = 3,
    MOST_ROUNDS = 3 * SPEEDUP_FEWEST_ROUNDS,
    COMPARABLE_FACTOR = 16, /* a call says something about those up to this many times as long */
};

/* A variant that takes this many times as long as the best is out of the running. */
static const double HOPELESS = 2;

struct call_task {
    const struct call_runner *runner;
    const struct call_request *request;
    struct call_reply *reply;
    struct failure failure;
};

static const struct row_set own_choice;

static int find_own_row(struct call_task *task)
{
    const struct kernel_row *row = task->request->sets->rows;

    return task->runner->own_row(row->kernel, task->request->calls->call.kind.precision,
                                 &row->params, &task->reply->own_row, &task->failure);
}

static int build(struct call_task *task)
{
    return task->runner->build(&task->request->calls->call.kind, task->request->sets,
                               &task->failure);
}

/* Times a batch of calls that each take about `*ms`, and gives the time that they did take. */
static int time_batch(struct call_task *task, const struct routine_call *call,
                      const struct row_set *rows, double *ms)
{
    const double repeats = fmin(ceil(task->request->batch_ms / *ms), MOST_REPEATS);

    return task->runner->time(call, rows, (size_t)fmax(repeats, 1), ms, &task->failure);
}

/* How many times as long as the best the variant took at the shorter calls that are comparable
 * with this one, where it did best. 0 if there are too few of them to tell. */
static double least_lag(const struct call_task *task, size_t at)
{
    const struct requested_call *calls = task->request->calls;
    double least = INFINITY;
    size_t count = 0;

    for (size_t i = 0; i < at; i++) {
        if (calls[i].best_ms == 0 || calls[i].own_ms * COMPARABLE_FACTOR < calls[at].own_ms)
            continue;
        least = fmin(least, task->reply->ms[i] / calls[i].best_ms);
        count++;
    }
    return count >= 2 ? least : 0;
}

/* Most of a search's variants are slow, and most of its time would go on their longest calls. */
static int time_call(struct call_task *task, size_t at)
{
    const struct requested_call *asked = &task->request->calls[at];
    const double lag = least_lag(task, at);
    double *ms = &task->reply->ms[at], first;

    if (asked->best_ms > task->request->batch_ms && lag > HOPELESS) {
        *ms = asked->best_ms * lag;
        return 0;
    }
    if (task->runner->time(&asked->call, task->request->sets, 1, &first, &task->failure) < 0)
        return -1;
    *ms = asked->own_ms > 0 ? fmin(asked->own_ms, first) : first;
    if (time_batch(task, &asked->call, task->request->sets, ms) < 0)
        return -1;
    *ms = fmin(*ms, first);
    return 0;
}

static int time_calls(struct call_task *task)
{
    for (size_t i = 0; i < task->request->call_count; i++)
        if (time_call(task, i) < 0)
            return -1;
    return 0;
}

struct lane {
    const struct row_set *rows;
    double times[MOST_ROUNDS];
    bool is_decided;
};

static bool is_decided(struct speedup speedup, size_t rounds)
{
    const double least = 1 + SPEEDUP_LEAST_EVIDENCE;

    if (rounds >= QUICK_ROUNDS && speedup.ratio * 1.2 < least)
        return true;
    /* Each look gives luck another chance, so there are few. */
    return rounds % SPEEDUP_FEWEST_ROUNDS == 0 &&
           (speedup.ratio <= least || speedup_is_gain(speedup, SPEEDUP_LEAST_EVIDENCE));
}

/* The first lane is the library's own. Returns how many others are still undecided. */
static size_t judge_lanes(struct call_task *task, struct lane *lanes, size_t rounds)
{
    size_t undecided = 0;

    for (size_t i = 0; i < task->request->set_count; i++) {
        struct lane *lane = &lanes[1 + i];

        if (lane->is_decided)
            continue;
        task->reply->speedups[i] = speedup_from_rounds(lanes->times, lane->times, rounds);
        lane->is_decided = is_decided(task->reply->speedups[i], rounds);
        undecided += !lane->is_decided;
    }
    return undecided;
}

static int race(struct call_task *task)
{
    const struct call_request *request = task->request;
    const size_t count = 1 + request->set_count;
    const size_t most_rounds = request->is_final ? MOST_ROUNDS : QUICK_ROUNDS;
    const struct routine_call *call = &request->calls->call;
    struct lane lanes[1 + CALL_TASK_MAX_SETS] = { 0 };
    double expected_ms = request->calls->own_ms > 0 ? request->calls->own_ms : INFINITY, ms;
    size_t rounds = 0;

    for (size_t i = 0; i < count; i++) {
        lanes[i].rows = i > 0 ? &request->sets[i - 1] : &own_choice;
        if (task->runner->time(call, lanes[i].rows, 1, &ms, &task->failure) < 0)
            return -1;
        expected_ms = i > 0 ? expected_ms : fmin(expected_ms, ms);
    }
    do {
        /* Each round starts with another lane, so that none always follows the same one. */
        for (size_t turn = 0; turn < count; turn++) {
            struct lane *lane = &lanes[(rounds + (rounds % 2 ? count - turn : turn)) % count];

            lane->times[rounds] = expected_ms;
            if (!lane->is_decided && time_batch(task, call, lane->rows, &lane->times[rounds]) < 0)
                return -1;
        }
        rounds++;
    } while ((judge_lanes(task, lanes, rounds) > 0 || rounds < QUICK_ROUNDS) &&
             rounds < most_rounds);
    task->reply->ms[0] = median_of(lanes->times, rounds);
    return 0;
}

static int check_call(struct call_task *task)
{
    return task->runner->check(&task->request->calls->call, task->request->sets,
                               &(struct accuracy){ 0 }, &task->failure);
}

static int check_routine(struct call_task *task)
{
    const struct call_kind *kind = &task->request->calls->call.kind;

    return task->runner->check_routine(kind->routine, kind->precision, task->request->sets,
                                       &(struct accuracy){ 0 }, &task->failure);
}

static int open_device(struct call_tasks *tasks, struct call_task *task)
{
    const char *uuid = tasks->device->facts.uuid;

    /* Asked before this process uses the device itself. */
    if (uuid && task->request->kind == CALL_TASK_OWN_ROW)
        task->reply->has_other_users = nvml_is_in_use(uuid);
    idle_watch_enlist();
    tasks->is_open = backend_of(tasks->library->backend)->open(tasks->device, &task->failure) == 0;
    task->failure.damaged = !tasks->is_open;
    return tasks->is_open ? 0 : -1;
}

static int perform(struct call_tasks *tasks, struct call_task *task)
{
    static int (*const run[])(struct call_task * task) = {
        [CALL_TASK_OWN_ROW] = find_own_row,  [CALL_TASK_BUILD] = build,
        [CALL_TASK_TIME] = time_calls,       [CALL_TASK_RACE] = race,
        [CALL_TASK_CHECK_CALL] = check_call, [CALL_TASK_CHECK_ROUTINE] = check_routine,
    };

    if (!tasks->is_open && open_device(tasks, task) < 0)
        return -1;
    if (task->request->forgets_builds)
        task->runner->forget_builds();
    return run[task->request->kind](task);
}

/* Other rows can pad a batch of small matrices until it does not fit the device, or be refused by
 * the library. That ends their trial, and not the job. A builder's error only retires the builder.
 */
static bool is_fault_of_rows(const struct call_tasks *tasks, const struct call_task *task)
{
    const struct call_request *request = task->request;

    if (!tasks->is_open || request->sets->count == 0)
        return false;
    return task->failure.verdict == VERDICT_UNSUPPORTED ||
           (task->failure.verdict == VERDICT_ERROR && request->kind != CALL_TASK_BUILD);
}

static void answer(void *context, const void *request, void *reply)
{
    struct call_tasks *tasks = context;
    struct call_task task = { .runner = tasks->library->calls, .request = request, .reply = reply };

    if (perform(tasks, &task) == 0)
        return;
    if (is_fault_of_rows(tasks, &task)) {
        task.failure.damaged |= task.failure.verdict == VERDICT_ERROR;
        task.failure.verdict = VERDICT_INVALID;
    }
    child_outcome_from_failure(&task.reply->outcome, &task.failure);
}

void call_tasks_init(struct call_tasks *tasks, const struct library *library,
                     const struct worker_device *device)
{
    *tasks = (struct call_tasks){
        .service = { answer, tasks, sizeof(struct call_request), sizeof(struct call_reply) },
        .library = library,
        .device = device,
    };
}
