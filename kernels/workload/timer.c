#include "kernels/workload/timer.h"

#include <math.h>

#include "kernels/base/clock.h"
#include "proto/blame.h"

enum {
    GPU_PATIENCE_SECONDS = 30,
    CPU_PATIENCE_SECONDS = 240, /* its driver compiles each kernel at the first launch */
    SLOWEST_FACTOR = 200,       /* a variant that is slower still has as good as hung */
};

static const double TRIAL_BATCH_MS = 0.3;

/* Filling the operands again, and waiting for the device. */
static const double ROUND_OVERHEAD_MS = 0.2;

double timer_patience(const struct workload *workload, double ms)
{
    return (workload->on_cpu ? CPU_PATIENCE_SECONDS : GPU_PATIENCE_SECONDS) +
           SLOWEST_FACTOR * ms / 1000;
}

int timer_ask(struct workload *workload, const struct call_request *request,
              struct call_reply *reply, struct fault *fault)
{
    double ms = 0;

    for (size_t i = 0; i < request->call_count; i++)
        ms += request->calls[i].own_ms * (double)(1 + request->set_count);
    if (child_ask(&workload->timer, &workload->tasks.service, request, fault) < 0)
        return -1;
    child_reply(&workload->timer, clock_seconds() + timer_patience(workload, ms), reply);
    return 0;
}

/* False if the outcome says nothing about the candidate. */
static bool blame(struct workload *workload, const struct call_group *group,
                  struct candidate *candidate, const struct child_outcome *outcome)
{
    if (!blame_is_possible(outcome->verdict))
        return false;
    candidate->has_failed = true;
    candidate->is_wrong = outcome->verdict == VERDICT_WRONG;
    workload_announce(workload, group, &candidate->rows, outcome, NULL);
    return true;
}

/* Programs get a rival now, so its failure must be its own. The library's choice is the control. */
static int confirm_rival(struct workload *workload, const struct call_request *request,
                         const struct child_outcome *outcome, struct fault *fault)
{
    const struct child_service *service = &workload->tasks.service;
    const double patience = timer_patience(workload, request->calls->own_ms);
    struct call_request control = *request;
    struct call_reply reply;

    if (blame_needs_control(outcome->verdict)) {
        control.sets->count = 0;
        if (child_run_control(service, &control, patience, &reply, fault) < 0)
            return -1;
        if (reply.outcome.verdict != VERDICT_PASSED)
            return blame_lacks_control(outcome->fault.message, true, fault);
    }
    return child_repeat(service, request, patience, outcome, fault);
}

int timer_check(struct workload *workload, const struct call_group *group,
                struct candidate *candidate, enum call_task_kind kind,
                const struct workload_call *call, struct fault *fault)
{
    const struct call_request request = {
        .kind = kind,
        .sets = { candidate->rows },
        .set_count = 1,
        .calls = { { call->call, call->ms, 0 } },
        .call_count = 1,
    };
    struct call_reply reply;

    if (timer_ask(workload, &request, &reply, fault) < 0)
        return -1;
    if (candidate->is_rival && blame_is_possible(reply.outcome.verdict) &&
        confirm_rival(workload, &request, &reply.outcome, fault) < 0)
        return -1;
    if (reply.outcome.verdict == VERDICT_PASSED ||
        blame(workload, group, candidate, &reply.outcome))
        return 0;
    return child_outcome_to_fault(&reply.outcome, fault);
}

/* Races the candidates from place `first` up to `end`. */
static int race_some(struct workload *workload, struct race *race, const struct workload_call *call,
                     size_t first, size_t end, struct call_reply *reply, struct fault *fault)
{
    struct call_request request = {
        .kind = CALL_TASK_RACE,
        .forgets_builds = !race->has_begun,
        .calls = { { call->call, call->ms, 0 } },
        .call_count = 1,
        .batch_ms = race->batch_ms,
        .is_final = race->is_final,
    };
    size_t places[CALL_TASK_MAX_SETS] = { 0 };

    race->has_begun = true;
    for (size_t i = first; i < end; i++) {
        const struct candidate *candidate = race->candidates[i];

        if (candidate->has_failed || !workload_allows(workload, &candidate->rows, &call->call.kind))
            continue;
        places[request.set_count] = i;
        request.sets[request.set_count++] = candidate->rows;
    }
    if (timer_ask(workload, &request, reply, fault) < 0)
        return -1;
    /* A killed process or a full disk, unlike a call that finds no room on the device. */
    if (reply->outcome.verdict == VERDICT_ERROR && reply->outcome.fault.code == FAULT_SYSTEM)
        return child_outcome_to_fault(&reply->outcome, fault);
    if (reply->outcome.verdict != VERDICT_PASSED)
        return 0;
    race->own_ms = reply->ms[0];
    for (size_t lane = 0; lane < request.set_count; lane++)
        race->speedups[places[lane]] = reply->speedups[lane];
    return 0;
}

