/* Runs the trials that the lead of a search for calls hands out. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/clock.h"
#include "kernels/trial/team/member.h"
#include "kernels/workload/timer.h"
#include "kernels/workload/tune_calls.h"

struct assignment {
    int64_t id;
    struct row_set rows;
    struct requested_call calls[CALL_TASK_MAX_CALLS];
    size_t call_count;
};

struct assistant {
    struct workload workload;
    struct assignment **assignments; /* each is NULL once it has been reported */
    size_t count;
    struct fault fault; /* why it took no more, if the lead had more to give */
};

/* The child processes have the descriptions' names, and not those of a message that came later. */
static int read_rows(const struct workload *workload, const struct row_set *told,
                     struct row_set *rows, struct fault *fault)
{
    for (; rows->count < told->count; rows->count++) {
        const struct kernel_row *row = &told->rows[rows->count];
        const struct description *description = workload_description(workload, row->kernel);

        if (!description)
            return fault_set(fault, FAULT_UNSUPPORTED, "%s has no description", row->kernel);
        rows->rows[rows->count].kernel = description->kernel;
        if (constraints_normalise(description, &row->params, &rows->rows[rows->count].params,
                                  fault) < 0)
            return -1;
    }
    return 0;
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

static int read_assignment(const struct workload *workload, const struct workload_variant *variant,
                           struct assignment *assignment, struct fault *fault)
{
    if (variant->calls.count == 0 || variant->calls.count > CALL_TASK_MAX_CALLS)
        return fault_set(fault, FAULT_BAD_REQUEST, "a variant has no calls, or too many");
    for (size_t i = 0; i < variant->calls.count; i++) {
        const struct call_gain *asked = &variant->calls.items[i];
        const double own_ms = find_own_ms(workload, &asked->call);

        if (own_ms == 0)
            return fault_set(fault, FAULT_UNSUPPORTED, "it cannot make all of the calls");
        assignment->calls[assignment->call_count++] =
            (struct requested_call){ asked->call, own_ms, own_ms / asked->gain };
    }
    return read_rows(workload, &variant->rows, &assignment->rows, fault);
}

static bool next(void *context, struct pipeline_candidate *candidate)
{
    struct assistant *assistant = context;
    struct team_candidate given;
    json_auto_t *kept = member_take(&given);
    struct workload_variant variant;
    struct assignment *assignment;
    struct arena arena = { 0 };
    int r;

    if (!kept)
        return false;
    assignment = memory_new(1, sizeof(*assignment));
    assignment->id = given.id;
    assistant->assignments =
        memory_grow(assistant->assignments, assistant->count, sizeof(struct assignment *));
    assistant->assignments[assistant->count] = assignment;
    r = workload_variant_decode(&variant, given.variant, &arena, &assistant->fault)
            ?: read_assignment(&assistant->workload, &variant, assignment, &assistant->fault);
    arena_free(&arena);
    candidate->id = assistant->count++;
    if (r == 0)
        candidate->build_key = key_add_number(row_set_key(&assignment->rows),
                                              call_kind_key(&assignment->calls->call.kind));
    return r == 0;
}

static void write_request(void *context, size_t id, enum pipeline_step step, void *out)
{
    const struct assignment *assignment = ((const struct assistant *)context)->assignments[id];
    struct call_request *request = out;

    timer_begin_trial_request(step, request);
    request->sets[0] = assignment->rows;
    request->call_count = assignment->call_count;
    memcpy(request->calls, assignment->calls, sizeof(request->calls));
}

static double patience(void *context, size_t id, double build_seconds)
{
    const struct assistant *assistant = context;
    double ms = 0;

    for (size_t i = 0; i < assistant->assignments[id]->call_count; i++)
        ms += assistant->assignments[id]->calls[i].own_ms;
    return timer_patience(&assistant->workload, ms) + build_seconds;
}

static void conclude(void *context, size_t id, const struct child_outcome *outcome,
                     const struct pipeline_cost *cost)
{
    struct assistant *assistant = context;
    struct assignment *assignment = assistant->assignments[id];
    struct team_outcome told = child_outcome_for_lead(outcome, assignment->id);
    double gains[CALL_TASK_MAX_CALLS];

    told.build_seconds = cost->build_seconds;
    told.run_seconds = cost->run_seconds;
    told.figures.items = gains;
    for (size_t i = 0; outcome->verdict == VERDICT_PASSED && i < assignment->call_count; i++)
        gains[told.figures.count++] =
            assignment->calls[i].own_ms / ((const struct call_reply *)outcome)->ms[i];
    member_report(&told);
    free(assignment);
    assistant->assignments[id] = NULL;
}

static int assist(struct assistant *assistant, const char *version, struct fault *fault)
{
    static const struct pipeline_source source = { next, write_request, patience, conclude, NULL };
    struct workload *workload = &assistant->workload;

    if (workload_open(workload, fault) < 0)
        return -1;
    if (strcmp(workload->version, version) != 0)
        return fault_set(fault, FAULT_INVALID, "it has %s %s, not %s", workload->library->title,
                         workload->version, version);
    if (survey_run(workload, INFINITY, fault) < 0 ||
        timer_run_pipeline(workload, &source, assistant, INFINITY, fault) < 0)
        return -1;
    *fault = assistant->fault;
    return fault->message[0] ? -1 : 0;
}

int tune_calls_assist(const struct team_order *team, struct fault *fault)
{
    struct workload_assist_order order = { 0 };
    struct assistant assistant = { .workload = { .order = &order.search,
                                                 .began = clock_seconds() } };
    int r = workload_assist_order_decode(&order, team->work, &assistant.workload.arena, fault);

    order.search.device = team->device;
    if (r == 0)
        r = assist(&assistant, order.version, fault);
    workload_close(&assistant.workload);
    for (size_t i = 0; i < assistant.count; i++)
        free(assistant.assignments[i]);
    free(assistant.assignments);
    return r;
}
