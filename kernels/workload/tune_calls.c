#include "kernels/workload/tune_calls.h"

#include <math.h>

#include "kernels/base/clock.h"
#include "kernels/base/event.h"
#include "kernels/trial/idle_watch.h"
#include "kernels/workload/workload.h"

/* Shares of the budget. What is held back at the end is for the processes to exit and the daemon
 * to store the result. */
static const double MOST_FOR_SURVEY = 0.3, MOST_FOR_JUDGING = 0.6, JUDGING_ON_CPU = 0.4,
                    HELD_BACK = 0.02;

static void announce_start(const struct workload *workload)
{
    const struct workload_started started = {
        .search.setting = workload->rig.setting,
        .search.unit = "times",
        .calls = (int64_t)workload->order->calls.count,
    };

    event_send(WORKER_EVENT_STARTED, workload_started_encode(&started));
}

/* The search gets whatever the judging is unlikely to need. On a CPU that cannot be guessed, since
 * its driver compiles during the checks. */
static int search_and_judge(struct workload *workload, double end, struct fault *fault)
{
    const double for_shortlist = shortlist_guess_seconds(workload);
    const double wanted = for_shortlist + final_guess_seconds(workload);
    const double left = end - clock_seconds();
    const double least = workload->on_cpu ? JUDGING_ON_CPU * left : 0;
    const double judging = fmin(fmax(wanted, least), MOST_FOR_JUDGING * left);

    event_say(WORKER_EVENT_PROGRESS, "searching");
    if (explore_run(workload, end - judging, fault) < 0)
        return -1;
    event_say(WORKER_EVENT_PROGRESS, "timing the leaders again");
    if (shortlist_run(workload, end - judging * (1 - for_shortlist / wanted), fault) < 0)
        return -1;
    event_say(WORKER_EVENT_PROGRESS, "checking the finalists, and racing them");
    return final_run(workload, end, fault);
}

static int run_phases(struct workload *workload, struct fault *fault)
{
    const double budget = workload->order->budget;

    announce_start(workload);
    event_say(WORKER_EVENT_PROGRESS, "timing the library's own rows");
    if (survey_run(workload, workload->began + budget * MOST_FOR_SURVEY, fault) < 0)
        return -1;
    return search_and_judge(workload, workload->began + budget * (1 - HELD_BACK), fault);
}

static void add_call(struct workload *workload, const struct call_group *group, size_t at,
                     size_t first_row, struct raced_call *raced)
{
    const struct workload_call *call = &group->calls[at];
    const int winner = group_find_winner(group, at);

    *raced =
        (struct raced_call){ .call = call->call, .count = call->count, .ms = call->ms, .gain = 1 };
    raced->gains.count = first_row + group->finalists.count;
    raced->gains.items = arena_new(&workload->arena, raced->gains.count, sizeof(double));
    for (size_t i = 0; i < group->finalists.count; i++)
        raced->gains.items[first_row + i] = group->finalists.items[i]->gains[at];
    if (winner >= 0) {
        raced->row = (int64_t)first_row + winner + 1;
        raced->gain = group->finalists.items[winner]->gains[at];
    }
}

static void add_group(struct workload *workload, const struct call_group *group,
                      struct workload_result *result)
{
    for (size_t at = 0; at < group->count; at++)
        add_call(workload, group, at, result->rows.count,
                 &result->calls.items[result->calls.count++]);
    for (size_t i = 0; i < group->finalists.count; i++) {
        const struct row_set *rows = &group->finalists.items[i]->rows;

        result->rows.items[result->rows.count++] =
            (struct finalist){ rows->rows->kernel, group->kind.precision, rows->rows->params,
                               row_set_rest(rows) };
    }
}

/* NULL unless these rows gave wrong results. */
static const struct routine_call *find_wrong_call(const struct workload *workload,
                                                  const struct known_rows *known)
{
    for (const struct call_group *group = workload->groups;
         group < workload->groups + workload->group_count; group++) {
        if (group->kind.routine != known->routine || group->kind.precision != known->precision)
            continue;
        for (size_t i = 0; i < group->candidates.count; i++) {
            const struct candidate *each = group->candidates.items[i];

            if (each->wrong_call.kind.routine &&
                row_set_key(&each->rows) == row_set_key(&known->rows))
                return &each->wrong_call;
        }
    }
    return NULL;
}

