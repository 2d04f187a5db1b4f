#include "kernels/run/programs.h"

#include <inttypes.h>
#include <string.h>

#include "kernels/backend/salt.h"
#include "tables/base/embed.h"

EMBED(prelude_cuda, "kernels/prelude/cuda.cl");
EMBED(prelude_elements, "kernels/prelude/elements.cl");

/* By key, for the life of the process. */
static struct map programs;

struct wanted {
    const struct variant *variant;
    const struct run_spec_launch *launch;
    const struct run_spec_stage *stage;
    struct arena arena;
};

bool programs_has_symbols(const struct run_spec *spec, const struct run_spec_stage *stage)
{
    return stage->source == spec->source;
}

static map_key key_of_stage(const struct variant *variant, const struct run_spec_stage *stage)
{
    const map_key key = key_add_text(KEY_START, stage->source->path);

    return variant_add_defines(variant_add_defines(key, variant, &variant->job->spec->defines),
                               variant, &stage->defines);
}

static void write_preludes(FILE *out, const struct device_job *job,
                           const struct kernel_source *source)
{
    const struct element_type *type = &element_types[job->precision];

    if (job->backend == BACKEND_CUDA && !source->is_cuda)
        fputs(prelude_cuda, out);
    fprintf(out,
            "#define ELEMENT_TYPE %s\n#define ELEMENT_BYTES %zu\n"
            "#define ELEMENT_IS_HALF %d\n#define ELEMENT_IS_COMPLEX %d\n%s",
            type->in_kernels, precision_bytes(job->precision), job->precision == PRECISION_HALF,
            type->parts == 2, prelude_elements);
    /* A driver's cache may not notice that an included file has changed. */
    if (source->has_includes)
        fprintf(out, "typedef int paramd_version_%" PRIx64 ";\n", job->description->version);
}

static int write_defines(FILE *out, const struct variant *variant, const struct formulas *defines,
                         bool may_replace, struct fault *fault)
{
    for (const struct formula *define = defines->items; define < defines->items + defines->count;
         define++) {
        const struct axis_label *label;
        int64_t value;

        if (variant_evaluate(variant, define->expr, INT64_MIN, INT64_MAX, &value, fault) < 0)
            return -1;
        label = define->axis ? axis_find_label(define->axis, value) : NULL;
        if (may_replace)
            fprintf(out, "#undef %s\n", define->name);
        if (label)
            fprintf(out, "#define %s %s\n", define->name, label->text);
        else
            fprintf(out, "#define %s %" PRId64 "\n", define->name, value);
    }
    return 0;
}

static int write_source(FILE *out, const struct wanted *wanted, struct fault *fault)
{
    const struct variant *variant = wanted->variant;
    const struct kernel_source *source = wanted->stage->source;
    const char *file = basename(source->path);

    write_preludes(out, variant->job, source);
    if (write_defines(out, variant, &variant->job->spec->defines, false, fault) < 0 ||
        write_defines(out, variant, &wanted->stage->defines, true, fault) < 0)
        return -1;
    /* So that the compiler's log points into the author's file. */
    fprintf(out, "#line 1 \"%.*s\"\n%s\n", (int)strcspn(file, "\"\\\r\n"), file, source->text);
    fputs(salt_text(), out);
    return 0;
}

static const char *const *list_names(struct wanted *wanted)
{
    const struct run_spec *spec = wanted->variant->job->spec;
    const struct run_spec_launch *launch = wanted->launch;
    const map_key key = key_of_stage(wanted->variant, wanted->stage);
    const char **names =
        arena_new(&wanted->arena, launch->count + spec->buffer_count + 1, sizeof(*names));
    size_t count = 0;

    for (size_t i = 0; i < launch->count; i++)
        if (key_of_stage(wanted->variant, &launch->stages[i]) == key &&
            values_find(names, count, launch->stages[i].entry) < 0)
            names[count++] = launch->stages[i].entry;
    for (size_t i = 0; i < spec->buffer_count; i++) {
        AUTO_FREE char *address = NULL;

        if (!spec->buffers[i].symbol || !programs_has_symbols(spec, wanted->stage))
            continue;
        address = memory_printf("&%s", spec->buffers[i].symbol);
        names[count++] = arena_string(&wanted->arena, address);
    }
    return names;
}

/* A source that includes nothing gets no folders, so its builds are found in the driver's cache
 * wherever it lies. */
static const char *const *list_folders(const struct wanted *wanted)
{
    static const char *const none[] = { NULL };
    const struct installed_kernel *installed = wanted->variant->job->installed;

    if (installed)
        return installed->folders;
    return wanted->stage->source->has_includes ? wanted->stage->source->folders : none;
}

static int build(const struct backend *backend, struct wanted *wanted, void **program,
                 struct failure *failure)
{
    const struct device_job *job = wanted->variant->job;
    AUTO_FREE char *source = NULL;
    size_t size;
    FILE *out = memory_check(open_memstream(&source, &size));
    int r = write_source(out, wanted, &failure->fault);

    fclose(out);
    if (r == 0)
        r = backend->build(&(struct program_text){ source, job->spec->options[job->backend],
                                                   list_folders(wanted), list_names(wanted) },
                           program, failure);
    arena_free(&wanted->arena);
    return r;
}

int programs_find(const struct backend *backend, const struct variant *variant,
                  const struct run_spec_launch *launch, size_t stage, void **program,
                  struct failure *failure)
{
    struct wanted wanted = { variant, launch, .stage = &launch->stages[stage] };
    map_key key = key_of_stage(variant, wanted.stage);

    /* NVRTC makes a template's kernel only if it is named, and each launch names its own. */
    if (variant->job->backend == BACKEND_CUDA)
        key = key_add_number(key, (uintptr_t)launch->stages);
    *program = map_get(&programs, key);
    if (*program)
        return 0;
    if (build(backend, &wanted, program, failure) < 0)
        return -1;
    map_put(&programs, key, *program);
    return 0;
}

int programs_build_all(const struct backend *backend, const struct variant *variant,
                       const struct run_spec_launch *launch, struct failure *failure)
{
    void *program;

    for (size_t i = 0; i < launch->count; i++)
        if (programs_find(backend, variant, launch, i, &program, failure) < 0)
            return -1;
    return 0;
}
