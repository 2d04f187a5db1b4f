#include "kernels/verify.h"

#include "kernels/device_lock.h"
#include "kernels/event.h"
#include "kernels/run/bench.h"

static int adopt_scope(struct device_job *job, const struct verify_order *order,
                       struct fault *fault)
{
    if (order->routines.count > DEVICE_JOB_MAX_ROUTINES)
        return fault_set(fault, FAULT_BAD_REQUEST, "a check takes at most %d routines",
                         DEVICE_JOB_MAX_ROUTINES);
    for (size_t i = 0; i < order->routines.count; i++)
        job->routines[job->routine_count++] = order->routines.items[i];
    job->with = order->with;
    job->shares_device = order->shares_device;
    job->unguarded_tests = (size_t)order->unguarded_tests;
    return 0;
}

/* The daemon has applied the constraints. What fails here is the shape that the worker chose. */
static int choose_variant(struct device_job *job, const struct values *params,
                          struct variant *variant, struct failure *failure)
{
    struct variant unrounded;

    if (variant_bind(&unrounded, job, params, LIBRARY_NEWEST, &failure->fault) < 0 ||
        variant_reshape(variant, &unrounded, NULL, &failure->fault) < 0) {
        failure->verdict = VERDICT_UNSUPPORTED;
        return failure_wrap(failure, "at the shape chosen for timing");
    }
    variant_shape(variant, &job->shape);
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

static int examine(struct bench *bench, const struct variant *variant, struct verify_result *result,
                   struct failure *failure)
{
    const struct device_job *job = bench->job;
    double ms;

    bench->talks_to_daemon = true;
    event_say(WORKER_EVENT_PROGRESS, "building");
    if (bench_build(bench, variant, failure) < 0)
        return -1;
    event_say(WORKER_EVENT_PROGRESS, "checking");
    if (job->unguarded_tests)
        return bench_check_tests(bench, variant, job->unguarded_tests, failure);
    if (bench_check_tests(bench, variant, SIZE_MAX, failure) < 0)
        return -1;
    event_say(WORKER_EVENT_PROGRESS, "timing");
    if (bench_check_timed(bench, variant, failure) < 0 ||
        time_in_turn(bench, variant, &ms, failure) < 0)
        return -1;
    result->ms = ms;
    result->rate = device_job_work(job) / ms;
    result->unit = device_job_unit(job);
    return 0;
}

static int run_job(const struct device_job *job, const struct variant *variant,
                   struct verify_result *result, struct failure *failure)
{
    struct bench bench;
    const int r = bench_open(&bench, job, failure) ?: examine(&bench, variant, result, failure);

    if (r == 0 || failure->verdict == VERDICT_WRONG)
        result->accuracy = (struct verify_accuracy){
            .error = bench.accuracy.error,
            .tolerance = bench.accuracy.tolerance,
            .shapes = (int64_t)bench.shapes_checked + (r < 0),
        };
    /* A kernel that wrote out of bounds on a CPU may have spoilt the heap. */
    if (!failure->damaged)
        bench_close(&bench);
    return r;
}

static int carry_out(struct device_job *job, const struct verify_order *order,
                     struct verify_result *result, struct failure *failure)
{
    struct variant variant;
    int r;

    if (device_job_init(job, &order->kernel, failure) < 0 ||
        adopt_scope(job, order, &failure->fault) < 0)
        return -1;
    r = choose_variant(job, &order->params, &variant, failure);
    result->setting = device_job_setting(job);
    event_send(WORKER_EVENT_STARTED, kernel_setting_encode(&result->setting));
    return r < 0 ? -1 : run_job(job, &variant, result, failure);
}

void verify(json_t *encoded_order)
{
    struct verify_result result = { .verdict = VERDICT_PASSED };
    struct failure failure = { 0 };
    struct device_job job = { 0 };
    struct arena arena = { 0 };
    struct verify_order order;

    if (verify_order_decode(&order, encoded_order, &arena, &failure.fault) < 0 ||
        carry_out(&job, &order, &result, &failure) < 0) {
        result.verdict = failure.verdict;
        result.detail = failure.fault.message;
        result.log = json_string_value(failure.log);
    }
    if (result.verdict == VERDICT_ERROR)
        event_send_fault(&failure.fault);
    else
        event_send(WORKER_EVENT_RESULT, verify_result_encode(&result));
    json_decref(failure.log);
    device_job_free(&job);
    arena_free(&arena);
}
