#include "kernels/clblast/calls.h"

#include "kernels/base/clock.h"
#include "kernels/clblast/buffers.h"
#include "kernels/clblast/cases.h"
#include "kernels/clblast/check.h"
#include "kernels/clblast/host_code.h"
#include "kernels/clblast/own_rows.h"
#include "kernels/clblast/pose.h"
#include "kernels/clblast/rows.h"

static double bytes(const struct routine_call *call)
{
    struct operation operation;
    double count = 0;

    if (!pose_is_possible(call->kind.routine))
        return 0;
    pose_call(&operation, call, PURPOSE_TIME);
    for (size_t i = 0; i < operation.operand_count; i++)
        count += operand_extent(&operation.operands[i]) + OPERAND_TAIL;
    return count * (double)precision_bytes(call->kind.precision);
}

static int require_known(const struct routine *routine, struct failure *failure)
{
    if (pose_is_possible(routine))
        return 0;
    return failure_set(failure, VERDICT_UNSUPPORTED, "the worker cannot run %s", routine->name);
}

static int build(const struct call_kind *kind, const struct row_set *rows, struct failure *failure)
{
    if (require_known(kind->routine, failure) < 0 ||
        rows_select(rows, kind->precision, failure) < 0)
        return -1;
    return clblast_compile(kind->routine, kind->precision, failure);
}

static int time_call(const struct routine_call *call, const struct row_set *rows, size_t repeats,
                     double *ms, struct failure *failure)
{
    struct operation operation;
    double start;

    if (build(&call->kind, rows, failure) < 0)
        return -1;
    pose_call(&operation, call, PURPOSE_TIME);
    if (buffers_bind(&operation, failure) < 0)
        return -1;
    start = clock_seconds();
    if (clblast_enqueue(&operation.call, repeats, failure) < 0 || buffers_finish(failure) < 0) {
        buffers_distrust();
        return -1;
    }
    *ms = (clock_seconds() - start) * 1e3 / (double)(repeats ?: 1);
    return 0;
}

static int check(const struct routine_call *call, const struct row_set *rows,
                 struct accuracy *accuracy, struct failure *failure)
{
    if (build(&call->kind, rows, failure) < 0)
        return -1;
    if (check_is_quick(call))
        return check_call(call, PURPOSE_CHECK, accuracy, failure);
    return check_large_call(call, rows, accuracy, failure);
}

static int check_routine(const struct routine *routine, enum precision precision,
                         const struct row_set *rows, struct accuracy *accuracy,
                         struct failure *failure)
{
    if (require_known(routine, failure) < 0)
        return -1;
    return cases_check(routine, precision, rows, accuracy, failure);
}

const struct call_runner clblast_calls = {
    .can_run = pose_is_possible,
    .has = clblast_has,
    .share_host_code = host_code_is_shared,
    .bytes = bytes,
    .own_row = own_rows_get,
    .build = build,
    .time = time_call,
    .check = check,
    .check_routine = check_routine,
    .forget_builds = clblast_forget_programs,
};
