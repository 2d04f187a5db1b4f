/* Tries variants until the time is up. The calls, and the ways to serve each, share the trials. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "kernels/clock.h"
#include "kernels/workload/course.h"
#include "kernels/workload/timer.h"

enum {
    FAIR_TRIALS = 24, /* before a course is judged by its results */
};

static const double BATCH_MS = 0.3;

/* The gain to beat until a course has a result, so that even its first variant can be given up. */
static const double FIRST_BAR = 0.125;

/* What a trial is taken to cost until some have ended. */
static const double PRIOR_SECONDS = 2;

/* Of the attention that a call gets: the least for a course that lags there, and the helpers'. */
static const double LEAST_SHARE = 0.03, HELPER_SHARE = 0.4;

struct attempt {
    struct course *course;
    struct point point;
    size_t timed[GROUP_MOST_STEERING]; /* the places of the calls in its request */
    size_t timed_count;
};

struct explorer {
    struct workload *workload;
    struct course **courses;
    size_t course_count;
    double helpers_at; /* on clock_seconds; INFINITY once they have begun */

    struct attempt *attempts;
    size_t attempt_count;
};

static void add_course(struct explorer *explorer, struct course *course)
{
    if (!course)
        return;
    explorer->courses =
        memory_grow(explorer->courses, explorer->course_count, sizeof(struct course *));
    explorer->courses[explorer->course_count++] = course;
}

static bool searches_all_kernels(const struct workload *workload, const struct routine *routine)
{
    return !workload->order->kernel || strcmp(workload->order->kernel, routine->kernels[0]) == 0;
}

static void add_main_courses(struct explorer *explorer, struct call_group *group)
{
    struct workload *workload = explorer->workload;
    const struct routine *routine = group->kind.routine;

    for (const char *const *kernel = routine->kernels; *kernel; kernel++)
        if (routine_has_main_kernel(routine, *kernel) &&
            (searches_all_kernels(workload, routine) ||
             strcmp(workload->order->kernel, *kernel) == 0))
            add_course(explorer, course_for_kernel(workload, group, *kernel));
}

/* The helpers work around the routine's first kernel, so they are varied around its best variant.
 */
static void add_helper_course(struct explorer *explorer, struct call_group *group)
{
    struct entrant_list variants = { 0 }, best = { 0 };

    for (size_t i = 0; i < group->entrants.count; i++)
        if (strcmp(group->entrants.items[i]->rows.rows->kernel, group->kind.routine->kernels[0]) ==
            0)
            entrant_list_add(&variants, group->entrants.items[i]);
    group_cover(group, &variants, MIN(group->count, GROUP_MOST_STEERING), 1, &best);
    if (best.count > 0)
        add_course(explorer, course_for_helpers(explorer->workload, group, best.items[0]));
    free(variants.items);
    free(best.items);
}

static void add_helper_courses(struct explorer *explorer)
{
    explorer->helpers_at = INFINITY;
    for (size_t i = 0; i < explorer->workload->group_count; i++)
        add_helper_course(explorer, &explorer->workload->groups[i]);
}

static bool varies_helpers(const struct course *course)
{
    return !course->varied[0];
}

/* The chance of the next trial. What is shared out is time, so a course with quick builds gets more
 * trials. One that is far behind another at some call is unlikely to catch up there. */
static double attention(const struct explorer *explorer, const struct course *course, size_t at)
{
    const struct focus *focus = &course->focuses[at];
    double best = 1, share;

    if (focus->is_exhausted)
        return 0;
    for (size_t i = 0; i < explorer->course_count; i++)
        if (explorer->courses[i]->group == course->group)
            best = fmax(best, explorer->courses[i]->focuses[at].best_gain);
    share = fmax(pow(focus->best_gain / best, 4), LEAST_SHARE);
    if (varies_helpers(course))
        share *= HELPER_SHARE;
    else if (course->trials < FAIR_TRIALS)
        share = 1;
    return focus->weight * share * (double)(course->trials + 1) / (course->seconds + PRIOR_SECONDS);
}

/* NULL if every search is exhausted. */
static struct focus *draw_focus(struct explorer *explorer)
{
    struct focus *drawn = NULL;
    double sum = 0;

    for (size_t i = 0; i < explorer->course_count; i++) {
        struct course *course = explorer->courses[i];

        for (size_t at = 0; at < course->focus_count; at++) {
            const double chance = attention(explorer, course, at);

            sum += chance;
            if (random_fraction(&explorer->workload->random) * sum < chance)
                drawn = &course->focuses[at];
        }
    }
    return drawn;
}

