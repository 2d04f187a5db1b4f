/* Runs the trials that the lead of a kernel's search hands out. */
#include <stdlib.h>

#include "kernels/backend/images.h"
#include "kernels/base/clock.h"
#include "kernels/run/job_setup.h"
#include "kernels/trial/team/member.h"
#include "kernels/tune/tune.h"
#include "kernels/tune/tuner.h"
#include "tables/base/median.h"

enum {
    YARDSTICK_RUNS = 3, /* an error here would be in all of this member's times */
};

struct assistant {
    struct tuner tuner;
    double scale;    /* a time here, multiplied by this, is one on the lead's device */
    double rival_ms; /* the best that is known, as a time here */

    struct assignment {
        int64_t id;
        struct point point;
    } * assignments;
    size_t count;
};

/* A point's names are the description's, which the child processes have too. */
static struct point point_of(const struct tuner *tuner, const struct values *params)
{
    struct point point = { 0 };

    for (size_t i = 0; i < tuner->space.count; i++)
        point.values[i] = values_get(params, tuner->space.axes[i].name, 0);
    return point;
}

static bool next(void *context, struct pipeline_candidate *candidate)
{
    struct assistant *assistant = context;
    struct team_candidate given;
    json_auto_t *kept = member_take(&given);
    struct assignment assignment;
    struct tune_variant asked;
    struct variant variant;
    struct fault ignored;

    if (!kept || tune_variant_decode(&asked, given.variant, NULL, &ignored) < 0)
        return false;
    assignment = (struct assignment){ given.id, point_of(&assistant->tuner, &asked.params) };
    if (!tuner_bind(&assistant->tuner, &assignment.point, LIBRARY_NEWEST, &variant))
        return false;
    assistant->rival_ms = fmin(assistant->rival_ms, asked.rival_ms / assistant->scale);
    assistant->assignments =
        memory_grow(assistant->assignments, assistant->count, sizeof(assignment));
    assistant->assignments[assistant->count] = assignment;
    *candidate = (struct pipeline_candidate){ assistant->count++, variant_build_key(&variant) };
    return true;
}

static void write_request(void *context, size_t id, enum pipeline_step step, void *request)
{
    const struct assistant *assistant = context;

    tuner_write_request(&assistant->tuner, &assistant->assignments[id].point, step,
                        assistant->rival_ms, request);
}

static double patience(void *context, size_t id, double build_seconds)
{
    (void)id;
    return tuner_patience(&((const struct assistant *)context)->tuner, build_seconds);
}

static void conclude(void *context, size_t id, const struct child_outcome *outcome,
                     const struct pipeline_cost *cost)
{
    struct assistant *assistant = context;
    struct team_outcome told = child_outcome_for_lead(outcome, assistant->assignments[id].id);
    double ms;

    told.run_seconds = cost->run_seconds;
    if (outcome->verdict == VERDICT_PASSED) {
        ms = ((const struct task_reply *)outcome)->ms[0] * assistant->scale;
        told.figures.items = &ms;
        told.figures.count = 1;
        assistant->tuner.slowest = fmax(assistant->tuner.slowest, cost->run_seconds);
    }
    member_report(&told);
}

static int confirm(void *context, size_t id, const struct child_outcome *outcome,
                   struct fault *fault)
{
    struct assistant *assistant = context;

    return confirm_failure(&assistant->tuner, TASK_TRIAL, &assistant->assignments[id].point,
                           outcome, fault);
}

/* The yardstick passed on the lead's device, so if it fails here, this one is not to be trusted. */
static int time_yardstick(struct assistant *assistant, const struct tune_assist_order *order,
                          struct fault *fault)
{
    struct tuner *tuner = &assistant->tuner;
    const struct point point = point_of(tuner, &order->yardstick);
    struct task_request request = { 0 };
    double times[YARDSTICK_RUNS];
    struct task_reply reply;

    tuner_write_request(tuner, &point, PIPELINE_TIME, INFINITY, &request);
    for (size_t i = 0; i < YARDSTICK_RUNS; i++) {
        const double began = clock_seconds();

        if (tuner_call(tuner, &request, tuner_patience(tuner, 0), &reply, fault) < 0)
            return -1;
        if (reply.outcome.verdict != VERDICT_PASSED) {
            child_outcome_to_fault(&reply.outcome, fault);
            return fault_wrap(fault, "a variant that works on the first device fails here");
        }
        times[i] = reply.ms[0];
        tuner->slowest = fmax(tuner->slowest, clock_seconds() - began);
    }
    assistant->rival_ms = median_of(times, YARDSTICK_RUNS);
    assistant->scale = order->yardstick_ms / assistant->rival_ms;
    search_report(tuner->search, &point, assistant->rival_ms);
    return 0;
}

static int assist(const struct device_job *job, const struct tune_assist_order *order,
                  struct fault *fault)
{
    static const struct pipeline_source source = { next, write_request, patience, conclude,
                                                   confirm };
    const struct kernel_setting setting = device_job_setting(job);
    struct assistant assistant = { 0 };
    struct tuner *tuner = &assistant.tuner;
    int r;

    if (!kernel_setting_equal(&setting, &order->setting))
        return fault_set(fault, FAULT_INVALID, "it would run version %s on %s, not %s on %s",
                         setting.version, setting.backend, order->setting.version,
                         order->setting.backend);
    tuner_start(tuner, job, &order->search, NULL);
    /* It proposes nothing, and only holds the yardstick as a control for failures. */
    tuner->search = search_new(&tuner->space, SEARCH_RANDOM, 0, NULL, NULL);
    r = time_yardstick(&assistant, order, fault)
            ?: tuner_run_pipeline(tuner, &source, &assistant, INFINITY, fault);
    tuner_stop(tuner);
    free(assistant.assignments);
    return r;
}

int tune_assist(const struct team_order *team, struct fault *fault)
{
    struct failure failure = { 0 };
    struct tune_assist_order order;
    struct device_job job = { 0 };
    struct arena arena = { 0 };
    int r = tune_assist_order_decode(&order, team->work, &arena, &failure.fault);

    order.search.kernel.device = team->device;
    images_share();
    if (r == 0)
        r = job_setup(&job, &order.search.kernel, &failure) ?: assist(&job, &order, &failure.fault);
    *fault = failure.fault;
    device_job_free(&job);
    arena_free(&arena);
    return r;
}
