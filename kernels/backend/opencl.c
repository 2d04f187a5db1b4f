#include "kernels/backend/opencl.h"

#include <fcntl.h>
#include <stdio.h>

#include "kernels/backend/probe.h"
#include "kernels/base/event.h"
#include "tables/base/text.h"

struct opencl opencl;

static bool is_out_of_memory(cl_int error)
{
    return error == CL_MEM_OBJECT_ALLOCATION_FAILURE || error == CL_OUT_OF_HOST_MEMORY ||
           error == CL_INVALID_BUFFER_SIZE;
}

int opencl_check(cl_int error, const char *what, struct failure *failure)
{
    if (error == CL_SUCCESS)
        return 0;
    if (is_out_of_memory(error) || error == CL_OUT_OF_RESOURCES || error == CL_DEVICE_NOT_AVAILABLE)
        return fault_set(&failure->fault, FAULT_BUSY,
                         "cannot %s: the device is busy or short of memory (OpenCL error %d)", what,
                         error);
    return fault_set(&failure->fault, FAULT_SYSTEM, "cannot %s: OpenCL error %d", what, error);
}

int opencl_launch_failed(cl_int error, const char *what, struct failure *failure)
{
    switch (error) {
    case CL_INVALID_WORK_GROUP_SIZE:
    case CL_INVALID_WORK_ITEM_SIZE:
    case CL_INVALID_GLOBAL_WORK_SIZE:
        return failure_set(failure, VERDICT_INVALID,
                           "the device refuses the work-group size of %s (OpenCL error %d)", what,
                           error);
    case CL_OUT_OF_RESOURCES:
        return failure_set(failure, VERDICT_INVALID,
                           "%s needs more registers or local memory than the device has", what);
    default:
        return opencl_check(error, "launch the kernel", failure);
    }
}

