#include "kernels/run/device_job.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernels/backend/cuda_api.h"
#include "kernels/backend/probe.h"
#include "kernels/event.h"
#include "kernels/run/element.h"
#include "kernels/run/library.h"
#include "tables/base/document.h"
#include "tables/description/load.h"
#include "tables/row_set_json.h"

static bool lists_precision(json_t *device, enum precision precision)
{
    json_t *name;
    size_t i;

    json_array_foreach(json_object_get(device, "precisions"), i, name)
        if (strcmp(json_string_value(name) ?: "", precision_name(precision)) == 0)
            return true;
    return false;
}

static bool device_has(const struct device_job *job, enum backend_kind backend)
{
    return json_object_get(json_object_get(job->device, "backends"), backend_names[backend]);
}

/* NVIDIA's GPUs have half precision through CUDA but not through OpenCL. A child asks, since a
 * driver does not survive a later fork. */
static bool opencl_has_precision(const struct device_job *job)
{
    int status = 1;
    pid_t child;

    if (job->precision != PRECISION_HALF || !device_has(job, BACKEND_CUDA))
        return lists_precision(job->device, job->precision);
    child = fork();
    if (child == 0) {
        json_t *listing = probe_opencl();
        const int index = probe_find(listing, job->device, "opencl");

        _exit(!lists_precision(json_array_get(json_object_get(listing, "devices"), (size_t)index),
                               job->precision));
    }
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static bool allows(const struct device_job *job, const char *field, const char *choice)
{
    return strcmp(document_text(job->request, field) ?: choice, choice) == 0;
}

static int choose_library(struct device_job *job, struct fault *why_not)
{
    const struct library *library = library_find(job->description->kernel);
    const char *backend = library ? backend_names[library->backend] : NULL;

    if (!library || !job->spec->routine)
        return fault_set(why_not, FAULT_UNSUPPORTED, "it has no library runner");
    if (!allows(job, "backend", backend) || !device_has(job, library->backend))
        return fault_set(why_not, FAULT_UNSUPPORTED, "%s runs only through %s", library->title,
                         library->backend == BACKEND_CUDA ? "CUDA" : "OpenCL");
    if (library->backend == BACKEND_OPENCL && !opencl_has_precision(job))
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
    if (job->precision != PRECISION_HALF && !lists_precision(job->device, job->precision))
        return fault_set(why_not, FAULT_UNSUPPORTED, "the device lacks %s precision",
                         precision_name(job->precision));
    fault_describe(why_not, FAULT_UNSUPPORTED, "it needs %s, and %s",
                   job->spec->backend_count > 1 ? "opencl or cuda"
                                                : backend_names[job->spec->backends[0]],
                   document_text(job->request, "backend")
                       ? "the device or the kernel lacks the back end asked for"
                       : "the device lacks that");
    for (size_t i = 0; i < job->spec->backend_count; i++) {
        job->backend = job->spec->backends[i];
        if (allows(job, "backend", backend_names[job->backend]) && device_has(job, job->backend) &&
            (job->backend != BACKEND_CUDA || nvrtc_load(why_not) == 0)) {
            job->version = memory_printf("%016" PRIx64, job->description->version);
            return 0;
        }
    }
    return -1;
}

static int choose_runner(struct device_job *job, struct fault *why_not)
{
    if (!job->spec)
        return fault_set(why_not, FAULT_UNSUPPORTED, "its description has no \"run\"");
    if (!(job->description->precisions & PRECISION_BIT(job->precision)))
        return fault_set(why_not, FAULT_UNSUPPORTED, "it has no %s precision",
                         precision_name(job->precision));
    if (allows(job, "runner", "builtin") && !allows(job, "runner", "library"))
        return choose_builtin(job, why_not);
    if (choose_library(job, why_not) == 0)
        return 0;
    return allows(job, "runner", "builtin") && job->spec->launch.count
               ? choose_builtin(job, why_not)
               : -1;
}

/* For expressions that do not depend on the parameters. Gives 0 if there is no value. */
static double evaluate_at_shape(const struct device_job *job, const struct expr *expr)
{
    const struct description *description = job->description;
    int64_t variables[DESCRIPTION_MAX_VARIABLES] = { 0 }, result;
    int64_t *next = variables + description->param_count;

    for (size_t i = 0; i < job->shape.count; i++)
        *next++ = job->shape.numbers[i];
    *next++ = (int64_t)precision_bytes(job->precision);
    for (size_t i = 0; i < description->let_count; i++)
        expr_evaluate(description->lets[i], variables, next++);
    return expr_evaluate(expr, variables, &result) ? (double)result : 0;
}

/* Outputs count twice, as each has a copy to be restored from. */
double device_job_bytes(const struct device_job *job)
{
    double total = 0;

    for (size_t i = 0; i < job->spec->buffer_count; i++) {
        const struct run_spec_buffer *buffer = &job->spec->buffers[i];

        if (buffer->direction != DIRECTION_SCRATCH)
            total += evaluate_at_shape(job, buffer->size) *
                     (double)precision_bytes(buffer->type ?: job->precision) *
                     (buffer->direction == DIRECTION_IN ? 1 : 2);
    }
    return total;
}

/* A quarter of the memory is the most that OpenCL promises for one buffer. */
static void shrink_to_fit(struct device_job *job)
{
    while (job->shape.count > 0 &&
           device_job_bytes(job) > document_number(job->device, "memory_bytes") / 4) {
        int64_t *largest = job->shape.numbers;

        for (size_t i = 1; i < job->shape.count; i++)
            if (job->shape.numbers[i] > *largest)
                largest = &job->shape.numbers[i];
        if (*largest < 2)
            return;
        *largest /= 2;
    }
}

static int choose_shape(struct device_job *job, struct fault *fault)
{
    struct values given;

    if (values_from_json(&given, json_object_get(job->request, "shape"), fault) < 0)
        return fault_wrap(fault, "shape");
    run_spec_shape(job->description, job->on_cpu, &given, &job->shape);
    for (size_t i = 0; i < given.count; i++) {
        if (values_find(job->shape.names, job->shape.count, given.names[i]) < 0)
            return fault_set(fault, FAULT_BAD_REQUEST, "the shape of %s has no axis '%s'",
                             job->description->kernel, given.names[i]);
        if (given.numbers[i] < 1)
            return fault_set(fault, FAULT_BAD_REQUEST, "%s must be at least 1", given.names[i]);
    }
    job->shape_was_given = given.count > 0;
    if (!job->shape_was_given)
        shrink_to_fit(job);
    else if (device_job_bytes(job) > document_number(job->device, "memory_bytes"))
        return fault_set(fault, FAULT_BUSY, "the shape needs %.0f MiB; the device has %.0f MiB",
                         device_job_bytes(job) / 0x1p20,
                         document_number(job->device, "memory_bytes") / 0x1p20);
    if (device_job_work(job) <= 0)
        return fault_set(fault, FAULT_BAD_REQUEST, "at this shape, %s is not a positive number",
                         expr_text(job->spec->work));
    return 0;
}

static int read_scope(struct device_job *job, struct fault *fault)
{
    json_t *name;
    size_t i;

    json_array_foreach(json_object_get(job->request, "routines"), i, name) {
        const struct routine *routine = routine_find(json_string_value(name) ?: "");

        if (!routine || i == DEVICE_JOB_MAX_ROUTINES)
            return fault_set(fault, FAULT_BAD_REQUEST, "routines: entry %zu is unknown", i + 1);
        job->routines[job->routine_count++] = routine;
    }
    return row_set_add_json(&job->with, json_object_get(job->request, "with"), fault);
}

int device_job_read(struct device_job *job, FILE *in, struct failure *failure)
{
    struct fault *fault = &failure->fault;
    const char *path, *precision, *type;
    json_error_t error;
    json_t *limits;

    job->request = json_loadf(in, 0, &error);
    if (!job->request ||
        json_unpack_ex(job->request, &error, 0, "{ss ss so s{ss so}}", "description", &path,
                       "precision", &precision, "device", &job->device, "device", "type", &type,
                       "limits", &limits) < 0)
        return fault_set(fault, FAULT_BAD_REQUEST, "not a job: %s", error.text);
    if (precision_parse(precision, &job->precision, fault) < 0 ||
        description_load(&job->description, path, fault) < 0 || read_scope(job, fault) < 0)
        return -1;
    job->spec = job->description->run;
    job->on_cpu = strcmp(type, "cpu") == 0;
    job->limits.work_group = document_integer(limits, "work_group");
    job->limits.local_bytes = document_integer(limits, "local_bytes");
    job->unguarded_tests = (size_t)document_integer(job->request, "unguarded_tests");
    if (choose_runner(job, fault) < 0) {
        failure->verdict = VERDICT_UNSUPPORTED;
        return fault_wrap(fault, "%s cannot run here", job->description->kernel);
    }
    return choose_shape(job, fault);
}

void device_job_free(struct device_job *job)
{
    description_free(job->description);
    json_decref(job->request);
    free(job->version);
}

json_t *device_job_to_json(const struct device_job *job)
{
    return json_pack("{ss ss so so}", "runner", job->library ? "library" : "builtin", "backend",
                     backend_names[job->backend], "version", event_text(job->version ?: ""),
                     "shape", values_to_json(&job->shape));
}

const char *device_job_unit(const struct device_job *job)
{
    return job->spec->work_is_flops ? "GFLOP/s" : "GB/s";
}

double device_job_work(const struct device_job *job)
{
    const bool is_complex = element_types[job->precision].parts == 2;

    return evaluate_at_shape(job, job->spec->work) * 1e-6 *
           (job->spec->work_is_flops && is_complex ? 4 : 1);
}
