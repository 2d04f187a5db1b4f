#include "kernels/run/programs.h"
#include "kernels/run/runner.h"

static int build(const struct backend *backend, const struct variant *variant,
                 struct failure *failure)
{
    return programs_build_all(backend, variant, &variant->job->spec->launch, failure);
}

static int bind_bytes(size_t *bytes, const struct expr *expr, const struct variant *variant,
                      struct fault *fault)
{
    int64_t value = 0;

    if (expr && variant_evaluate(variant, expr, 0, INT32_MAX, &value, fault) < 0)
        return -1;
    *bytes = (size_t)value;
    return 0;
}

static int bind_argument(struct argument *argument, const struct run_spec_argument *spec,
                         const struct variant *variant, struct fault *fault)
{
    const enum precision type = spec->scalar.type ?: variant->job->precision;
    number value;

    if (spec->buffer >= 0) {
        *argument = (struct argument){ .size = sizeof(uint64_t) };
        return 0;
    }
    if (spec->is_local) {
        *argument = (struct argument){ .is_local = true };
        if (bind_bytes(&argument->size, spec->scalar.expr, variant, fault) < 0)
            return -1;
        argument->size = argument->size ?: 1; /* OpenCL refuses 0 */
        return 0;
    }
    if (variant_scalar(variant, &spec->scalar, &value, fault) < 0)
        return -1;
    *argument = (struct argument){ .size = precision_bytes(type) };
    element_write(type, argument->value, 0, value);
    return 0;
}

static int bind_extent(size_t *extent, const struct expr *const *sizes,
                       const struct variant *variant, struct fault *fault)
{
    for (size_t i = 0; i < RUN_SPEC_DIMENSIONS; i++) {
        int64_t size = 1;

        if (sizes[i] && variant_evaluate(variant, sizes[i], 1, INT32_MAX, &size, fault) < 0)
            return -1;
        extent[i] = (size_t)size;
    }
    return 0;
}

static void bind_buffers(struct kernel_launch *bound, const struct run_spec_stage *stage,
                         const struct problem *problem)
{
    for (size_t i = 0; i < stage->argument_count; i++)
        if (stage->arguments[i].buffer >= 0)
            bound->arguments[i].memory = &problem->buffers[stage->arguments[i].buffer].memory;
    if (!programs_has_symbols(problem->variant.job->spec, stage))
        return;
    for (const struct device_buffer *buffer = problem->buffers;
         buffer < problem->buffers + problem->buffer_count; buffer++)
        if (buffer->spec->symbol)
            bound->symbols[bound->symbol_count++] =
                (struct device_symbol){ buffer->spec->symbol, &buffer->memory };
}

/* Some drivers abort if they are asked for too much. */
static int check_local(const struct kernel_launch *bound, const struct device_job *job,
                       struct failure *failure)
{
    size_t bytes = 0;

    for (size_t i = 0; i < bound->argument_count; i++)
        bytes += bound->arguments[i].is_local ? bound->arguments[i].size : 0;
    if (bytes > 0 && job->backend == BACKEND_CUDA)
        return failure_set(failure, VERDICT_UNSUPPORTED,
                           "CUDA has no \"local\" arguments; give the launch a \"shared\"");
    if (job->limits.local_bytes && bytes > (size_t)job->limits.local_bytes)
        return failure_set(failure, VERDICT_INVALID,
                           "needs %zu bytes of local memory; the device allows %zu", bytes,
                           (size_t)job->limits.local_bytes);
    return 0;
}

/* All but the buffers and the program. */
static int bind_stage(struct kernel_launch *bound, const struct run_spec_stage *stage,
                      const struct variant *variant, struct fault *fault)
{
    *bound =
        (struct kernel_launch){ .entry = stage->entry, .argument_count = stage->argument_count };
    for (size_t i = 0; i < stage->argument_count; i++)
        if (bind_argument(&bound->arguments[i], &stage->arguments[i], variant, fault) < 0)
            return -1;
    if (bind_bytes(&bound->shared_bytes, stage->shared, variant, fault) < 0 ||
        bind_extent(bound->grid, stage->grid, variant, fault) < 0)
        return -1;
    return bind_extent(bound->block, stage->block, variant, fault);
}

static int check_defines(const struct formulas *defines, const struct variant *variant,
                         struct fault *fault)
{
    int64_t value;

    for (size_t i = 0; i < defines->count; i++)
        if (variant_evaluate(variant, defines->items[i].expr, INT64_MIN, INT64_MAX, &value, fault) <
            0)
            return -1;
    return 0;
}

int runner_source_check(const struct variant *variant, struct fault *fault)
{
    const struct run_spec *spec = variant->job->spec;
    const struct run_spec_stage *stages = spec->launch.stages;
    struct kernel_launch bound;

    for (size_t i = 0; i < spec->launch.count; i++)
        if (check_defines(&stages[i].defines, variant, fault) < 0 ||
            bind_stage(&bound, &stages[i], variant, fault) < 0)
            return fault_wrap(fault, "%s", stages[i].entry);
    return check_defines(&spec->defines, variant, fault) ?: problem_check_scratch(variant, fault);
}

int runner_source_launch(const struct problem *problem, const struct variant *variant,
                         const struct run_spec_launch *launch, double *ms, struct failure *failure)
{
    struct kernel_launch bound[RUN_SPEC_MAX_STAGES];

    for (size_t i = 0; i < launch->count; i++) {
        if (bind_stage(&bound[i], &launch->stages[i], variant, &failure->fault) < 0 ||
            check_local(&bound[i], variant->job, failure) < 0)
            return failure_wrap(failure, "%s", launch->stages[i].entry);
        bind_buffers(&bound[i], &launch->stages[i], problem);
        if (programs_find(problem->backend, variant, launch, i, &bound[i].program, failure) < 0)
            return -1;
    }
    return problem->backend->run(bound, launch->count, ms, failure);
}

static int run(const struct problem *problem, const struct variant *variant, double *ms,
               struct failure *failure)
{
    return runner_source_launch(problem, variant, &variant->job->spec->launch, ms, failure);
}

const struct runner runner_source = { build, run };