/* A set of rows is withheld with its first one. */
static void add_wrong_rivals(struct workload *workload, struct workload_result *result)
{
    const struct workload_order *order = workload->order;

    result->wrong.items =
        arena_new(&workload->arena, order->known.count, sizeof(*result->wrong.items));
    result->failed_calls.items =
        arena_new(&workload->arena, order->known.count, sizeof(struct failed_call));
    for (const struct known_rows *known = order->known.items;
         known < order->known.items + order->known.count; known++) {
        const struct kernel_row *row = known->rows.rows;
        const struct routine_call *call = find_wrong_call(workload, known);

        if (!call)
            continue;
        event_say(WORKER_EVENT_NOTE, "withholding a row of %s, since %s was wrong with it",
                  row->kernel, known->routine->name);
        result->failed_calls.items[result->failed_calls.count++] =
            (struct failed_call){ *call, row_set_rest(&known->rows) };
        result->wrong.items[result->wrong.count++] = (struct finalist){
            .kernel = row->kernel, .precision = known->precision, .params = row->params
        };
    }
}

static bool differs_from_own(const struct call_group *group, const struct row_set *rows)
{
    for (const struct kernel_row *row = rows->rows; row < rows->rows + rows->count; row++) {
        const struct values *own = row_set_find(&group->own, row->kernel);

        if (!own || values_key(own) != values_key(&row->params))
            return true;
    }
    return false;
}

static bool has_timed_other_rows(const struct workload *workload)
{
    for (const struct call_group *group = workload->groups;
         group < workload->groups + workload->group_count; group++)
        for (size_t i = 0; i < group->candidates.count; i++)
            if (!group->candidates.items[i]->has_failed &&
                differs_from_own(group, &group->candidates.items[i]->rows))
                return true;
    return false;
}

static void summarise(const struct workload *workload, struct workload_result *result)
{
    double log_sum = 0, measured = 0, noise_sum = 0, wins = 0;

    result->worst = INFINITY;
    for (const struct raced_call *call = result->calls.items;
         call < result->calls.items + result->calls.count; call++) {
        if (call->count == 0)
            continue;
        result->improved |= call->row > 0;
        result->worst = fmin(result->worst, call->gain);
        log_sum += log(call->gain);
        measured++;
    }
    for (size_t i = 0; i < workload->group_count; i++) {
        noise_sum += workload->groups[i].noise_sum;
        wins += (double)workload->groups[i].win_count;
    }
    if (!result->improved && !has_timed_other_rows(workload))
        result->inconclusive = "no rows but the library's own were timed and passed; a larger "
                               "--budget may find some";
    result->speedup = exp(log_sum / measured);
    result->noise = wins > 0 ? noise_sum / wins : 0;
    result->trials = workload->trials;
    result->resumed = workload->resumed;
    result->workers = workload->rig.shares;
    result->unmeasured = (int64_t)workload->order->calls.count - (int64_t)measured;
}

static int report(struct workload *workload, struct fault *fault)
{
    struct workload_result result = { 0 };
    size_t calls = 0, rows = 0;

    for (size_t i = 0; i < workload->group_count; i++) {
        calls += workload->groups[i].count;
        rows += workload->groups[i].finalists.count;
    }
    if (calls == 0)
        return fault_set(fault, FAULT_SYSTEM, "the library's own rows failed in every race");
    result.calls.items = arena_new(&workload->arena, calls, sizeof(*result.calls.items));
    result.rows.items = arena_new(&workload->arena, rows, sizeof(*result.rows.items));
    for (size_t i = 0; i < workload->group_count; i++)
        add_group(workload, &workload->groups[i], &result);
    add_wrong_rivals(workload, &result);
    summarise(workload, &result);
    event_send(WORKER_EVENT_RESULT, workload_result_encode(&result));
    return 0;
}

void tune_calls(json_t *encoded_order)
{
    struct workload_order order = { 0 };
    struct workload workload = { .order = &order, .began = clock_seconds() };
    struct fault fault;
    int r = workload_order_decode(&order, encoded_order, &workload.arena, &fault);

    if (r == 0 && order.is_idle)
        r = idle_watch_start(&order.device.facts, &fault);
    if (r < 0 || workload_open(&workload, &fault) < 0 || run_phases(&workload, &fault) < 0 ||
        report(&workload, &fault) < 0)
        event_send_fault(&fault);
    workload_close(&workload);
}

int tune_calls_lend_rig(json_t *encoded_order, const struct rig_borrower *borrower,
                        struct fault *fault)
{
    struct workload_order order = { 0 };
    struct workload workload = { .order = &order, .began = clock_seconds() };
    const int r = workload_order_decode(&order, encoded_order, &workload.arena, fault)
                      ?: workload_open(&workload, fault)
                      ?: survey_run(&workload, INFINITY, fault)
                      ?: borrower->run(borrower->context, &workload.rig, fault);

    workload_close(&workload);
    return r;
}
