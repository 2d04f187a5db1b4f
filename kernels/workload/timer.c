#include "kernels/workload/timer.h"

#include <math.h>

#include "kernels/trial/confirm.h"
#include "kernels/trial/pipeline.h"

enum {
    GPU_PATIENCE_SECONDS = 30,
    CPU_PATIENCE_SECONDS = 240, /* its driver compiles each kernel at the first launch */
    SLOWEST_FACTOR = 200,       /* a variant that is slower than this counts as hung */
};

/* Filling the operands again, and waiting for the device. */
static const double ROUND_OVERHEAD_MS = 0.2;

/* How many seconds a child may take to make each of these calls `times` times over. */
static double patience_for(const struct workload *workload, const struct trial_case *cases,
                           size_t count, size_t times)
{
    double ms = 0;

    for (size_t i = 0; i < count; i++)
        ms += cases[i].own_ms * (double)times;
    return (workload->on_cpu ? CPU_PATIENCE_SECONDS : GPU_PATIENCE_SECONDS) +
           SLOWEST_FACTOR * ms / 1000;
}

static int open_device(void *context, struct failure *failure)
{
    const struct workload *workload = context;

    return backend_of(workload->rig.backend)->open(workload->rig.device, failure);
}

static double trial_patience(void *workload, const struct trial *trial)
{
    return patience_for(workload, trial->cases, trial->case_count, 1) + trial->build_seconds;
}

/* The one control is the empty set, which is the library's own choice. */
static size_t find_controls(void *context, const struct row_set *suspect,
                            struct row_set controls[BLAME_MAX_CONTROLS])
{
    (void)context, (void)suspect, (void)controls;
    return 1;
}

/* Trials are timed only at the calls that steer the search. */
static json_t *write_order(void *context)
{
    struct workload *workload = context;
    const struct workload_order *order = workload->order;
    struct workload_order part = { order->device, order->budget,
                                   .descriptions = order->descriptions };

    part.calls.items = arena_new(&workload->arena, order->calls.count, sizeof(*part.calls.items));
    for (const struct call_group *group = workload->groups;
         group < workload->groups + workload->group_count; group++)
        for (size_t i = 0; i < group_count_steering(group); i++)
            part.calls.items[part.calls.count++] = (struct counted_call){ group->calls[i].call, 1 };
    return workload_order_encode(&part);
}

/* With the library's own rows on this device; 0 if the call could not be timed. */
static double find_own_ms(const struct workload *workload, const struct routine_call *call)
{
    for (const struct call_group *group = workload->groups;
         group < workload->groups + workload->group_count; group++)
        for (size_t i = 0; i < group->count; i++)
            if (routine_call_key(&group->calls[i].call) == routine_call_key(call))
                return group->calls[i].ms;
    return 0;
}

static int adopt(void *workload, struct trial *trial, struct fault *fault)
{
    for (struct trial_case *each = trial->cases; each < trial->cases + trial->case_count; each++) {
        each->own_ms = find_own_ms(workload, &each->call);
        if (each->own_ms == 0)
            return fault_set(fault, FAULT_UNSUPPORTED, "it cannot make all of the calls");
    }
    for (struct kernel_row *row = trial->rows.rows; row < trial->rows.rows + trial->rows.count;
         row++) {
        const struct description *description = workload_description(workload, row->kernel);
        const struct values told = row->params;

        if (!description)
            return fault_set(fault, FAULT_UNSUPPORTED, "%s has no description", row->kernel);
        row->kernel = description->kernel;
        if (constraints_normalise(description, &told, &row->params, fault) < 0)
            return -1;
    }
    trial->build_key = timer_build_key(&trial->rows, &trial->cases->call.kind);
    return 0;
}

const struct rig_kind workload_rig_kind = {
    .command = "tune-calls",
    .batch_ms = 0.3,
    .open = open_device,
    .perform = workload_perform,
    .patience = trial_patience,
    .find_controls = find_controls,
    .write_order = write_order,
    .adopt = adopt,
};

map_key timer_build_key(const struct row_set *rows, const struct call_kind *kind)
{
    return key_add_number(row_set_key(rows), call_kind_key(kind));
}

