#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/backend/salt.h"
#include "kernels/run/runner.h"

#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection");        \
    extern __attribute__((visibility("hidden"))) const char(name)[]

EMBED(prelude_cuda, "kernels/prelude/cuda.cl");
EMBED(prelude_elements, "kernels/prelude/elements.cl");

/* By build key, for the life of the process. */
static struct map programs;

static void write_preludes(FILE *out, const struct device_job *job)
{
    const struct element_type *type = &element_types[job->precision];

    if (job->backend == BACKEND_CUDA && !description_source_is_cuda(job->description))
        fputs(prelude_cuda, out);
    fprintf(out,
            "#define ELEMENT_TYPE %s\n#define ELEMENT_BYTES %zu\n"
            "#define ELEMENT_IS_HALF %d\n#define ELEMENT_IS_COMPLEX %d\n%s",
            type->in_kernels, precision_bytes(job->precision), job->precision == PRECISION_HALF,
            type->parts == 2, prelude_elements);
}

static int write_source(FILE *out, const struct variant *variant, struct fault *fault)
{
    const struct device_job *job = variant->job;
    const char *file = basename(job->description->source_path);

    write_preludes(out, job);
    for (size_t i = 0; i < job->spec->defines.count; i++) {
        const struct formula *define = &job->spec->defines.items[i];
        int64_t value;

        if (variant_evaluate(variant, define->expr, INT64_MIN, INT64_MAX, &value, fault) < 0)
            return -1;
        fprintf(out, "#define %s %" PRId64 "\n", define->name, value);
    }
    /* So that the compiler's log points into the author's file. */
    fprintf(out, "#line 1 \"%.*s\"\n%s\n", (int)strcspn(file, "\"\\\r\n"), file,
            job->description->source);
    fputs(salt_text(), out);
    return 0;
}

static int find_program(const struct backend *backend, const struct variant *variant,
                        void **program, struct failure *failure)
{
    const struct device_job *job = variant->job;
    const map_key key = variant_build_key(variant);
    char *source = NULL;
    size_t size;
    FILE *out;
    int r;

    *program = map_get(&programs, key);
    if (*program)
        return 0;
    if (!job->description->source)
        return failure_set(failure, VERDICT_UNSUPPORTED, "the description has no \"source\"");
    out = memory_check(open_memstream(&source, &size));
    r = write_source(out, variant, &failure->fault);
    fclose(out);
    if (r == 0)
        r = backend->build(source, job->spec->options[job->backend], program, failure);
    if (r == 0)
        map_put(&programs, key, *program);
    free(source);
    return r;
}

static int build(const struct backend *backend, const struct variant *variant,
                 struct failure *failure)
{
    void *program;

    return find_program(backend, variant, &program, failure);
}

static int bind_argument(struct argument *argument, const struct run_spec_argument *spec,
                         const struct problem *problem, const struct variant *variant,
                         struct fault *fault)
{
    const enum precision type = spec->scalar.type ?: variant->job->precision;
    number value;

    if (spec->buffer >= 0) {
        *argument = (struct argument){ .memory = &problem->buffers[spec->buffer].memory,
                                       .size = sizeof(uint64_t) };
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

static int bind_call(struct kernel_launch *call, const struct run_spec_stage *stage,
                     const struct problem *problem, const struct variant *variant,
                     struct fault *fault)
{
    call->entry = stage->entry;
    call->argument_count = stage->argument_count;
    for (size_t i = 0; i < stage->argument_count; i++)
        if (bind_argument(&call->arguments[i], &stage->arguments[i], problem, variant, fault) < 0)
            return -1;
    if (bind_extent(call->grid, stage->grid, variant, fault) < 0)
        return -1;
    return bind_extent(call->block, stage->block, variant, fault);
}

int runner_source_launch(const struct problem *problem, const struct variant *variant,
                         const struct run_spec_launch *launch, double *ms, struct failure *failure)
{
    struct kernel_launch calls[RUN_SPEC_MAX_STAGES];
    void *program;

    for (size_t i = 0; i < launch->count; i++)
        if (bind_call(&calls[i], &launch->stages[i], problem, variant, &failure->fault) < 0)
            return failure_wrap(failure, "%s", launch->stages[i].entry);
    if (find_program(problem->backend, variant, &program, failure) < 0)
        return -1;
    return problem->backend->run(program, calls, launch->count, ms, failure);
}

static int run(const struct problem *problem, const struct variant *variant, double *ms,
               struct failure *failure)
{
    return runner_source_launch(problem, variant, &variant->job->spec->launch, ms, failure);
}

const struct runner runner_source = { build, run };
