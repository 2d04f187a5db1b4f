#include "kernels/run/bench.h"

#include <string.h>

#include "kernels/base/event.h"
#include "kernels/run/compare.h"
#include "kernels/run/expected.h"
#include "kernels/run/library.h"
#include "kernels/run/routines.h"
#include "tables/base/median.h"

enum {
    FEWEST_RUNS = 3,
    MOST_RUNS = 15,
    ENOUGH_MS = 60,
    MANY_OUTPUTS = 1 << 23,
    /* NVIDIA's OpenCL reports the first-level cache as the device's. */
    LEAST_CACHE_BYTES = 64 * 1024 * 1024,
};

int bench_open(struct bench *bench, const struct device_job *job, struct failure *failure)
{
    *bench = (struct bench){
        .job = job,
        .backend = backend_of(job->backend),
        .runner = job->library ? job->library->runner : &runner_source,
    };
    return bench->backend->open(&job->order->device, failure);
}

void bench_close(struct bench *bench)
{
    problem_free(bench->timed);
    bench->backend->release(&bench->sweep[0]);
    bench->backend->release(&bench->sweep[1]);
}

int bench_build(struct bench *bench, const struct variant *variant, struct failure *failure)
{
    return bench->runner->build(bench->backend, variant, failure);
}

/* So that the daemon does not blame the parameters if the process dies in the reference. */
static void announce_reference(const struct bench *bench, bool is_running)
{
    if (bench->talks_to_daemon)
        event_send(WORKER_EVENT_REFERENCE,
                   worker_reference_encode(&(struct worker_reference){ is_running }));
}

static bool shows_work(const struct problem *problem)
{
    for (size_t i = 0; i < problem->buffer_count; i++)
        if (device_buffer_is_output(&problem->buffers[i]) && !problem->expected[i].vacuity)
            return true;
    return false;
}

/* Leaves `*problem` fit for the variant, or else NULL. */
static int pose(struct bench *bench, struct problem **problem, const struct variant *variant,
                bool thorough, struct failure *failure)
{
    const bool is_new = !*problem;
    int r;

    if (!is_new && (*problem)->is_thorough && !thorough)
        problem_choose_sample(*problem);
    else if (!is_new && variant_has_same_result(&(*problem)->variant, variant))
        return 0;
    if (is_new && problem_create(problem, bench->backend, variant, thorough, failure) < 0)
        return -1;
    announce_reference(bench, true);
    r = is_new ? expected_find(*problem, failure) : expected_find_again(*problem, variant, failure);
    announce_reference(bench, false);
    if (r == 0) {
        compare_mark_slight_changes(*problem);
        bench->has_seen_work |= shows_work(*problem);
        return 0;
    }
    problem_free(*problem);
    *problem = NULL;
    if (failure->verdict != VERDICT_ERROR)
        failure->verdict = VERDICT_UNSUPPORTED; /* the parameters are not to blame */
    return failure_wrap(failure, "the reference failed");
}

static int name_shape(const struct variant *variant, struct failure *failure)
{
    struct values shape;
    AUTO_FREE char *place = NULL;

    variant_shape(variant, &shape);
    place = values_format(&shape);
    if (shape.count > 0)
        fault_add_context(&failure->fault, "at %s", place);
    return -1;
}

/* Makes `*problem` unless it exists. */
static int check(struct bench *bench, struct problem **problem, const struct variant *variant,
                 bool thorough, struct failure *failure)
{
    double ms;

    if (bench_build(bench, variant, failure) < 0)
        return -1;
    if (pose(bench, problem, variant, thorough, failure) == 0 &&
        problem_reset(*problem, variant, failure) == 0 &&
        bench->runner->run(*problem, variant, &ms, failure) == 0 &&
        compare_outputs(*problem, &bench->accuracy, failure) == 0)
        return 0;
    return name_shape(variant, failure);
}

/* After a check of the variant, for the outputs that were too large to compare in full. */
static int check_rest(struct bench *bench, const struct problem *problem,
                      const struct variant *variant, struct failure *failure)
{
    if (compare_with_function(problem, &bench->accuracy, failure) < 0)
        return name_shape(variant, failure);
    return 0;
}

int bench_check_tests(struct bench *bench, const struct variant *variant, size_t count,
                      struct failure *failure)
{
    const struct run_spec *spec = bench->job->spec;
    const size_t checked_before = bench->accuracy.problems;
    int r = 0;

    for (size_t i = 0; i < count && i < spec->test_count && r == 0; i++) {
        struct problem *problem = NULL;
        struct variant test;

        if (variant_reshape(&test, variant, &spec->tests[i], &failure->fault) == 0)
            r = check(bench, &problem, &test, true, failure)
                    ?: check_rest(bench, problem, &test, failure);
        else if (failure->fault.code != FAULT_INVALID)
            r = failure_wrap(failure, "test %zu", i + 1);
        problem_free(problem);
    }
    if (r == 0 && spec->test_count > 0 && bench->accuracy.problems == checked_before) {
        failure->verdict = VERDICT_UNSUPPORTED;
        return failure_wrap(failure, "no test shape suits these parameters; the last one");
    }
    return r;
}

struct vacuous_output bench_find_vacuous(const struct bench *bench)
{
    for (size_t i = 0; bench->timed && i < bench->timed->buffer_count; i++)
        if (bench->timed->expected[i].vacuity)
            return (struct vacuous_output){ bench->job->spec->buffers[i].name,
                                            bench->timed->expected[i].vacuity };
    return (struct vacuous_output){ 0 };
}

