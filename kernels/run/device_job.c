#include "kernels/run/device_job.h"

#include <stdlib.h>

#include "kernels/run/element.h"
#include "tables/description/footprint.h"

void device_job_free(struct device_job *job)
{
    description_free(job->description);
    free(job->version);
}

struct kernel_setting device_job_setting(const struct device_job *job)
{
    return (struct kernel_setting){
        .runner = job->library ? "library" : "builtin",
        .backend = backend_names[job->backend],
        .version = job->version,
        .shape = job->shape,
    };
}

const char *device_job_unit(const struct device_job *job)
{
    return job->spec->work_is_flops ? "GFLOP/s" : "GB/s";
}

double device_job_work(const struct device_job *job)
{
    const bool is_complex = element_types[job->precision].parts == 2;

    return footprint_evaluate(job->description, job->precision, &job->shape, job->spec->work) *
           1e-6 * (job->spec->work_is_flops && is_complex ? 4 : 1);
}

double device_job_bytes(const struct device_job *job)
{
    return footprint_bytes(job->description, job->precision, &job->shape);
}
