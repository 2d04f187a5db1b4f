/* Groups the calls, times them with the library's own rows, and weighs them. */
#include <math.h>
#include <stdlib.h>

#include "kernels/base/clock.h"
#include "kernels/base/event.h"
#include "kernels/workload/resume.h"
#include "kernels/workload/timer.h"
#include "tables/calls/offer.h"

enum {
    MOST_NOTES = 8,
    MEMORY_DIVISOR = 4,  /* the library may need as much again for copies, and others need room */
    BUDGET_DIVISOR = 50, /* a race makes a call dozens of times */
    GUESS_FACTOR = 30,   /* a device may be this much faster than routine_call_guess_ms thinks */
};

static const double BATCH_MS = 1;

/* A call that is shorter than this is measured, however short the budget. */
static const double ALWAYS_AFFORDABLE_MS = 250;

struct survey {
    struct workload *workload;
    size_t left_out;
    struct fault first_reason;
};

static void leave_out(struct survey *survey, const struct routine_call *call, const char *reason)
{
    char text[CALL_TEXT_BYTES];

    routine_call_format(call, text);
    if (survey->left_out == 0)
        fault_describe(&survey->first_reason, FAULT_UNSUPPORTED, "%s: %s", text, reason);
    if (survey->left_out++ < MOST_NOTES)
        event_say(WORKER_EVENT_NOTE, "leaving out %s: %s", text, reason);
}

static bool takes_too_long(const struct workload *workload, double ms)
{
    return ms > fmax(workload->order->budget * 1000 / BUDGET_DIVISOR, ALWAYS_AFFORDABLE_MS);
}

/* NULL if there is none. */
static const char *find_obstacle(const struct workload *workload, const struct routine_call *call)
{
    const struct worker_device *device = &workload->order->device;
    const struct routine *routine = call->kind.routine;
    const struct call_runner *runner = workload->library->calls;

    if (library_find(routine->library) != workload->library || !runner->can_run(routine) ||
        routine_size_count(routine) > EVIDENCE_MAX_SIZES)
        return "paramd cannot time this routine";
    if (!runner->has(routine, call->kind.precision))
        return "the library lacks this routine in this precision";
    if (!(device->backends[workload->library->backend].precisions &
          PRECISION_BIT(call->kind.precision)))
        return "the device lacks this precision";
    if (runner->bytes(call) > (double)device->facts.memory_bytes / MEMORY_DIVISOR)
        return "it needs over a quarter of the device's memory";
    if (takes_too_long(workload, routine_call_guess_ms(call, workload->on_cpu) / GUESS_FACTOR))
        return "it takes too long for this budget";
    return NULL;
}

static struct call_group *group_for(struct workload *workload, const struct call_kind *kind)
{
    struct call_group *group;

    for (group = workload->groups; group < workload->groups + workload->group_count; group++)
        if (group->kind.routine == kind->routine && group->kind.precision == kind->precision)
            return group;
    *group = (struct call_group){ .kind = *kind };
    workload->group_count++;
    return group;
}

static void form_groups(struct survey *survey)
{
    struct workload *workload = survey->workload;
    const size_t count = workload->order->calls.count;

    workload->groups = arena_new(&workload->arena, count, sizeof(*workload->groups));
    for (size_t i = 0; i < count; i++) {
        const struct counted_call *asked = &workload->order->calls.items[i];
        const char *obstacle = find_obstacle(workload, &asked->call);
        struct call_group *group;

        if (obstacle) {
            leave_out(survey, &asked->call, obstacle);
            continue;
        }
        group = group_for(workload, &asked->call.kind);
        group->calls = memory_grow(group->calls, group->count, sizeof(*group->calls));
        group->calls[group->count++] = (struct workload_call){
            .call = asked->call,
            .count = asked->count,
            .share = i < workload->order->shares.count ? workload->order->shares.items[i] : 1,
        };
        workload->rig.data_bytes =
            fmax(workload->rig.data_bytes, workload->library->calls->bytes(&asked->call));
    }
}

/* If the library does not tell a kernel's row, the search starts without it. */
static int find_own_rows(struct workload *workload, struct call_group *group, struct fault *fault)
{
    for (const char *const *kernel = group->kind.routine->kernels; *kernel; kernel++) {
        const struct description *description = workload_description(workload, *kernel);
        struct trial_request request = { .step = STEP_SURVEY, .cases[0].call.kind = group->kind };
        struct kernel_row *row = request.sets[0].rows;
        struct trial_reply reply;

        if (!description)
            continue;
        row->kernel = description->kernel;
        for (size_t i = 0; i < description->param_count; i++)
            values_set(&row->params, description->variables[i], 0);
        if (timer_ask(workload, &request, &reply, fault) < 0)
            return -1;
        if (reply.verdict == VERDICT_ERROR)
            return child_reply_to_fault(&reply, fault);
        if (reply.verdict == VERDICT_PASSED)
            group->own.rows[group->own.count++] = (struct kernel_row){ row->kernel, reply.own_row };
    }
    return 0;
}

