/* Tries variants until the time is up. The calls, and the ways to serve each, share the trials. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/clock.h"
#include "kernels/trial/team/lead.h"
#include "kernels/workload/resume.h"
#include "kernels/workload/timer.h"

enum {
    FAIR_TRIALS = 24, /* before a subspace is judged by its results */
};

/* The gain to beat until a subspace has a result, so that even its first variant can be given up.
 */
static const double FIRST_BAR = 0.125;

/* What a trial is taken to cost until some have ended. */
static const double PRIOR_SECONDS = 2;

/* Of the attention that a call gets: the least for a subspace that lags there, and the helpers'. */
static const double LEAST_SHARE = 0.03, HELPER_SHARE = 0.4;

struct attempt {
    struct subspace *subspace;
    struct point point;
    size_t timed[GROUP_MOST_STEERING]; /* the places of the calls in its request */
    size_t timed_count;
};

struct explorer {
    struct workload *workload;
    struct subspace **subspaces;
    size_t subspace_count;
    double helpers_at; /* on clock_seconds; INFINITY once they have begun */
    bool has_team;

    struct attempt *attempts;
    size_t attempt_count;
};

static void add_subspace(struct explorer *explorer, struct subspace *subspace)
{
    if (!subspace)
        return;
    explorer->subspaces =
        memory_grow(explorer->subspaces, explorer->subspace_count, sizeof(struct subspace *));
    explorer->subspaces[explorer->subspace_count++] = subspace;
    resume_subspace(explorer->workload, subspace);
}

static bool searches_all_kernels(const struct workload *workload, const struct routine *routine)
{
    return !workload->order->kernel || strcmp(workload->order->kernel, routine->kernels[0]) == 0;
}

static void add_main_subspaces(struct explorer *explorer, struct call_group *group)
{
    struct workload *workload = explorer->workload;
    const struct routine *routine = group->kind.routine;

    for (const char *const *kernel = routine->kernels; *kernel; kernel++)
        if (routine_has_main_kernel(routine, *kernel) &&
            (searches_all_kernels(workload, routine) ||
             strcmp(workload->order->kernel, *kernel) == 0))
            add_subspace(explorer, subspace_for_kernel(workload, group, *kernel));
}

/* The helpers serve the routine's first kernel, so they are varied around its best variant. */
static void add_helper_subspace(struct explorer *explorer, struct call_group *group)
{
    struct candidate_list variants = { 0 }, best = { 0 };

    for (size_t i = 0; i < group->candidates.count; i++)
        if (strcmp(group->candidates.items[i]->rows.rows->kernel,
                   group->kind.routine->kernels[0]) == 0)
            candidate_list_add(&variants, group->candidates.items[i]);
    group_cover(group, &variants, group_count_steering(group), 1, &best);
    if (best.count > 0)
        add_subspace(explorer, subspace_for_helpers(explorer->workload, group, best.items[0]));
    free(variants.items);
    free(best.items);
}

static void add_helper_subspaces(struct explorer *explorer)
{
    explorer->helpers_at = INFINITY;
    for (size_t i = 0; i < explorer->workload->group_count; i++)
        add_helper_subspace(explorer, &explorer->workload->groups[i]);
}

/* The chance of the next trial. What is shared out is time, so a subspace with quick builds gets
 * more trials. One that is far behind another at some call is unlikely to catch up there. */
static double attention(const struct explorer *explorer, const struct subspace *subspace, size_t at)
{
    const struct call_search *search = &subspace->searches[at];
    double best = 1, share;

    if (search->is_exhausted)
        return 0;
    for (size_t i = 0; i < explorer->subspace_count; i++)
        if (explorer->subspaces[i]->group == subspace->group)
            best = fmax(best, explorer->subspaces[i]->searches[at].best_gain);
    share = fmax(pow(search->best_gain / best, 4), LEAST_SHARE);
    if (subspace_varies_helpers(subspace))
        share *= HELPER_SHARE;
    else if (subspace->trials < FAIR_TRIALS)
        share = 1;
    return search->weight * share * (double)(subspace->trials + 1) /
           (subspace->seconds + PRIOR_SECONDS);
}