/* The calls that the variant could serve, the shortest first. */
static void choose_calls(struct attempt *attempt, const struct row_set *rows)
{
    const struct workload_call *calls = attempt->course->group->calls;

    for (size_t i = 0; i < attempt->course->focus_count; i++) {
        size_t at = attempt->timed_count;

        if (!course_serves(attempt->course, rows, &calls[i].call))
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
    struct focus *focus;
    struct row_set rows;

    if (clock_seconds() > explorer->helpers_at)
        add_helper_courses(explorer);
    do
        focus = draw_focus(explorer);
    while (focus && !course_propose(focus, &attempt.point));
    if (!focus)
        return false;
    attempt.course = focus->course;
    course_rows(attempt.course, &attempt.point, &rows);
    choose_calls(&attempt, &rows);
    explorer->attempts = memory_grow(explorer->attempts, explorer->attempt_count, sizeof(attempt));
    explorer->attempts[explorer->attempt_count] = attempt;
    *candidate = (struct pipeline_candidate){
        explorer->attempt_count++,
        key_add_number(row_set_key(&rows), call_kind_key(&attempt.course->group->kind)),
    };
    return true;
}

static void write_request(void *context, size_t id, enum pipeline_step step, void *out)
{
    const struct attempt *attempt = &((const struct explorer *)context)->attempts[id];
    struct call_request *request = out;

    request->kind = step == PIPELINE_BUILD ? CALL_TASK_BUILD : CALL_TASK_TIME;
    request->forgets_builds = step != PIPELINE_WARM;
    request->batch_ms = BATCH_MS;
    request->set_count = 1;
    course_rows(attempt->course, &attempt->point, request->sets);
    for (size_t i = 0; i < attempt->timed_count; i++) {
        const struct focus *focus = &attempt->course->focuses[attempt->timed[i]];

        request->calls[request->call_count++] = (struct requested_call){
            .call = focus->call->call,
            .own_ms = focus->call->ms,
            .best_ms = focus->call->ms / (focus->best_gain > 0 ? focus->best_gain : FIRST_BAR),
        };
    }
}

static double patience(void *context, size_t id, double build_seconds)
{
    const struct explorer *explorer = context;
    const struct attempt *attempt = &explorer->attempts[id];
    double ms = 0;

    for (size_t i = 0; i < attempt->timed_count; i++)
        ms += attempt->course->group->calls[attempt->timed[i]].ms;
    return timer_patience(explorer->workload, ms) + build_seconds;
}

static void conclude(void *context, size_t id, const struct child_outcome *outcome,
                     const struct pipeline_cost *cost)
{
    struct explorer *explorer = context;
    const struct attempt *attempt = &explorer->attempts[id];
    struct call_group *group = attempt->course->group;
    struct entrant *entrant = NULL;
    struct row_set rows;
    double log_sum = 0;

    attempt->course->trials++;
    attempt->course->seconds += cost->build_seconds + cost->run_seconds;
    course_rows(attempt->course, &attempt->point, &rows);
    if (outcome->verdict == VERDICT_PASSED) {
        const struct call_reply *reply = (const struct call_reply *)outcome;

        entrant = group_add_entrant(group, &rows);
        entrant->has_helpers = varies_helpers(attempt->course);
        for (size_t i = 0; i < attempt->timed_count; i++) {
            const size_t at = attempt->timed[i];

            entrant->gains[at] = group->calls[at].ms / reply->ms[i];
            log_sum += log(entrant->gains[at]);
        }
    }
    course_report(attempt->course, &attempt->point, entrant ? entrant->gains : NULL);
    workload_announce(explorer->workload, group, &rows, outcome,
                      exp(log_sum / (double)attempt->course->focus_count));
}

int explore_run(struct workload *workload, double end, struct fault *fault)
{
    static const struct pipeline_source source = { next, write_request, patience, conclude, NULL };
    struct explorer explorer = { .workload = workload, .helpers_at = (clock_seconds() + end) / 2 };
    int r;

    for (size_t i = 0; i < workload->group_count; i++)
        add_main_courses(&explorer, &workload->groups[i]);
    r = timer_run_pipeline(workload, &source, &explorer, end, fault);
    /* Small spaces run out before the helpers' time has come. */
    if (r == 0 && isfinite(explorer.helpers_at) && clock_seconds() < end) {
        add_helper_courses(&explorer);
        r = timer_run_pipeline(workload, &source, &explorer, end, fault);
    }
    for (size_t i = 0; i < explorer.course_count; i++)
        course_free(explorer.courses[i]);
    free(explorer.courses);
    free(explorer.attempts);
    return r;
}
