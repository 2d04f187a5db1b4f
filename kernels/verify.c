#include "kernels/verify.h"

#include <stdio.h>
#include <string.h>

#include "kernels/backend/salt.h"
#include "kernels/base/device_lock.h"
#include "kernels/base/event.h"
#include "kernels/base/headroom.h"
#include "kernels/run/bench.h"
#include "kernels/run/job_setup.h"
#include "kernels/run/library.h"
#include "kernels/run/routines.h"
#include "kernels/run/warnings.h"
#include "kernels/trial/controls.h"

struct phases {
    const char *only; /* for a control, the one that it is to run; otherwise NULL */
    size_t entered;
};

/* False if the phase is to be left out. */
static bool enter(struct phases *phases, const char *name)
{
    if (phases->only && strcmp(phases->only, name) != 0)
        return false;
    event_say(WORKER_EVENT_PROGRESS, "%s", name);
    phases->entered++;
    return true;
}

static int adopt_scope(struct device_job *job, const struct verify_order *order,
                       struct fault *fault)
{
    if (order->routines.count > DEVICE_JOB_MAX_ROUTINES)
        return fault_set(fault, FAULT_BAD_REQUEST, "a check takes at most %d routines",
                         DEVICE_JOB_MAX_ROUTINES);
    for (size_t i = 0; i < order->routines.count; i++)
        job->routines[job->routine_count++] = order->routines.items[i];
    job->with = order->with;
    if (job->library && order->failed_call.call.kind.routine)
        job->failed_call = &order->failed_call;
    job->shares_device = order->shares_device;
    job->unguarded_tests = (size_t)order->unguarded_tests;
    return 0;
}

/* The daemon has applied the constraints. What fails here is the shape that the worker chose. */
static int choose_variant(struct device_job *job, const struct values *params,
                          struct variant *variant, struct failure *failure)
{
    struct variant unrounded;
    struct values shape;

    if (variant_bind(&unrounded, job, params, LIBRARY_NEWEST, &failure->fault) < 0 ||
        variant_reshape(variant, &unrounded, NULL, &failure->fault) < 0) {
        failure->verdict = VERDICT_UNSUPPORTED;
        return failure_wrap(failure, "at the shape chosen for timing");
    }
    variant_shape(variant, &shape);
    device_job_set_shape(job, &shape);
    return 0;
}

static int time_in_turn(struct bench *bench, const struct variant *variant, double *ms,
                        struct failure *failure)
{
    int r;

    if (bench->job->shares_device && device_lock(&failure->fault) < 0)
        return -1;
    r = bench_time(bench, variant, INFINITY, ms, failure);
    if (bench->job->shares_device)
        device_unlock();
    return r;
}

static int check_routines(struct bench *bench, const struct variant *variant, struct phases *phases,
                          struct verify_result *result, struct failure *failure)
{
    static const struct routine *routines[DEVICE_JOB_MAX_ROUTINES];
    const size_t count = routines_choose(variant, routines);

    result->routines.items = routines;
    for (size_t i = 0; i < count; i++) {
        char phase[WORKER_PHASE_BYTES];

        snprintf(phase, sizeof(phase), "checking %s", routines[i]->name);
        if (!enter(phases, phase))
            continue;
        result->routines.count++;
        if (routines_check(variant, routines[i], &bench->accuracy, failure) < 0)
            return -1;
    }
    return 0;
}

/* Repeats a search's two checks. Anyone may read a verdict, so it must not name the call. */
static int check_failed_call(struct bench *bench, const struct variant *variant,
                             struct failure *failure)
{
    const struct device_job *job = bench->job;
    const struct call_runner *calls = job->library->calls;
    const struct routine_call *call = &job->failed_call->call;
    struct row_set rows = { 1, { { .kernel = job->description->kernel } } };

    variant_params(variant, &rows.rows->params);
    for (size_t i = 0; i < job->failed_call->with.count && rows.count < ROUTINE_MAX_KERNELS; i++)
        rows.rows[rows.count++] = job->failed_call->with.rows[i];
    if (calls->check_routine(call->kind.routine, job->precision, &rows, &bench->accuracy, failure) <
        0)
        return -1;
    if (calls->check(call, &rows, &bench->accuracy, failure) == 0)
        return 0;
    if (failure->verdict != VERDICT_ERROR)
        fault_describe(&failure->fault, FAULT_INVALID, "it fails in the call that a search made");
    return -1;
}

static int examine(struct bench *bench, const struct variant *variant, struct phases *phases,
                   struct verify_result *result, struct failure *failure)
{
    const struct device_job *job = bench->job;
    double ms;

    bench->talks_to_daemon = true;
    event_say(WORKER_EVENT_PROGRESS, "building");
    if (bench_build(bench, variant, failure) < 0)
        return -1;
    if (enter(phases, "checking") &&
        bench_check_tests(bench, variant, job->unguarded_tests ?: SIZE_MAX, failure) < 0)
        return -1;
    if (job->unguarded_tests)
        return 0;
    if (check_routines(bench, variant, phases, result, failure) < 0)
        return -1;
    if (job->failed_call && enter(phases, "checking a call that failed") &&
        check_failed_call(bench, variant, failure) < 0)
        return -1;
    if (!enter(phases, "timing"))
        return 0;
    if (bench_check_timed_in_full(bench, variant, failure) < 0 ||
        time_in_turn(bench, variant, &ms, failure) < 0)
        return -1;
    result->ms = ms * variant_relative_work(variant);
    result->rate = device_job_work(job) / ms;
    result->unit = device_job_unit(job);
    return 0;
}

