#include "kernels/workload/resume.h"

#include <string.h>

/* What a resumed trial is taken to have cost, since subspaces share out time. */
static const double TRIAL_SECONDS = 2;

/* Visits them from the newest on: a variant has two if it passed, and then failed a check. */
static void visit_trials(const struct workload *workload,
                         void (*visit)(void *context, const struct workload_trial *trial),
                         void *context)
{
    const json_t *texts = workload->order->trials;

    for (size_t at = json_array_size(texts); at-- > 0;) {
        json_auto_t *json = json_loads(json_string_value(json_array_get(texts, at)) ?: "", 0, NULL);
        struct workload_trial trial;
        struct arena arena = { 0 };
        struct fault ignored;

        if (workload_trial_decode(&trial, json, &arena, &ignored) == 0)
            visit(context, &trial);
        arena_free(&arena);
    }
}

static void add_calls(void *calls, const struct workload_trial *trial)
{
    for (size_t i = 0; i < trial->gains.count; i++)
        map_put(calls, routine_call_key(&trial->gains.items[i].call), calls);
}

struct map resume_list_calls(const struct workload *workload)
{
    struct map calls = { 0 };

    visit_trials(workload, add_calls, &calls);
    return calls;
}

/* False if it was not timed at some call that it could serve now. */
static bool find_gains(const struct subspace *subspace, const struct workload_trial *trial,
                       const struct row_set *rows, double *gains)
{
    for (size_t at = 0; at < subspace->search_count; at++) {
        const struct routine_call *call = &subspace->searches[at].call->call;

        for (size_t i = 0; i < trial->gains.count; i++)
            if (routine_call_key(&trial->gains.items[i].call) == routine_call_key(call))
                gains[at] = trial->gains.items[i].gain;
        if (gains[at] == 0 && subspace_serves(subspace, rows, call))
            return false;
    }
    return true;
}

static bool adopt(struct subspace *subspace, const struct workload_trial *trial)
{
    struct row_set rows = { 1, { { trial->kernel, trial->trial.params } } };
    double gains[GROUP_MOST_STEERING] = { 0 };

    if (trial->routine != subspace->group->kind.routine ||
        trial->precision != subspace->group->kind.precision ||
        strcmp(trial->kernel, subspace->rows.rows->kernel) != 0 ||
        trial->with.count + 1 != subspace->rows.count)
        return false;
    for (size_t i = 0; i < trial->with.count; i++)
        rows.rows[rows.count++] = trial->with.rows[i];
    if (trial->trial.verdict != VERDICT_PASSED)
        return subspace_adopt(subspace, &rows, NULL);
    return find_gains(subspace, trial, &rows, gains) && subspace_adopt(subspace, &rows, gains);
}

static void offer_trial(void *context, const struct workload_trial *trial)
{
    struct subspace *subspace = context;

    if (adopt(subspace, trial))
        subspace->seconds += TRIAL_SECONDS;
}

void resume_subspace(struct workload *workload, struct subspace *subspace)
{
    visit_trials(workload, offer_trial, subspace);
    workload->resumed += (int64_t)subspace->trials;
}