/* A kernel that reads nothing may well be meant to write one value. */
static int require_work(struct bench *bench, const struct variant *variant, struct failure *failure)
{
    const struct vacuous_output output = bench_find_vacuous(bench);

    if (bench->has_seen_work || !run_spec_has_inputs(bench->job->spec))
        return 0;
    if (bench_check_tests(bench, variant, SIZE_MAX, failure) < 0)
        return -1;
    if (bench->has_seen_work)
        return 0;
    return failure_set(failure, VERDICT_UNSUPPORTED,
                       "the reference's output %s %s, and no test shape gives more, so a kernel "
                       "that computes nothing would pass; look for a scalar or a __constant__ that "
                       "is zero or tiny, or give the inputs a \"range\"",
                       output.name, output.vacuity);
}

int bench_check_timed(struct bench *bench, const struct variant *variant, struct failure *failure)
{
    if (bench->job->spec->is_plain_call)
        return routines_check_call(variant, &bench->accuracy, failure);
    return check(bench, &bench->timed, variant, false, failure)
               ?: require_work(bench, variant, failure);
}

static bool is_test_shape(const struct variant *variant)
{
    const struct device_job *job = variant->job;
    struct fault ignored;
    struct variant test;

    for (size_t i = 0; i < job->spec->test_count; i++)
        if (variant_reshape(&test, variant, &job->spec->tests[i], &ignored) == 0 &&
            memcmp(test.variables, variant->variables,
                   job->description->variable_count * sizeof(*test.variables)) == 0)
            return true;
    return false;
}

/* The CPU would be slow for a matrix product or a huge output, so a library's call is checked
 * instead, if the device has room for its operands too. */
static bool prefers_call(const struct bench *bench)
{
    const struct device_job *job = bench->job;

    return job->library &&
           (job->spec->work_is_flops || problem_count_outputs(bench->timed) > MANY_OUTPUTS) &&
           2 * device_job_bytes(job) <= (double)job->order->device.facts.memory_bytes;
}

static int check_timed_with_function(struct bench *bench, const struct variant *variant,
                                     struct failure *failure)
{
    if (bench_check_timed(bench, variant, failure) < 0)
        return -1;
    if (prefers_call(bench))
        return routines_check_call(variant, &bench->accuracy, failure);
    return check_rest(bench, bench->timed, variant, failure);
}

int bench_check_timed_in_full(struct bench *bench, const struct variant *variant,
                              struct failure *failure)
{
    if (bench->job->spec->is_plain_call || is_test_shape(variant))
        return bench_check_timed(bench, variant, failure);
    if (bench->job->spec->reference_function)
        return check_timed_with_function(bench, variant, failure);
    /* An earlier variant may have written to parts of the inputs that its check did not sample. */
    problem_free(bench->timed);
    bench->timed = NULL;
    return check(bench, &bench->timed, variant, true, failure)
               ?: require_work(bench, variant, failure);
}

/* Data far larger than the cache needs no sweep, and would pay for writing back what the sweep
 * left there. A CPU is timed warm: its shapes are small so that jobs stay short. */
static int sweep_cache(struct bench *bench, struct failure *failure)
{
    const size_t reported = (size_t)bench->job->order->device.facts.cache_bytes;
    const size_t cache = reported > LEAST_CACHE_BYTES ? reported : LEAST_CACHE_BYTES;

    if (bench->job->on_cpu || device_job_bytes(bench->job) >= 8 * (double)cache)
        return 0;
    for (size_t i = 0; i < COUNT_OF(bench->sweep); i++) {
        if (bench->sweep[i].bytes)
            continue;
        bench->sweep[i].bytes = cache;
        if (bench->backend->allocate(&bench->sweep[i], failure) < 0)
            return -1;
    }
    return bench->backend->copy(&bench->sweep[0], &bench->sweep[1], failure);
}

static int run_cold(struct bench *bench, const struct variant *variant, double *ms,
                    struct failure *failure)
{
    if (sweep_cache(bench, failure) < 0 ||
        bench->runner->run(bench->timed, variant, ms, failure) < 0)
        return -1;
    *ms /= variant_relative_work(variant);
    return 0;
}

int bench_run(struct bench *bench, const struct variant *variant, double *ms,
              struct failure *failure)
{
    return problem_reset(bench->timed, variant, failure) ?: run_cold(bench, variant, ms, failure);
}

/* Few kernels read an "out" buffer, so a trial saves the time of resetting those. */
static int run_quickly(struct bench *bench, const struct variant *variant, double *ms,
                       struct failure *failure)
{
    if (bench->job->spec->is_plain_call)
        return routines_time_call(variant, ms, failure);
    return problem_restore(bench->timed, variant, failure) ?: run_cold(bench, variant, ms, failure);
}

int bench_time(struct bench *bench, const struct variant *variant, double rival_ms, double *ms,
               struct failure *failure)
{
    double times[MOST_RUNS] = { 0 }, total = 0, fastest = INFINITY;
    size_t count = 0;

    while (count < FEWEST_RUNS || (count < MOST_RUNS && total < ENOUGH_MS)) {
        if (run_quickly(bench, variant, &times[count], failure) < 0)
            return -1;
        total += times[count];
        fastest = fmin(fastest, times[count++]);
        if (fastest > rival_ms * (count < FEWEST_RUNS ? 2 : 1.1))
            break;
    }
    *ms = median_of(times, count);
    return 0;
}
