#include "kernels/run/expected.h"

#include "kernels/run/capture.h"
#include "kernels/run/data_file.h"
#include "kernels/run/reference.h"
#include "kernels/run/runner.h"

static int bind_trusted(struct variant *trusted, const struct problem *problem,
                        struct failure *failure)
{
    if (variant_trusted(trusted, &problem->variant, &failure->fault) < 0)
        return -1;
    if (!variant_fits(trusted))
        return failure_set(failure, VERDICT_UNSUPPORTED,
                           "its parameters do not fit \"multiple_of\" at this shape");
    return 0;
}

static int run_trusted(struct problem *problem, const struct run_spec_launch *launch,
                       struct failure *failure)
{
    struct variant trusted;
    double ms;

    if (bind_trusted(&trusted, problem, failure) < 0 ||
        problem_reset(problem, &trusted, failure) < 0)
        return -1;
    return launch->count ? runner_source_launch(problem, &trusted, launch, &ms, failure) : 0;
}

static int make_inputs(struct problem *problem, size_t draw, struct failure *failure)
{
    const struct run_spec_launch *setup = &problem->variant.job->spec->setup;

    if (problem_fill(problem, draw, failure) < 0)
        return -1;
    if (setup->count && run_trusted(problem, setup, failure) < 0)
        return failure_wrap(failure, "its setup");
    for (size_t i = 0; i < problem->buffer_count; i++)
        if (run_spec_buffer_is_input(problem->buffers[i].spec) && run_spec_launch_takes(setup, i) &&
            device_buffer_keep_as_input(&problem->buffers[i], failure) < 0)
            return -1;
    return 0;
}

/* As if a reference kernel had written it. */
static int write_expected(const struct device_buffer *buffer, struct failure *failure)
{
    const struct memory *memory = &buffer->memory;
    AUTO_FREE void *elements = NULL;

    if (data_file_read(buffer->spec->expected, buffer, &elements, &failure->fault) < 0)
        return -1;
    return buffer->backend->write(memory, memory->guard, elements, memory->bytes, failure);
}

static int run_reference(struct problem *problem, size_t draws, struct failure *failure)
{
    const struct run_spec *spec = problem->variant.job->spec;

    if (spec->trusted.count > 0 && spec->reference_launch.count == 0)
        return failure_set(failure, VERDICT_UNSUPPORTED,
                           "trusted parameters need a \"source\" and a \"launch\"");
    if (run_trusted(problem, &spec->reference_launch, failure) < 0)
        return -1;
    for (size_t i = 0; i < problem->buffer_count; i++)
        if (problem->buffers[i].spec->expected && write_expected(&problem->buffers[i], failure) < 0)
            return -1;
    return capture_outputs(problem, draws, failure);
}

/* A setup's results and a file are the same in each draw. */
static size_t count_draws(const struct problem *problem)
{
    for (size_t i = 0; i < problem->buffer_count; i++)
        if (problem->buffers[i].spec->file)
            return 1;
    return problem->variant.job->spec->setup.count ? 1 : capture_count_draws(problem);
}

int expected_find(struct problem *problem, struct failure *failure)
{
    const size_t draws = count_draws(problem);

    if (problem->variant.job->spec->reference_function)
        return make_inputs(problem, 0, failure) ?: reference_compute(problem, failure);
    for (size_t draw = draws; draw-- > 0;)
        if (make_inputs(problem, draw, failure) < 0 || run_reference(problem, draws, failure) < 0)
            return -1;
    return 0;
}

int expected_find_again(struct problem *problem, const struct variant *variant,
                        struct failure *failure)
{
    problem->variant = *variant;
    for (size_t i = 0; i < problem->buffer_count; i++)
        problem->expected[i].typical_size = 0;
    if (count_draws(problem) > 1)
        return expected_find(problem, failure);
    return run_reference(problem, 1, failure);
}
