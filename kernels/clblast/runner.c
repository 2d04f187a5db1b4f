#include "kernels/clblast/runner.h"

#include <string.h>

#include "kernels/backend/opencl.h"
#include "kernels/clblast/pose.h"
#include "kernels/clblast/rows.h"
#include "kernels/run/routines.h"

static int select_variant(const struct variant *variant, const struct routine **routine,
                          struct failure *failure)
{
    struct row_set rows;

    if (routines_find_timed(variant->job, routine, failure) < 0 ||
        variant_rows(variant, *routine, &rows, &failure->fault) < 0)
        return -1;
    return rows_select(&rows, variant->job->precision, failure);
}

static int build(const struct backend *backend, const struct variant *variant,
                 struct failure *failure)
{
    const struct routine *routine;

    (void)backend;
    if (select_variant(variant, &routine, failure) < 0)
        return -1;
    return clblast_compile(routine, variant->job->precision, failure);
}

static void bind_call(struct operation *operation, const struct problem *problem,
                      const struct variant *variant, const struct routine_call *described)
{
    struct clblast_call *call = &operation->call;

    pose_call(operation, described, PURPOSE_CHECK);
    for (size_t i = 0; i < operation->operand_count; i++) {
        const struct device_buffer *buffer = problem_buffer(problem, operation->operands[i].name);

        call->arrays[i].buffer = buffer ? buffer->memory.inner : NULL;
        if (strcmp(operation->operands[i].name, "a") == 0)
            call->arrays[i].offset = (size_t)variant_get(variant, "a_offset");
    }
    element_write(call->precision, &call->alpha, 0, problem_scalar(problem, "alpha"));
    element_write(call->precision, &call->beta, 0, problem_scalar(problem, "beta"));
    call->queue = opencl.queue;
}

/* A routine hands back only its last kernel's event. If it has others, the time runs from a
 * marker before it, and so includes some of the host's work. */
static int run(const struct problem *problem, const struct variant *variant, double *ms,
               struct failure *failure)
{
    const struct routine *routine;
    struct routine_call call;
    struct operation operation;
    cl_event marker, last = NULL;
    int r;

    if (select_variant(variant, &routine, failure) < 0 ||
        variant_call(variant, routine, &call, &failure->fault) < 0 ||
        opencl_check(clEnqueueMarkerWithWaitList(opencl.queue, 0, NULL, &marker), "start a timer",
                     failure) < 0)
        return -1;
    bind_call(&operation, problem, variant, &call);
    operation.call.last_kernel = &last;
    r = clblast_enqueue(&operation.call, 1, failure);
    if (r == 0 && variant->job->spec->several_kernels)
        r = opencl_finish(marker, CL_PROFILING_COMMAND_END, last, ms, failure);
    else if (r == 0)
        r = opencl_finish(last, CL_PROFILING_COMMAND_START, last, ms, failure);
    if (last)
        clReleaseEvent(last);
    clReleaseEvent(marker);
    return r;
}

const struct runner clblast_runner = { build, run };
