#include "kernels/run/job_setup.h"

#include <inttypes.h>
#include <string.h>

#include "kernels/backend/nvrtc.h"
#include "kernels/run/library.h"
#include "tables/description/footprint.h"

/* An NVIDIA GPU has half precision through CUDA but not through OpenCL. */
static bool backend_has_precision(const struct device_job *job, enum backend_kind backend)
{
    return job->order->device.backends[backend].precisions & PRECISION_BIT(job->precision);
}

static bool allows(const char *asked, const char *choice)
{
    return !asked || strcmp(asked, choice) == 0;
}

static bool can_use(const struct device_job *job, enum backend_kind backend)
{
    return allows(job->order->backend, backend_names[backend]) &&
           worker_device_has(&job->order->device, backend);
}

static int choose_library(struct device_job *job, struct fault *why_not)
{
    const struct library *library = library_find(job->description->kernel);

    if (!library || !job->spec->routine)
        return fault_set(why_not, FAULT_UNSUPPORTED, "it has no library runner");
    if (!can_use(job, library->backend))
        return fault_set(why_not, FAULT_UNSUPPORTED, "%s runs only through %s", library->title,
                         library->backend == BACKEND_CUDA ? "CUDA" : "OpenCL");
    if (library->backend == BACKEND_OPENCL && !backend_has_precision(job, BACKEND_OPENCL))
        return fault_set(why_not, FAULT_UNSUPPORTED, "the device's OpenCL lacks %s precision",
                         precision_name(job->precision));
    job->version = library->version(why_not);
    if (!job->version)
        return -1;
    job->library = library;
    job->backend = library->backend;
    return 0;
}

static int choose_builtin(struct device_job *job, struct fault *why_not)
{
    if (!job->spec->launch.count)
        return fault_set(why_not, FAULT_UNSUPPORTED, "it has no built-in kernel");
    /* Kernels only store halves; their arithmetic is in single precision. */
    if (job->precision != PRECISION_HALF &&
        !((job->order->device.facts.precisions | PRECISIONS_UNSIGNED) &
          PRECISION_BIT(job->precision)))
        return fault_set(why_not, FAULT_UNSUPPORTED, "the device lacks %s precision",
                         precision_name(job->precision));
    fault_describe(why_not, FAULT_UNSUPPORTED, "it needs %s, and %s",
                   job->spec->backend_count > 1 ? "opencl or cuda"
                                                : backend_names[job->spec->backends[0]],
                   job->order->backend ? "the device or the kernel lacks the back end asked for"
                                       : "the device lacks that");
    for (size_t i = 0; i < job->spec->backend_count; i++) {
        job->backend = job->spec->backends[i];
        if (can_use(job, job->backend) &&
            (job->backend != BACKEND_CUDA ||
             nvrtc_open(&(struct nvrtc){ 0 }, job->order->device.facts.arch, why_not) == 0)) {
            job->version = memory_printf("%016" PRIx64, job->description->version);
            return 0;
        }
    }
    return -1;
}

static int choose_installed(struct device_job *job, struct fault *why_not)
{
    const struct description *description = job->description;

    if (!description->installed)
        return fault_set(why_not, FAULT_UNSUPPORTED,
                         "it has no library runner, as %s's headers were not found; name their "
                         "folder with --include",
                         description->stands_in_for);
    job->spec = description->installed->run;
    if (choose_builtin(job, why_not) < 0) {
        job->spec = description->run;
        return fault_wrap(why_not, "it has no library runner on this device");
    }
    job->installed = description->installed;
    return 0;
}

static int choose_runner(struct device_job *job, struct fault *why_not)
{
    if (!job->spec)
        return fault_set(why_not, FAULT_UNSUPPORTED, "its description has no \"run\"");
    if (!(job->description->precisions & PRECISION_BIT(job->precision)))
        return fault_set(why_not, FAULT_UNSUPPORTED, "it has no %s precision",
                         precision_name(job->precision));
    if (!allows(job->order->runner, "library"))
        return choose_builtin(job, why_not);
    if ((job->description->stands_in_for ? choose_installed : choose_library)(job, why_not) == 0)
        return 0;
    if (allows(job->order->runner, "builtin") && job->spec->launch.count)
        return choose_builtin(job, why_not);
    return -1;
}

static int choose_shape(struct device_job *job, struct fault *fault)
{
    const int64_t memory_bytes = job->order->device.facts.memory_bytes;
    const struct values *given = &job->order->shape;
    struct values shape;

    run_spec_shape(job->description, job->on_cpu, given, &shape);
    for (size_t i = 0; i < given->count; i++) {
        if (values_find(shape.names, shape.count, given->names[i]) < 0)
            return fault_set(fault, FAULT_BAD_REQUEST, "the shape of %s has no axis '%s'",
                             job->description->kernel, given->names[i]);
        if (given->numbers[i] < 1)
            return fault_set(fault, FAULT_BAD_REQUEST, "%s must be at least 1", given->names[i]);
    }
    job->shape_was_given = given->count > 0;
    if (!job->shape_was_given)
        footprint_shrink(job->description, job->precision, &shape, memory_bytes);
    device_job_set_shape(job, &shape);
    if (job->shape_was_given && device_job_bytes(job) > (double)memory_bytes)
        return fault_set(fault, FAULT_BUSY, "the shape needs %.0f MiB; the device has %.0f MiB",
                         device_job_bytes(job) / 0x1p20, (double)memory_bytes / 0x1p20);
    if (device_job_work(job) <= 0)
        return fault_set(fault, FAULT_BAD_REQUEST, "at this shape, %s is not a positive number",
                         expr_text(job->spec->work));
    return 0;
}

int job_setup(struct device_job *job, const struct kernel_order *order, struct failure *failure)
{
    struct fault *fault = &failure->fault;

    *job = (struct device_job){
        .order = order,
        .precision = order->precision,
        .limits = order->device.facts.limits,
        .on_cpu = order->device.facts.type == DEVICE_CPU,
    };
    if (loaded_description_parse(&job->description, &order->description, fault) < 0)
        return -1;
    job->spec = job->description->run;
    if (choose_runner(job, fault) < 0) {
        failure->verdict = VERDICT_UNSUPPORTED;
        return fault_wrap(fault, "%s cannot run here", job->description->kernel);
    }
    return choose_shape(job, fault);
}
