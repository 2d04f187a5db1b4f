#include "kernels/verify.h"

#include "kernels/event.h"
#include "kernels/run/bench.h"

/* The daemon has applied the constraints. What fails here is the shape that the worker chose. */
static int choose_variant(struct device_job *job, struct variant *variant, struct failure *failure)
{
    struct variant unrounded;
    struct values params;

    if (values_from_json(&params, json_object_get(job->request, "params"), &failure->fault) < 0)
        return -1;
    if (variant_bind(&unrounded, job, &params, LIBRARY_NEWEST, &failure->fault) < 0 ||
        variant_reshape(variant, &unrounded, NULL, &failure->fault) < 0) {
        failure->verdict = VERDICT_UNSUPPORTED;
        return failure_wrap(failure, "at the shape chosen for timing");
    }
    variant_shape(variant, &job->shape);
    return 0;
}

static int examine(struct bench *bench, const struct variant *variant, json_t *result,
                   struct failure *failure)
{
    const struct device_job *job = bench->job;
    double ms;

    bench->talks_to_daemon = true;
    event_say("progress", "building");
    if (bench_build(bench, variant, failure) < 0)
        return -1;
    event_say("progress", "checking");
    if (job->unguarded_tests)
        return bench_check_tests(bench, variant, job->unguarded_tests, failure);
    if (bench_check_tests(bench, variant, SIZE_MAX, failure) < 0)
        return -1;
    event_say("progress", "timing");
    if (bench_check_timed(bench, variant, failure) < 0 ||
        bench_time(bench, variant, INFINITY, &ms, failure) < 0)
        return -1;
    return json_object_update_new(result, json_pack("{sf sf ss}", "ms", ms, "rate",
                                                    device_job_work(job) / ms, "unit",
                                                    device_job_unit(job)));
}

static int run_job(const struct device_job *job, const struct variant *variant, json_t *result,
                   struct failure *failure)
{
    struct bench bench;
    const int r = bench_open(&bench, job, failure) ?: examine(&bench, variant, result, failure);

    if (r == 0 || failure->verdict == VERDICT_WRONG)
        json_object_update_new(result, json_pack("{sf sf sI}", "error", bench.accuracy.error,
                                                 "tolerance", bench.accuracy.tolerance, "shapes",
                                                 (json_int_t)bench.shapes_checked + (r < 0)));
    /* A kernel that wrote out of bounds on a CPU may have spoilt the heap. */
    if (!failure->damaged)
        bench_close(&bench);
    return r;
}

void verify(struct device_job *job)
{
    struct failure failure = { 0 };
    struct variant variant;
    int r = choose_variant(job, &variant, &failure);
    json_auto_t *result = device_job_to_json(job);

    event_send("started", json_incref(result));
    if (r == 0)
        r = run_job(job, &variant, result, &failure);
    if (r < 0 && failure.verdict == VERDICT_ERROR) {
        event_send_fault(&failure.fault);
        return;
    }
    json_object_update_new(result, r < 0 ? failure_to_json(&failure)
                                         : json_pack("{ss}", "verdict", "passed"));
    event_send("result", json_incref(result));
}
