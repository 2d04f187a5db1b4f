#include "kernels/run/device_job.h"

#include <stdlib.h>

#include "kernels/run/element.h"
#include "tables/description/footprint.h"
#include "tables/description/valid_variants.h"

void device_job_free(struct device_job *job)
{
    description_free(job->description);
    free(job->version);
}

static double find_typical_work(const struct device_job *job)
{
    const struct conditions conditions = { .precision = job->precision, .shape = &job->shape };
    int64_t variables[DESCRIPTION_MAX_VARIABLES], work;
    struct values params;
    struct fault ignored;

    if (!valid_variants_choose(job->description, &params) ||
        constraints_bind(job->description, &params, &conditions, variables, &ignored) < 0 ||
        !expr_evaluate(job->spec->work, variables, &work))
        return 0;
    return (double)work;
}

void device_job_set_shape(struct device_job *job, const struct values *shape)
{
    job->shape = *shape;
    if (job->spec->work_varies)
        job->work = find_typical_work(job);
    else if (job->spec->work)
        job->work = footprint_evaluate(job->description, job->precision, shape, job->spec->work);
}

struct kernel_setting device_job_setting(const struct device_job *job)
{
    return (struct kernel_setting){
        .runner = job->library || job->installed ? "library" : "builtin",
        .backend = backend_names[job->backend],
        .version = job->version,
        .shape = job->shape,
    };
}

const char *device_job_unit(const struct device_job *job)
{
    if (!job->spec->work)
        return "runs/s";
    return job->spec->work_is_flops ? "GFLOP/s" : "GB/s";
}

double device_job_work(const struct device_job *job)
{
    const bool is_complex = element_types[job->precision].parts == 2;

    if (!job->spec->work)
        return 1000;
    return job->work * 1e-6 * (job->spec->work_is_flops && is_complex ? 4 : 1);
}

double device_job_bytes(const struct device_job *job)
{
    return footprint_bytes(job->description, job->precision, &job->shape);
}