static int build_own_programs(struct workload *workload, double end, struct fault *fault)
{
    static const struct row_set own_choice;
    struct prebuild *builds = arena_new(&workload->arena, workload->group_count, sizeof(*builds));

    for (size_t i = 0; i < workload->group_count; i++) {
        builds[i] = (struct prebuild){ &workload->groups[i], &own_choice };
        if (find_own_rows(workload, &workload->groups[i], fault) < 0)
            return -1;
    }
    return timer_prebuild(workload, builds, workload->group_count, end, fault);
}

static int time_call(struct survey *survey, struct workload_call *call, struct fault *fault)
{
    const struct trial_request request = {
        .step = STEP_TIME,
        .cases = { { .call = call->call,
                     .own_ms = routine_call_guess_ms(&call->call, survey->workload->on_cpu) } },
        .case_count = 1,
        .batch_ms = BATCH_MS,
    };
    struct trial_reply reply;

    if (timer_ask(survey->workload, &request, &reply, fault) < 0)
        return -1;
    if (reply.verdict != VERDICT_PASSED)
        leave_out(survey, &call->call, reply.fault.message);
    else if (takes_too_long(survey->workload, reply.ms[0]))
        leave_out(survey, &call->call, "it takes too long for this budget");
    else
        call->ms = reply.ms[0];
    return 0;
}

/* Drops the calls that cannot be timed, and the groups that then have none. */
static int time_groups(struct survey *survey, double end, struct fault *fault)
{
    struct workload *workload = survey->workload;
    bool has_timed = false;
    size_t kept = 0;

    for (size_t g = 0; g < workload->group_count; g++) {
        struct call_group *group = &workload->groups[g];
        size_t timed = 0;

        for (size_t i = 0; i < group->count; i++) {
            if (has_timed && clock_seconds() > end)
                leave_out(survey, &group->calls[i].call, "the budget is too short");
            else if (time_call(survey, &group->calls[i], fault) < 0)
                return -1;
            has_timed |= group->calls[i].ms > 0;
            if (group->calls[i].ms > 0)
                group->calls[timed++] = group->calls[i];
        }
        group->count = timed;
    }
    for (size_t g = 0; g < workload->group_count; g++) {
        if (workload->groups[g].count > 0)
            workload->groups[kept++] = workload->groups[g];
        else
            group_free(&workload->groups[g]);
    }
    workload->group_count = kept;
    return 0;
}

static int compare_ranks(const void *a, const void *b)
{
    const double left = ((const struct workload_call *)a)->rank;
    const double right = ((const struct workload_call *)b)->rank;

    return (left > right) - (left < right);
}

/* Only half of a weight is by cost, or one call would get nearly all the attention. */
static void weigh_calls(struct workload *workload)
{
    struct call_group *const end = workload->groups + workload->group_count;
    struct map steered_before = resume_list_calls(workload);
    double cost = 0, shares = 0;

    for (const struct call_group *group = workload->groups; group < end; group++) {
        for (size_t i = 0; i < group->count; i++) {
            cost += group->calls[i].ms * (double)group->calls[i].count;
            shares += group->calls[i].share;
        }
    }
    for (struct call_group *group = workload->groups; group < end; group++) {
        for (struct workload_call *call = group->calls; call < group->calls + group->count;
             call++) {
            call->weight = (call->ms * (double)call->count / cost + call->share / shares) / 2;
            group->weight += call->weight;
            /* Sorting by this draws the calls one by one, each with a chance like its weight. */
            call->rank = -log(1 - random_fraction(&workload->random)) / call->weight;
            /* Earlier trials are of use only if the same calls steer again. */
            if (map_get(&steered_before, routine_call_key(&call->call)))
                call->rank = -1 / call->rank;
        }
        qsort(group->calls, group->count, sizeof(*group->calls), compare_ranks);
    }
    map_free(&steered_before);
}

int survey_run(struct workload *workload, double end, struct fault *fault)
{
    struct survey survey = { .workload = workload };

    form_groups(&survey);
    if (build_own_programs(workload, end, fault) < 0 || time_groups(&survey, end, fault) < 0)
        return -1;
    if (workload->group_count == 0)
        return fault_set(fault, FAULT_UNSUPPORTED, "no call can be tuned; %s",
                         survey.first_reason.message);
    if (survey.left_out > MOST_NOTES)
        event_say(WORKER_EVENT_NOTE, "leaving out %zu more calls", survey.left_out - MOST_NOTES);
    weigh_calls(workload);
    return 0;
}