/* NULL if every search is exhausted. */
static struct call_search *draw_search(struct explorer *explorer)
{
    struct call_search *drawn = NULL;
    double sum = 0;

    for (size_t i = 0; i < explorer->subspace_count; i++) {
        struct subspace *subspace = explorer->subspaces[i];

        for (size_t at = 0; at < subspace->search_count; at++) {
            const double chance = attention(explorer, subspace, at);

            sum += chance;
            if (random_fraction(&explorer->workload->random) * sum < chance)
                drawn = &subspace->searches[at];
        }
    }
    return drawn;
}

/* The calls that the variant could serve, the shortest first. */
static void choose_calls(struct attempt *attempt, const struct row_set *rows)
{
    const struct workload_call *calls = attempt->subspace->group->calls;

    for (size_t i = 0; i < attempt->subspace->search_count; i++) {
        size_t at = attempt->timed_count;

        if (!subspace_serves(attempt->subspace, rows, &calls[i].call))
            continue;
        for (; at > 0 && calls[attempt->timed[at - 1]].ms > calls[i].ms; at--)
            attempt->timed[at] = attempt->timed[at - 1];
        attempt->timed[at] = i;
        attempt->timed_count++;
    }
}

static bool next(void *context, struct pipeline_candidate *candidate)
{
    struct explorer *explorer = context;
    struct attempt attempt = { 0 };
    struct call_search *search;
    struct row_set rows;

    if (clock_seconds() > explorer->helpers_at)
        add_helper_subspaces(explorer);
    do
        search = draw_search(explorer);
    while (search && !subspace_propose(search, &attempt.point));
    if (!search)
        return false;
    attempt.subspace = search->subspace;
    subspace_rows(attempt.subspace, &attempt.point, &rows);
    choose_calls(&attempt, &rows);
    explorer->attempts = memory_grow(explorer->attempts, explorer->attempt_count, sizeof(attempt));
    explorer->attempts[explorer->attempt_count] = attempt;
    *candidate = (struct pipeline_candidate){
        explorer->attempt_count++,
        key_add_number(row_set_key(&rows), call_kind_key(&attempt.subspace->group->kind)),
    };
    return true;
}

static double gain_to_beat(const struct call_search *search)
{
    return search->best_gain > 0 ? search->best_gain : FIRST_BAR;
}

static void write_request(void *context, size_t id, enum pipeline_step step, void *out)
{
    const struct attempt *attempt = &((const struct explorer *)context)->attempts[id];
    struct call_request *request = out;

    timer_begin_trial_request(step, request);
    subspace_rows(attempt->subspace, &attempt->point, request->sets);
    for (size_t i = 0; i < attempt->timed_count; i++) {
        const struct call_search *search = &attempt->subspace->searches[attempt->timed[i]];

        request->calls[request->call_count++] = (struct requested_call){
            .call = search->call->call,
            .own_ms = search->call->ms,
            .best_ms = search->call->ms / gain_to_beat(search),
        };
    }
}

static double patience(void *context, size_t id, double build_seconds)
{
    const struct explorer *explorer = context;
    const struct attempt *attempt = &explorer->attempts[id];
    double ms = 0;

    for (size_t i = 0; i < attempt->timed_count; i++)
        ms += attempt->subspace->group->calls[attempt->timed[i]].ms;
    return timer_patience(explorer->workload, ms) + build_seconds;
}

/* If it passed, `gains` has one for each call that it was timed at. */
static void record(struct explorer *explorer, size_t id, const struct child_outcome *outcome,
                   const double *gains, double seconds)
{
    const struct attempt *attempt = &explorer->attempts[id];
    double by_call[GROUP_MOST_STEERING] = { 0 };
    const double *known = outcome->verdict == VERDICT_PASSED ? by_call : NULL;
    struct row_set rows;

    for (size_t i = 0; known && i < attempt->timed_count; i++)
        by_call[attempt->timed[i]] = gains[i];
    attempt->subspace->seconds += seconds;
    subspace_conclude(attempt->subspace, &attempt->point, known);
    subspace_rows(attempt->subspace, &attempt->point, &rows);
    workload_announce(explorer->workload, attempt->subspace->group, &rows, outcome, known);
}

