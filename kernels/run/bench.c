#include "kernels/run/bench.h"

#include <stdlib.h>

#include "kernels/event.h"
#include "tables/base/document.h"

enum {
    FEWEST_RUNS = 3,
    MOST_RUNS = 15,
    ENOUGH_MS = 60,
    /* NVIDIA's OpenCL reports the first-level cache as the device's. */
    LEAST_CACHE_BYTES = 64 * 1024 * 1024,
};

int rig_open(struct rig *rig, const struct job *job, struct failure *failure)
{
    *rig = (struct rig){
        .job = job,
        .backend = job->backend == BACKEND_CUDA ? &backend_cuda : &backend_opencl,
        .runner = job->use_library ? &runner_clblast : &runner_source,
    };
    return rig->backend->open(job->device, failure);
}

void rig_close(struct rig *rig)
{
    problem_free(rig->timed);
    rig->backend->release(&rig->sweep[0]);
    rig->backend->release(&rig->sweep[1]);
}

int rig_build(struct rig *rig, const struct variant *variant, struct failure *failure)
{
    return rig->runner->build(rig->backend, variant, failure);
}

static int run_reference(struct problem *problem, struct failure *failure)
{
    const struct job *job = problem->variant.job;
    struct variant trusted;
    double ms;

    if (variant_trusted(&trusted, &problem->variant, &failure->fault) < 0)
        return -1;
    if (!variant_fits(&trusted))
        return failure_set(failure, OUTCOME_UNSUPPORTED,
                           "its parameters do not fit \"multiple_of\" at this shape");
    if (problem_reset(problem, &trusted, failure) < 0 ||
        runner_source_launch(problem, &trusted, &job->recipe->reference_launch, &ms, failure) < 0)
        return -1;
    return reference_capture(problem, failure);
}

/* So that the daemon does not blame the parameters if the process dies in the reference. */
static void announce_reference(const struct rig *rig, bool is_running)
{
    if (rig->talks_to_daemon)
        event_send("reference", json_pack("{sb}", "running", is_running));
}

static int pose(struct rig *rig, struct problem **out, const struct variant *variant, bool thorough,
                struct failure *failure)
{
    struct problem *problem;
    int r;

    if (problem_create(&problem, rig->backend, variant, thorough, failure) < 0)
        return -1;
    announce_reference(rig, true);
    r = rig->job->recipe->reference_function ? reference_compute(problem, failure)
                                             : run_reference(problem, failure);
    announce_reference(rig, false);
    if (r == 0) {
        *out = problem;
        return 0;
    }
    problem_free(problem);
    if (failure->outcome != OUTCOME_ERROR)
        failure->outcome = OUTCOME_UNSUPPORTED; /* the parameters are not to blame */
    return failure_wrap(failure, "the reference failed");
}

/* Makes `*problem` unless it exists. */
static int check(struct rig *rig, struct problem **problem, const struct variant *variant,
                 bool thorough, struct failure *failure)
{
    struct values shape;
    char *place;
    double ms;

    if (rig_build(rig, variant, failure) < 0)
        return -1;
    if ((*problem || pose(rig, problem, variant, thorough, failure) == 0) &&
        problem_reset(*problem, variant, failure) == 0 &&
        rig->runner->run(*problem, variant, &ms, failure) == 0 &&
        reference_compare(*problem, &rig->accuracy, failure) == 0) {
        rig->shapes_checked++;
        return 0;
    }
    variant_shape(variant, &shape);
    place = values_format(&shape);
    if (shape.count > 0)
        fault_add_context(&failure->fault, "at %s", place);
    free(place);
    return -1;
}

int rig_check_tests(struct rig *rig, const struct variant *variant, size_t count,
                    struct failure *failure)
{
    const struct recipe *recipe = rig->job->recipe;
    const size_t checked_before = rig->shapes_checked;
    int r = 0;

    for (size_t i = 0; i < count && i < recipe->test_count && r == 0; i++) {
        struct problem *problem = NULL;
        struct variant test;

        if (variant_reshape(&test, variant, &recipe->tests[i], &failure->fault) == 0)
            r = check(rig, &problem, &test, true, failure);
        else if (failure->fault.code != FAULT_INVALID)
            r = failure_wrap(failure, "test %zu", i + 1);
        problem_free(problem);
    }
    if (r == 0 && rig->shapes_checked == checked_before) {
        failure->outcome = OUTCOME_UNSUPPORTED;
        return failure_wrap(failure, "no test shape suits these parameters; the last one");
    }
    return r;
}

int rig_check_timed(struct rig *rig, const struct variant *variant, struct failure *failure)
{
    return check(rig, &rig->timed, variant, false, failure);
}

/* Data far larger than the cache needs no sweep, and would pay for writing back what the sweep
 * left there. A CPU is timed warm: its shapes are small so that jobs stay short. */
static int sweep_cache(struct rig *rig, struct failure *failure)
{
    const size_t reported = (size_t)document_integer(rig->job->device, "cache_bytes");
    const size_t cache = reported > LEAST_CACHE_BYTES ? reported : LEAST_CACHE_BYTES;

    if (rig->job->on_cpu || job_bytes(rig->job) >= 8 * (double)cache)
        return 0;
    for (size_t i = 0; i < COUNT_OF(rig->sweep); i++) {
        if (rig->sweep[i].bytes)
            continue;
        rig->sweep[i].bytes = cache;
        if (rig->backend->allocate(&rig->sweep[i], failure) < 0)
            return -1;
    }
    return rig->backend->copy(&rig->sweep[0], &rig->sweep[1], failure);
}

int rig_run(struct rig *rig, const struct variant *variant, double *ms, struct failure *failure)
{
    if (problem_adapt(rig->timed, variant, failure) < 0 || sweep_cache(rig, failure) < 0)
        return -1;
    return rig->runner->run(rig->timed, variant, ms, failure);
}

int rig_time(struct rig *rig, const struct variant *variant, double rival_ms, double *ms,
             struct failure *failure)
{
    double times[MOST_RUNS], total = 0, fastest = INFINITY;
    size_t count = 0;

    while (count < FEWEST_RUNS || (count < MOST_RUNS && total < ENOUGH_MS)) {
        if (rig_run(rig, variant, &times[count], failure) < 0)
            return -1;
        total += times[count];
        fastest = fmin(fastest, times[count++]);
        if (fastest > rival_ms * (count < FEWEST_RUNS ? 2 : 1.1))
            break;
    }
    *ms = median(times, count);
    return 0;
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median(double *values, size_t count)
{
    qsort(values, count, sizeof(*values), compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}
