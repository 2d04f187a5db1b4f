/* Runs a row as an app would: overrides it in the node's CLBlast, and calls the public routine. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/backend/opencl.h"
#include "kernels/clblast/api.h"
#include "kernels/run/library.h"

static cl_program newest_program;

/* CLBlast's C API tells neither the row that it chose nor why a build failed. Both are in the
 * program that it creates, so the worker stands between it and the ICD loader for this call. */
__attribute__((visibility("default"))) cl_program
clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                          const size_t *lengths, cl_int *errcode_ret)
{
    __typeof__(clCreateProgramWithSource) *create = dlsym(RTLD_NEXT, "clCreateProgramWithSource");

    if (newest_program)
        clReleaseProgram(newest_program);
    newest_program = create(context, count, strings, lengths, errcode_ret);
    if (newest_program)
        clRetainProgram(newest_program);
    return newest_program;
}

static int override(const struct device_job *job, const char *kernel, const struct values *row,
                    struct failure *failure)
{
    const int status = clblast_override(opencl.device, kernel, job->precision, row);

    if (status != 0)
        return failure_set(failure, VERDICT_UNSUPPORTED,
                           "CLBlast %s does not take these parameters for %s (status %d)",
                           job->version, kernel, status);
    return 0;
}

static int override_others(const struct device_job *job, struct failure *failure)
{
    const char *kernel;
    struct values row;
    json_t *params;

    json_object_foreach(job->spec->other_rows, kernel, params)
        if (values_from_json(&row, params, &failure->fault) < 0 ||
            override(job, kernel, &row, failure) < 0)
            return -1;
    return 0;
}

static int select_variant(const struct variant *variant, struct failure *failure)
{
    const struct device_job *job = variant->job;
    struct values row;

    variant_params(variant, &row);
    if (override_others(job, failure) < 0)
        return -1;
    return override(job, strchr(job->description->kernel, '/') + 1, &row, failure);
}

static int call_failed(const struct device_job *job, int status, struct failure *failure)
{
    if (status == CL_BUILD_PROGRAM_FAILURE || status == CL_INVALID_BINARY)
        return opencl_build_failed(newest_program, failure);
    if (status == CLBLAST_INVALID_LOCAL_MEMORY)
        status = CL_OUT_OF_RESOURCES;
    if (status > -1000)
        return opencl_launch_failed(status, job->description->kernel, failure);
    return failure_set(failure, VERDICT_UNSUPPORTED, "CLBlast's %s refuses to run (status %d)",
                       job->spec->routine, status);
}

/* A routine compiles its kernels before it looks at the sizes, so an empty call only compiles. */
static int compile(const struct device_job *job, struct failure *failure)
{
    struct clblast_call call = { .precision = job->precision, .queue = opencl.queue };
    const int status = clblast_call(job->spec->routine, &call);

    return status == CLBLAST_INVALID_DIMENSION || !status ? 0 : call_failed(job, status, failure);
}

static int build(const struct backend *backend, const struct variant *variant,
                 struct failure *failure)
{
    (void)backend;
    return select_variant(variant, failure) ?: compile(variant->job, failure);
}

static cl_mem operand(const struct problem *problem, const char *name)
{
    const struct device_buffer *buffer = problem_buffer(problem, name);

    return buffer ? buffer->memory.inner : NULL;
}

static void bind_call(struct clblast_call *call, const struct problem *problem,
                      const struct variant *variant)
{
    *call = (struct clblast_call){
        .precision = variant->job->precision,
        .m = (size_t)variant_get(variant, "m"),
        .n = (size_t)variant_get(variant, "n"),
        .k = (size_t)variant_get(variant, "k"),
        .a_offset = (size_t)variant_get(variant, "a_offset"),
        .transpose_a = variant_get(variant, "transpose_a"),
        .transpose_b = variant_get(variant, "transpose_b"),
        .a = operand(problem, "a"),
        .b = operand(problem, "b"),
        .c = operand(problem, "c"),
        .x = operand(problem, "x"),
        .y = operand(problem, "y"),
        .dot = operand(problem, "dot"),
        .queue = opencl.queue,
    };
    element_write(call->precision, &call->alpha, 0, problem_scalar(problem, "alpha"));
    element_write(call->precision, &call->beta, 0, problem_scalar(problem, "beta"));
}

/* A routine hands back only its last kernel's event. If it has others, the time runs from a
 * marker before it, and so includes some of the host's work. */
static int run(const struct problem *problem, const struct variant *variant, double *ms,
               struct failure *failure)
{
    struct clblast_call call;
    cl_event marker;
    int status, r;

    bind_call(&call, problem, variant);
    if (select_variant(variant, failure) < 0)
        return -1;
    status = clEnqueueMarkerWithWaitList(opencl.queue, 0, NULL, &marker);
    if (status != 0)
        return call_failed(variant->job, status, failure);
    status = clblast_call(variant->job->spec->routine, &call);
    if (status != 0) {
        r = call_failed(variant->job, status, failure);
    } else {
        r = variant->job->spec->several_kernels
                ? opencl_finish(marker, CL_PROFILING_COMMAND_END, call.last_kernel, ms, failure)
                : opencl_finish(call.last_kernel, CL_PROFILING_COMMAND_START, call.last_kernel, ms,
                                failure);
        clReleaseEvent(call.last_kernel);
    }
    clReleaseEvent(marker);
    return r;
}

static const struct runner runner = { build, run };

/* The row comes first in the source, as #define lines; the kernels' own defaults follow. */
static int read_row(const struct device_job *job, const char *source, struct values *row,
                    struct failure *failure)
{
    row->count = 0;
    for (size_t i = 0; i < job->description->param_count; i++) {
        const char *name = job->description->variables[i];
        char *line = memory_printf("#define %s ", name);
        const char *found = strstr(source, line);

        if (found)
            values_set(row, name, strtoll(found + strlen(line), NULL, 10));
        free(line);
    }
    if (row->count == 0)
        return failure_set(failure, VERDICT_UNSUPPORTED, "cannot tell which row CLBlast %s uses",
                           job->version);
    return 0;
}

static int own_row(const struct device_job *job, struct values *row, struct failure *failure)
{
    size_t size = 0;
    char *source;
    int r;

    /* A row that does not compile is still the library's row. */
    if (override_others(job, failure) < 0 ||
        (compile(job, failure) < 0 && failure->verdict != VERDICT_BUILD_FAILED))
        return -1;
    clGetProgramInfo(newest_program, CL_PROGRAM_SOURCE, 0, NULL, &size);
    source = memory_new(size + 1, 1);
    clGetProgramInfo(newest_program, CL_PROGRAM_SOURCE, size, source, NULL);
    r = read_row(job, source, row, failure);
    free(source);
    return r;
}

__attribute__((constructor)) static void register_clblast(void)
{
    static struct library clblast = {
        .name = "clblast",
        .title = "CLBlast",
        .backend = BACKEND_OPENCL,
        .version = clblast_version,
        .runner = &runner,
        .own_row = own_row,
    };

    library_register(&clblast);
}