static void conclude(void *context, size_t id, const struct child_outcome *outcome,
                     const struct pipeline_cost *cost)
{
    const struct attempt *attempt = &((const struct explorer *)context)->attempts[id];
    const struct workload_call *calls = attempt->subspace->group->calls;
    double gains[GROUP_MOST_STEERING] = { 0 };

    for (size_t i = 0; outcome->verdict == VERDICT_PASSED && i < attempt->timed_count; i++)
        gains[i] = calls[attempt->timed[i]].ms / ((const struct call_reply *)outcome)->ms[i];
    record(context, id, outcome, gains, cost->build_seconds + cost->run_seconds);
}

static json_t *next_for_member(void *context, size_t *id)
{
    struct call_gain calls[GROUP_MOST_STEERING];
    struct workload_variant variant = { .calls.items = calls };
    struct explorer *explorer = context;
    struct pipeline_candidate candidate;
    const struct attempt *attempt;

    if (!next(explorer, &candidate))
        return NULL;
    *id = candidate.id;
    attempt = &explorer->attempts[*id];
    subspace_rows(attempt->subspace, &attempt->point, &variant.rows);
    for (size_t i = 0; i < attempt->timed_count; i++) {
        const struct call_search *search = &attempt->subspace->searches[attempt->timed[i]];

        calls[variant.calls.count++] =
            (struct call_gain){ search->call->call, gain_to_beat(search) };
    }
    return workload_variant_encode(&variant);
}

static int conclude_for_member(void *context, const struct team_outcome *told, struct fault *fault)
{
    const struct attempt *attempt = &((const struct explorer *)context)->attempts[told->id];
    struct child_outcome outcome;

    if (child_outcome_from_member(&outcome, told, attempt->timed_count, fault) < 0)
        return -1;
    record(context, (size_t)told->id, &outcome, told->figures.items,
           told->build_seconds + told->run_seconds);
    return 0;
}

static int lead_team(struct explorer *explorer, double end, struct fault *fault)
{
    static const struct lead_source source = { next_for_member, conclude_for_member };
    struct workload *workload = explorer->workload;
    json_auto_t *work = workload_order_for_members(workload);
    const struct lead_setup setup = { &source,
                                      explorer,
                                      { "tune-calls", workload->order->device,
                                        workload->library->backend, work },
                                      &workload->shares,
                                      &workload->arena };

    child_stop(&workload->timer, 1); /* a member has this device too */
    return lead_run(&setup, end, fault);
}

static int run_trials(struct explorer *explorer, double end, struct fault *fault)
{
    static const struct pipeline_source source = { next, write_request, patience, conclude, NULL };
    const int r = explorer->has_team ? lead_team(explorer, end, fault) : 1;

    if (r <= 0)
        return r;
    explorer->has_team = false;
    return timer_run_pipeline(explorer->workload, &source, explorer, end, fault);
}

int explore_run(struct workload *workload, double end, struct fault *fault)
{
    struct explorer explorer = {
        .workload = workload,
        .helpers_at = (clock_seconds() + end) / 2,
        .has_team = lead_is_wanted(),
    };
    int r;

    for (size_t i = 0; i < workload->group_count; i++)
        add_main_subspaces(&explorer, &workload->groups[i]);
    r = run_trials(&explorer, end, fault);
    /* Small spaces run out before the helpers' time has come. */
    if (r == 0 && isfinite(explorer.helpers_at) && clock_seconds() < end) {
        add_helper_subspaces(&explorer);
        r = run_trials(&explorer, end, fault);
    }
    for (size_t i = 0; i < explorer.subspace_count; i++)
        subspace_free(explorer.subspaces[i]);
    free(explorer.subspaces);
    free(explorer.attempts);
    return r;
}