int timer_race(struct workload *workload, struct race *race, const struct workload_call *call,
               struct fault *fault)
{
    struct call_reply reply;

    race->own_ms = 0;
    for (size_t i = 0; i < race->count; i++)
        race->speedups[i] = (struct speedup){ 0 };
    if (race_some(workload, race, call, 0, race->count, &reply, fault) < 0)
        return -1;
    if (race->own_ms > 0)
        return 0;
    /* A process that dies does not say whose turn it was. So the library runs alone, and if that
     * goes well, then with one candidate at a time. */
    if (race_some(workload, race, call, 0, 0, &reply, fault) < 0)
        return -1;
    for (size_t i = 0; i < race->count && race->own_ms > 0; i++) {
        if (race_some(workload, race, call, i, i + 1, &reply, fault) < 0)
            return -1;
        if (reply.outcome.verdict != VERDICT_PASSED && !race->candidates[i]->has_failed)
            blame(workload, race->group, race->candidates[i], &reply.outcome);
    }
    return 0;
}

double timer_round_seconds(const struct workload_call *call, double batch_ms)
{
    return (fmax(call->ms, 1.2 * batch_ms) + ROUND_OVERHEAD_MS) / 1000;
}

void timer_begin_trial_request(enum pipeline_step step, struct call_request *request)
{
    request->kind = step == PIPELINE_BUILD ? CALL_TASK_BUILD : CALL_TASK_TIME;
    request->forgets_builds = step != PIPELINE_WARM;
    request->batch_ms = TRIAL_BATCH_MS;
    request->set_count = 1;
}

int timer_run_pipeline(struct workload *workload, const struct pipeline_source *source,
                       void *context, double end, struct fault *fault)
{
    const struct pipeline_setup setup = {
        .source = source,
        .context = context,
        .service = &workload->tasks.service,
        .timer = &workload->timer,
        .device = &workload->order->device.facts,
        .backend = workload->library->backend,
        .data_bytes = workload->largest_bytes,
        .must_leave_quickly = workload->order->is_idle,
    };

    return pipeline_run(&setup, end, fault);
}

struct prebuilder {
    const struct workload *workload;
    const struct prebuild *builds;
    size_t count, taken;
};

static bool next_build(void *context, struct pipeline_candidate *candidate)
{
    struct prebuilder *prebuilder = context;

    *candidate = (struct pipeline_candidate){ prebuilder->taken, 1 + prebuilder->taken };
    return prebuilder->taken++ < prebuilder->count;
}

static void ask_for_build(void *context, size_t id, enum pipeline_step step, void *out)
{
    const struct prebuild *build = &((const struct prebuilder *)context)->builds[id];
    struct call_request *request = out;

    (void)step;
    request->kind = CALL_TASK_BUILD;
    request->sets[0] = *build->rows;
    request->calls[0].call.kind = build->group->kind;
}

static double build_patience(void *context, size_t id, double build_seconds)
{
    (void)id;
    return timer_patience(((const struct prebuilder *)context)->workload, 0) + build_seconds;
}

/* A failure shows again, and is reported, when the rows are used. */
static void ignore_outcome(void *context, size_t id, const struct child_outcome *outcome,
                           const struct pipeline_cost *cost)
{
    (void)context, (void)id, (void)outcome, (void)cost;
}

int timer_prebuild(struct workload *workload, const struct prebuild *builds, size_t count,
                   double end, struct fault *fault)
{
    static const struct pipeline_source source = { next_build, ask_for_build, build_patience,
                                                   ignore_outcome, NULL };
    struct prebuilder prebuilder = { workload, builds, count, 0 };

    return count > 1 ? timer_run_pipeline(workload, &source, &prebuilder, end, fault) : 0;
}