int timer_ask(struct workload *workload, const struct trial_request *request,
              struct trial_reply *reply, struct fault *fault)
{
    const double patience =
        patience_for(workload, request->cases, request->case_count, 1 + request->set_count);

    return rig_ask(&workload->rig, request, patience, reply, fault);
}

/* False if the reply says nothing about the candidate. */
static bool blame(struct workload *workload, const struct call_group *group,
                  struct candidate *candidate, const struct workload_call *call,
                  const struct trial_reply *reply)
{
    if (!blame_is_possible(reply->verdict))
        return false;
    candidate->has_failed = true;
    if (reply->verdict == VERDICT_WRONG)
        candidate->wrong_call = call->call;
    workload_announce(workload, group, &candidate->rows, reply, NULL);
    return true;
}

int timer_check(struct workload *workload, const struct call_group *group,
                struct candidate *candidate, enum trial_step step, const struct workload_call *call,
                struct fault *fault)
{
    const struct trial_request request = {
        .step = step,
        .sets = { candidate->rows },
        .set_count = 1,
        .cases = { { .call = call->call, .own_ms = call->ms } },
        .case_count = 1,
    };
    struct trial_reply reply;

    if (timer_ask(workload, &request, &reply, fault) < 0)
        return -1;
    /* Programs get a rival now, so its failure must be shown to be its own. */
    if (candidate->is_rival && blame_is_possible(reply.verdict) &&
        confirm_failure(&workload->rig, &request, &reply, true,
                        patience_for(workload, request.cases, 1, 1), fault) < 0)
        return -1;
    if (reply.verdict == VERDICT_PASSED || blame(workload, group, candidate, call, &reply))
        return 0;
    return child_reply_to_fault(&reply, fault);
}

/* Races the candidates from place `first` up to `end`. */
static int race_some(struct workload *workload, struct race *race, const struct workload_call *call,
                     size_t first, size_t end, struct trial_reply *reply, struct fault *fault)
{
    struct trial_request request = {
        .step = STEP_RACE_LIBRARY,
        .forgets_builds = !race->has_begun,
        .cases = { { .call = call->call, .own_ms = call->ms } },
        .case_count = 1,
        .batch_ms = race->batch_ms,
        .is_final = race->is_final,
    };
    size_t places[TRIAL_MAX_SETS] = { 0 };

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
    /* A killed process or a full disk ends the job. A call that finds no room does not. */
    if (reply->verdict == VERDICT_ERROR && reply->fault.code == FAULT_SYSTEM)
        return child_reply_to_fault(reply, fault);
    if (reply->verdict != VERDICT_PASSED)
        return 0;
    race->own_ms = reply->ms[0];
    for (size_t i = 0; i < request.set_count; i++)
        race->speedups[places[i]] = reply->speedups[1 + i];
    return 0;
}

int timer_race(struct workload *workload, struct race *race, const struct workload_call *call,
               struct fault *fault)
{
    struct trial_reply reply;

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
        if (reply.verdict != VERDICT_PASSED && !race->candidates[i]->has_failed)
            blame(workload, race->group, race->candidates[i], call, &reply);
    }
    return 0;
}

double timer_round_seconds(const struct workload_call *call, double batch_ms)
{
    return (fmax(call->ms, 1.2 * batch_ms) + ROUND_OVERHEAD_MS) / 1000;
}

struct prebuilder {
    const struct prebuild *next, *end;
};

static bool next_build(void *context, struct trial *trial)
{
    struct prebuilder *prebuilder = context;
    const struct prebuild *build = prebuilder->next;

    if (build == prebuilder->end)
        return false;
    prebuilder->next++;
    trial->rows = *build->rows;
    trial->cases->call.kind = build->group->kind;
    trial->build_key = timer_build_key(build->rows, &build->group->kind);
    return true;
}

/* Failures are ignored here. They show again, and are reported, when the rows are used. */
int timer_prebuild(struct workload *workload, const struct prebuild *builds, size_t count,
                   double end, struct fault *fault)
{
    struct prebuilder prebuilder = { builds, builds + count };
    const struct trial_source source = { &prebuilder, .next = next_build };

    return count > 1 ? pipeline_run(&workload->rig, &source, end, fault) : 0;
}
