/* Makes CLBlast known to the worker. Nothing outside this folder names it. */
#include "kernels/run/library.h"

#include "kernels/clblast/api.h"
#include "kernels/clblast/calls.h"
#include "kernels/clblast/own_rows.h"
#include "kernels/clblast/runner.h"

static int own_row(const struct device_job *job, struct values *row, struct failure *failure)
{
    struct values names = { 0 };

    for (size_t i = 0; i < job->description->param_count; i++)
        values_set(&names, job->description->variables[i], 0);
    return own_rows_get(job->description->kernel, job->precision, &names, row, failure);
}

__attribute__((constructor)) static void register_clblast(void)
{
    static struct library clblast = {
        .name = "clblast",
        .title = "CLBlast",
        .backend = BACKEND_OPENCL,
        .version = clblast_version,
        .runner = &clblast_runner,
        .own_row = own_row,
        .calls = &clblast_calls,
    };

    library_register(&clblast);
}