static int find_own_row(struct bench *bench, const struct device_job *job, struct values *row,
                        struct failure *failure)
{
    if (!job->library)
        return fault_set(&failure->fault, FAULT_NO_MATCH,
                         "no row of %s answers for this device; give the parameters to check, or "
                         "import or tune some",
                         job->description->kernel);
    return bench_open(bench, job, failure) ?: job->library->own_row(job, row, failure);
}

static int start(struct bench *bench, struct device_job *job, const struct values *params,
                 struct variant *variant, struct verify_result *result, struct failure *failure)
{
    int r;

    if (params->count == 0) {
        if (find_own_row(bench, job, &result->own_row, failure) < 0)
            return -1;
        params = &result->own_row;
    }
    r = choose_variant(job, params, variant, failure);
    result->setting = device_job_setting(job);
    event_send(WORKER_EVENT_STARTED, kernel_setting_encode(&result->setting));
    return r < 0 || bench->job ? r : bench_open(bench, job, failure);
}

static int run_job(struct device_job *job, const struct verify_order *order, struct arena *arena,
                   struct verify_result *result, struct failure *failure)
{
    struct bench bench = { 0 };
    struct variant variant;
    const int r = start(&bench, job, &order->params, &variant, result, failure)
                      ?: examine(&bench, &variant, &(struct phases){ 0 }, result, failure);

    if (r == 0 || failure->verdict == VERDICT_WRONG)
        result->accuracy = (struct verify_accuracy){
            .error = bench.accuracy.error,
            .tolerance = bench.accuracy.tolerance,
            .shapes = (int64_t)bench.accuracy.problems,
        };
    if (r == 0) {
        warnings_note_check(&result->warnings, job, bench_find_vacuous(&bench), arena);
        if (bench.accuracy.is_partial)
            warnings_note_partial(&result->warnings, arena);
        warnings_note_speed(&result->warnings, job, "the kernel",
                            result->ms / variant_relative_work(&variant), arena);
    }
    /* A kernel that wrote out of bounds on a CPU may have spoilt the heap. */
    if (bench.job && !failure->damaged)
        bench_close(&bench);
    return r;
}

static int choose_control(struct bench *bench, const struct verify_order *order,
                          struct values *params, struct failure *failure)
{
    const struct device_job *job = bench->job;
    struct controls controls = { .job = job, .suspect = order->params };
    struct values own_row;

    if (job->library && job->library->own_row(job, &own_row, failure) == 0) {
        if (order->params.count == 0)
            controls.suspect = own_row;
        controls_offer(&controls, &own_row);
    }
    controls_complete(&controls);
    failure->verdict = VERDICT_ERROR;
    if (order->control > (int64_t)controls.count)
        return fault_set(&failure->fault, FAULT_NOT_FOUND, "there are no more controls");
    *params = controls.items[order->control - 1];
    return 0;
}

/* A control builds, and then runs only the phase in which the parameters failed. */
static int run_control(struct device_job *job, const struct verify_order *order,
                       struct verify_result *result, struct failure *failure)
{
    struct phases phases = { .only = order->failed_phase ?: "" };
    const bool needs_phase = *phases.only && strcmp(phases.only, "building") != 0;
    struct variant variant;
    struct values params;
    struct bench bench;
    int r;

    salt_builds();
    if (headroom_check(&failure->fault) < 0 || bench_open(&bench, job, failure) < 0)
        return -1;
    r = choose_control(&bench, order, &params, failure)
            ?: choose_variant(job, &params, &variant, failure)
            ?: examine(&bench, &variant, &phases, result, failure);
    if (r == 0 && needs_phase && phases.entered == 0)
        r = failure_set(failure, VERDICT_UNSUPPORTED, "the control does not run that routine");
    return r;
}

/* On a node that is short of disk or memory, neither a failure nor a control's pass counts. */
static void weigh_headroom(const struct verify_order *order, struct verify_result *result,
                           struct failure *failure)
{
    const bool has_failed = result->setting.runner && result->verdict != VERDICT_PASSED &&
                            result->verdict != VERDICT_WRONG && result->verdict != VERDICT_ERROR;

    if ((has_failed || order->control) && headroom_check(&failure->fault) < 0)
        result->verdict = VERDICT_ERROR;
}

void verify(json_t *encoded_order)
{
    struct verify_result result = { .verdict = VERDICT_PASSED };
    struct failure failure = { 0 };
    struct device_job job = { 0 };
    struct arena arena = { 0 };
    struct verify_order order = { 0 };

    if (verify_order_decode(&order, encoded_order, &arena, &failure.fault) < 0 ||
        job_setup(&job, &order.kernel, &failure) < 0 ||
        adopt_scope(&job, &order, &failure.fault) < 0 ||
        (order.control ? run_control(&job, &order, &result, &failure)
                       : run_job(&job, &order, &arena, &result, &failure)) < 0) {
        result.verdict = failure.verdict;
        result.detail = failure.fault.message;
        result.log = json_string_value(failure.log);
    }
    weigh_headroom(&order, &result, &failure);
    if (result.verdict == VERDICT_ERROR)
        event_send_fault(&failure.fault);
    else
        event_send(WORKER_EVENT_RESULT, verify_result_encode(&result));
    json_decref(failure.log);
    device_job_free(&job);
    arena_free(&arena);
}