int opencl_build_failed(cl_program program, struct failure *failure)
{
    size_t size = 0;
    AUTO_FREE char *log = NULL;

    clGetProgramBuildInfo(program, opencl.device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    log = memory_new(size + 1, 1);
    clGetProgramBuildInfo(program, opencl.device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    failure->log = event_text(log);
    return failure_set(failure, VERDICT_BUILD_FAILED, "the OpenCL compiler refused the kernel");
}

int opencl_check_run(cl_int error, struct failure *failure)
{
    if (error == CL_SUCCESS || is_out_of_memory(error))
        return opencl_check(error, "run the kernel", failure);
    failure->damaged = true;
    return failure_set(failure, VERDICT_CRASHED, "the kernel faulted (OpenCL error %d)", error);
}

int opencl_finish(cl_event first, cl_profiling_info since, cl_event last, double *ms,
                  struct failure *failure)
{
    cl_ulong start = 0, end = 0;
    cl_int error;

    if (opencl_check_run(clFinish(opencl.queue) ?: clWaitForEvents(1, &last), failure) < 0)
        return -1;
    error = clGetEventProfilingInfo(first, since, sizeof(start), &start, NULL)
                ?: clGetEventProfilingInfo(last, CL_PROFILING_COMMAND_END, sizeof(end), &end, NULL);
    *ms = (double)(end > start ? end - start : 1) * 1e-6;
    return opencl_check(error, "read the device's clock", failure);
}

static int open_device(const struct worker_device *device, struct failure *failure)
{
    const int index = device ? probe_index(device, BACKEND_OPENCL) : 0;
    cl_int error;

    if (index < 0)
        return fault_set(&failure->fault, FAULT_UNKNOWN_DEVICE,
                         "OpenCL no longer lists the device");
    opencl.device = probe_opencl_device((size_t)index);
    if (!opencl.device)
        return failure_set(failure, VERDICT_UNSUPPORTED, "OpenCL lists no device");
    opencl.context = clCreateContext(NULL, 1, &opencl.device, NULL, NULL, &error);
    if (error == CL_SUCCESS)
        opencl.queue =
            clCreateCommandQueue(opencl.context, opencl.device, CL_QUEUE_PROFILING_ENABLE, &error);
    return opencl_check(error, "open the device", failure);
}

static int allocate(struct memory *memory, struct failure *failure)
{
    const cl_buffer_region inner = { memory->guard, memory->bytes };
    cl_int error;

    memory->whole =
        clCreateBuffer(opencl.context, CL_MEM_READ_WRITE, memory_extent(memory), NULL, &error);
    if (error == CL_SUCCESS && memory->guard)
        memory->inner =
            clCreateSubBuffer(memory->whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &inner, &error);
    else if (error == CL_SUCCESS)
        error = clRetainMemObject(memory->inner = memory->whole);
    return opencl_check(error, "allocate a buffer", failure);
}

static void release(struct memory *memory)
{
    if (memory->inner)
        clReleaseMemObject(memory->inner);
    if (memory->whole)
        clReleaseMemObject(memory->whole);
    memory->inner = memory->whole = NULL;
}

static int write_memory(const struct memory *memory, size_t offset, const void *from, size_t bytes,
                        struct failure *failure)
{
    return opencl_check(clEnqueueWriteBuffer(opencl.queue, memory->whole, CL_TRUE, offset, bytes,
                                             from, 0, NULL, NULL),
                        "fill a buffer", failure);
}

static int read_memory(const struct memory *memory, size_t offset, void *to, size_t bytes,
                       struct failure *failure)
{
    return opencl_check(
        clEnqueueReadBuffer(opencl.queue, memory->whole, CL_TRUE, offset, bytes, to, 0, NULL, NULL),
        "read a buffer", failure);
}

static int copy(const struct memory *to, const struct memory *from, struct failure *failure)
{
    return opencl_check(clEnqueueCopyBuffer(opencl.queue, from->whole, to->whole, 0, 0,
                                            memory_extent(from), 0, NULL, NULL),
                        "copy a buffer", failure);
}

/* Drivers split options at spaces and do not agree on quotes, so an unusual path is passed by a
 * descriptor. That stays open, for a driver that finishes compiling at the first launch. */
static void write_folder(FILE *out, const char *folder)
{
    static struct map opened;
    const map_key key = key_add_text(KEY_START, folder);
    char *alias = map_get(&opened, key);

    if (!alias && !text_is_plain_word(folder))
        map_put(&opened, key,
                alias = memory_printf("/proc/self/fd/%d", open(folder, O_PATH | O_CLOEXEC)));
    fprintf(out, " -I %s", alias ?: folder);
}

static cl_int compile(cl_program program, const struct program_text *text)
{
    AUTO_FREE char *options = NULL;
    size_t size;
    FILE *out = memory_check(open_memstream(&options, &size));

    fputs(text->options, out);
    for (const char *const *folder = text->folders; *folder; folder++)
        write_folder(out, *folder);
    fclose(out);
    return clBuildProgram(program, 1, &opencl.device, options, NULL, NULL);
}

/* Drivers keep what they build on disk, which is how one process's work reaches another. */
static int build(const struct program_text *text, void **out, struct failure *failure)
{
    const char *source = text->source;
    cl_int error;
    cl_program program = clCreateProgramWithSource(opencl.context, 1, &source, NULL, &error);

    if (opencl_check(error, "create a program", failure) < 0)
        return -1;
    error = compile(program, text);
    if (error == CL_SUCCESS) {
        *out = program;
        return 0;
    }
    /* NVIDIA's assembler reports too much local memory as an invalid binary. */
    if (error == CL_BUILD_PROGRAM_FAILURE || error == CL_INVALID_BINARY)
        opencl_build_failed(program, failure);
    else if (error == CL_INVALID_BUILD_OPTIONS)
        fault_describe(&failure->fault, FAULT_BAD_REQUEST,
                       "the OpenCL compiler refuses these options: %s", text->options);
    else
        opencl_check(error, "build the kernel", failure);
    clReleaseProgram(program);
    return -1;
}

static int prepare(const struct kernel_launch *launch, cl_kernel *kernel, struct failure *failure)
{
    cl_uint count = 0;

    *kernel = clCreateKernel(launch->program, launch->entry, NULL);
    if (!*kernel)
        return failure_set(failure, VERDICT_UNSUPPORTED, "the source has no kernel '%s'",
                           launch->entry);
    clGetKernelInfo(*kernel, CL_KERNEL_NUM_ARGS, sizeof(count), &count, NULL);
    if (count != launch->argument_count)
        return failure_set(failure, VERDICT_UNSUPPORTED,
                           "%s takes %u arguments, but the description gives %zu", launch->entry,
                           count, launch->argument_count);
    for (cl_uint i = 0; i < count; i++) {
        const struct argument *argument = &launch->arguments[i];
        const void *value = argument->is_local ? NULL : argument->value;

        if (argument->memory ? clSetKernelArg(*kernel, i, sizeof(cl_mem), &argument->memory->inner)
                             : clSetKernelArg(*kernel, i, argument->size, value))
            return failure_set(failure, VERDICT_UNSUPPORTED,
                               "argument %u of %s has another type than the description gives",
                               i + 1, launch->entry);
    }
    return 0;
}

static int enqueue(cl_kernel kernel, const struct kernel_launch *launch, cl_event *event,
                   struct failure *failure)
{
    size_t global[RUN_SPEC_DIMENSIONS];
    cl_int error;

    for (size_t i = 0; i < RUN_SPEC_DIMENSIONS; i++)
        global[i] = launch->grid[i] * launch->block[i];
    error = clEnqueueNDRangeKernel(opencl.queue, kernel, RUN_SPEC_DIMENSIONS, NULL, global,
                                   launch->block, 0, NULL, event);
    return error ? opencl_launch_failed(error, launch->entry, failure) : 0;
}

static int run(const struct kernel_launch *launches, size_t count, double *ms,
               struct failure *failure)
{
    cl_kernel kernels[RUN_SPEC_MAX_STAGES] = { 0 };
    cl_event events[RUN_SPEC_MAX_STAGES] = { 0 };
    int r = 0;

    for (size_t i = 0; i < count && r == 0; i++)
        r = prepare(&launches[i], &kernels[i], failure);
    for (size_t i = 0; i < count && r == 0; i++)
        r = enqueue(kernels[i], &launches[i], &events[i], failure);
    if (r == 0)
        r = opencl_finish(events[0], CL_PROFILING_COMMAND_START, events[count - 1], ms, failure);
    for (size_t i = 0; i < count; i++) {
        if (events[i])
            clReleaseEvent(events[i]);
        if (kernels[i])
            clReleaseKernel(kernels[i]);
    }
    return r;
}

const struct backend backend_opencl = {
    .open = open_device,
    .allocate = allocate,
    .release = release,
    .write = write_memory,
    .read = read_memory,
    .copy = copy,
    .build = build,
    .run = run,
};
