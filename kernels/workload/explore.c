/* Tries variants until the time is up. The calls, and the ways to serve each, share the trials. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/clock.h"
#include "kernels/trial/trials.h"
#include "kernels/workload/resume.h"
#include "kernels/workload/timer.h"

enum {
    FAIR_TRIALS = 24, /* before a subspace is judged by its results */
};

/* The gain to beat until a subspace has a result, so that a slow first variant is cut short. */
static const double FIRST_BAR = 0.125;

/* What a trial is taken to cost until some have ended. */
static const double PRIOR_SECONDS = 2;

/* Of the attention that a call gets: the least for a subspace that lags there, and the helpers'. */
static const double LEAST_SHARE = 0.03, HELPER_SHARE = 0.4;

struct explorer {
    struct workload *workload;
    struct subspace **subspaces;
    size_t subspace_count;
    double helpers_at; /* on clock_seconds; INFINITY once they have begun */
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

/* The calls that the rows could serve, the shortest first. */
static void choose_cases(const struct subspace *subspace, struct trial *trial)
{
    const struct workload_call *calls = subspace->group->calls;

    for (size_t i = 0; i < subspace->search_count; i++) {
        size_t at = trial->case_count;

        if (!subspace_serves(subspace, &trial->rows, &calls[i].call))
            continue;
        for (; at > 0 && trial->cases[at - 1].own_ms > calls[i].ms; at--)
            trial->cases[at] = trial->cases[at - 1];
        trial->cases[at] = (struct trial_case){ calls[i].call, calls[i].ms, .place = i };
        trial->case_count++;
    }
}

static bool next(void *context, struct trial *trial)
{
    struct explorer *explorer = context;
    struct call_search *search;

    if (clock_seconds() > explorer->helpers_at)
        add_helper_subspaces(explorer);
    do
        search = draw_search(explorer);
    while (search && !subspace_propose(search, &trial->point));
    if (!search)
        return false;
    trial->owner = search->subspace;
    subspace_rows(search->subspace, &trial->point, &trial->rows);
    trial->build_key = timer_build_key(&trial->rows, &search->subspace->group->kind);
    choose_cases(search->subspace, trial);
    return true;
}

static void set_best(void *context, struct trial *trial)
{
    const struct subspace *subspace = trial->owner;

    (void)context;
    for (struct trial_case *each = trial->cases; each < trial->cases + trial->case_count; each++) {
        const double gain = subspace->searches[each->place].best_gain;

        each->best_ms = each->own_ms / (gain > 0 ? gain : FIRST_BAR);
    }
}

static void conclude(void *context, const struct trial *trial, const struct trial_reply *reply)
{
    const struct explorer *explorer = context;
    struct subspace *subspace = trial->owner;
    double by_call[GROUP_MOST_STEERING] = { 0 };
    const double *gains = reply->verdict == VERDICT_PASSED ? by_call : NULL;

    for (size_t i = 0; gains && i < trial->case_count; i++)
        by_call[trial->cases[i].place] = trial->cases[i].own_ms / reply->ms[i];
    subspace->seconds += trial->build_seconds + trial->run_seconds;
    subspace_conclude(subspace, &trial->point, gains);
    workload_announce(explorer->workload, subspace->group, &trial->rows, reply, gains);
}

int explore_run(struct workload *workload, double end, struct fault *fault)
{
    struct explorer explorer = {
        .workload = workload,
        .helpers_at = (clock_seconds() + end) / 2,
    };
    const struct trial_source source = { &explorer, next, set_best, conclude };
    int r;

    for (size_t i = 0; i < workload->group_count; i++)
        add_main_subspaces(&explorer, &workload->groups[i]);
    r = trials_run(&workload->rig, &source, end, fault);
    /* Small spaces run out before the helpers' time has come. */
    if (r == 0 && isfinite(explorer.helpers_at) && clock_seconds() < end) {
        add_helper_subspaces(&explorer);
        r = trials_run(&workload->rig, &source, end, fault);
    }
    for (size_t i = 0; i < explorer.subspace_count; i++)
        subspace_free(explorer.subspaces[i]);
    free(explorer.subspaces);
    return r;
}
