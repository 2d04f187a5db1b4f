#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/backend/backend.h"
#include "kernels/backend/cuda_api.h"
#include "kernels/backend/images.h"
#include "kernels/backend/nvrtc.h"
#include "kernels/backend/probe.h"
#include "kernels/event.h"

enum {
    MAX_OPTIONS = 64,
};

struct program {
    void *image;
    void *module; /* loaded for the first run */
};

static struct {
    const struct worker_device *device;
    void *context, *start, *end;
} state;

static struct nvrtc nvrtc;

/* For calls that no kernel's parameters can be blamed for. */
static int check(int error, const char *what, struct failure *failure)
{
    const bool is_busy = error == CUDA_OUT_OF_MEMORY;

    if (!error)
        return 0;
    if (error == CUDA_DEVICE_UNAVAILABLE)
        return fault_set(&failure->fault, FAULT_BUSY,
                         "cannot %s: another process has it to itself; if that is an MPS server, "
                         "paramd must be able to reach its pipe directory",
                         what);
    return fault_set(&failure->fault, is_busy ? FAULT_BUSY : FAULT_SYSTEM, "cannot %s: %s%s", what,
                     is_busy ? "the device is busy or short of memory: " : "",
                     cuda_error_name(error));
}

static int open_device(const struct worker_device *device, struct failure *failure)
{
    state.device = device;
    if (nvrtc_open(&nvrtc, device->facts.arch, &failure->fault) == 0)
        return 0;
    failure->verdict = VERDICT_UNSUPPORTED;
    return -1;
}

/* Put off until memory is needed, so that a process that only compiles takes none. */
static int need_context(struct failure *failure)
{
    int index, device;

    if (state.context)
        return 0;
    index = probe_index(state.device, BACKEND_CUDA);
    if (index < 0)
        return fault_set(&failure->fault, FAULT_UNKNOWN_DEVICE, "CUDA no longer lists the device");
    if (check(cuda.device_get(&device, index), "find the device", failure) < 0 ||
        check(cuda.context_retain(&state.context, device), "open the device", failure) < 0 ||
        check(cuda.context_set(state.context), "open the device", failure) < 0)
        return -1;
    return check(cuda.event_create(&state.start, 0) ?: cuda.event_create(&state.end, 0),
                 "create events", failure);
}

static int allocate(struct memory *memory, struct failure *failure)
{
    if (need_context(failure) < 0)
        return -1;
    return check(cuda.allocate(&memory->address, memory_extent(memory)), "allocate a buffer",
                 failure);
}

static void release(struct memory *memory)
{
    if (memory->address)
        cuda.release(memory->address);
    memory->address = 0;
}

static int write_memory(const struct memory *memory, size_t offset, const void *from, size_t bytes,
                        struct failure *failure)
{
    return check(cuda.write(memory->address + offset, from, bytes), "fill a buffer", failure);
}

static int read_memory(const struct memory *memory, size_t offset, void *to, size_t bytes,
                       struct failure *failure)
{
    return check(cuda.read(to, memory->address + offset, bytes), "read a buffer", failure);
}

static int copy(const struct memory *to, const struct memory *from, struct failure *failure)
{
    return check(cuda.copy(to->address, from->address, memory_extent(from)), "copy a buffer",
                 failure);
}

static int compile(void *unit, const char *extra)
{
    char *text = memory_printf("%s --device-as-default-execution-space %s", nvrtc.target, extra);
    const char *options[MAX_OPTIONS];
    int count = 0, error;
    char *rest;

    for (char *word = strtok_r(text, " ", &rest); word && count < MAX_OPTIONS;
         word = strtok_r(NULL, " ", &rest))
        options[count++] = word;
    error = nvrtc.compile(unit, count, options);
    free(text);
    return error;
}

static void build_failed(void *unit, int error, struct failure *failure)
{
    size_t size = 0;
    char *log;

    nvrtc.log_size(unit, &size);
    log = memory_new(size + 1, 1);
    nvrtc.log(unit, log);
    if (error == NVRTC_COMPILATION) {
        failure->log = event_text(log);
        (void)failure_set(failure, VERDICT_BUILD_FAILED, "NVRTC refused the kernel");
    } else {
        (void)failure_set(failure, VERDICT_UNSUPPORTED, "NVRTC cannot build here (error %d): %s",
                          error, log);
    }
    free(log);
}

static void *make_image(map_key key, const char *source, const char *options,
                        struct failure *failure)
{
    void *unit = NULL, *image = NULL;
    size_t size = 0;
    int error = nvrtc.create(&unit, source, "kernel", 0, NULL, NULL);

    if (!error)
        error = compile(unit, options) ?: nvrtc.image_size(unit, &size);
    if (error) {
        build_failed(unit, error, failure);
    } else {
        image = memory_new(size, 1);
        nvrtc.image(unit, image);
        images_put(key, image, size);
    }
    nvrtc.destroy(&unit);
    return image;
}

static int build(const char *source, const char *options, void **out, struct failure *failure)
{
    const map_key key = key_add_text(key_add_text(KEY_START, source), options);
    void *image = images_get(key) ?: make_image(key, source, options, failure);
    struct program *program;

    if (!image)
        return -1;
    *out = program = memory_new(1, sizeof(*program));
    program->image = image;
    return 0;
}

/* The driver would read arguments that are not there, and the row would get the blame. */
static int check_arguments(void *function, const struct kernel_launch *call,
                           struct failure *failure)
{
    size_t count = 0, offset, size;

    if (!cuda.parameter_info)
        return 0;
    for (; cuda.parameter_info(function, count, &offset, &size) == 0; count++)
        if (count < call->argument_count && size != call->arguments[count].size)
            return failure_set(failure, VERDICT_UNSUPPORTED,
                               "argument %zu of %s has another type than the description gives",
                               count + 1, call->entry);
    if (count != call->argument_count)
        return failure_set(failure, VERDICT_UNSUPPORTED,
                           "%s takes %zu arguments, but the description gives %zu", call->entry,
                           count, call->argument_count);
    return 0;
}

static int launch(void *function, const struct kernel_launch *call, struct failure *failure)
{
    const size_t *grid = call->grid, *block = call->block;
    uint64_t addresses[RUN_SPEC_MAX_ARGUMENTS];
    void *arguments[RUN_SPEC_MAX_ARGUMENTS];
    int error;

    for (size_t i = 0; i < call->argument_count; i++) {
        const struct memory *memory = call->arguments[i].memory;

        addresses[i] = memory ? memory->address + memory->guard : 0;
        arguments[i] = memory ? (void *)&addresses[i] : (void *)call->arguments[i].value;
    }
    error = cuda.launch(function, grid[0], grid[1], grid[2], block[0], block[1], block[2], 0, NULL,
                        arguments, NULL);
    if (error == CUDA_INVALID_VALUE || error == CUDA_LAUNCH_OUT_OF_RESOURCES)
        return failure_set(failure, VERDICT_INVALID, "the device refuses to launch %s: %s",
                           call->entry, cuda_error_name(error));
    return check(error, "launch the kernel", failure);
}

static int find_functions(struct program *program, const struct kernel_launch *calls, size_t count,
                          void **functions, struct failure *failure)
{
    if (!program->module &&
        check(cuda.module_load(&program->module, program->image), "load the kernel", failure) < 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        if (cuda.module_function(&functions[i], program->module, calls[i].entry) != 0)
            return failure_set(failure, VERDICT_UNSUPPORTED,
                               "the source has no extern \"C\" kernel '%s'", calls[i].entry);
        if (check_arguments(functions[i], &calls[i], failure) < 0)
            return -1;
    }
    return 0;
}

static int run(void *program, const struct kernel_launch *calls, size_t count, double *ms,
               struct failure *failure)
{
    void *functions[RUN_SPEC_MAX_STAGES];
    float elapsed = 0;
    int r = 0, error;

    if (find_functions(program, calls, count, functions, failure) < 0)
        return -1;
    cuda.event_record(state.start, NULL);
    for (size_t i = 0; i < count && r == 0; i++)
        r = launch(functions[i], &calls[i], failure);
    cuda.event_record(state.end, NULL);
    /* Even after a failed launch, whose cause may be a fault in the stage before it. */
    error = cuda.synchronize();
    if (error) {
        failure->damaged = true;
        return failure_set(failure, VERDICT_CRASHED, "the kernel faulted: %s",
                           cuda_error_name(error));
    }
    if (r == 0)
        r = check(cuda.event_elapsed(&elapsed, state.start, state.end), "read the clock", failure);
    *ms = elapsed;
    return r;
}

const struct backend backend_cuda = {
    .open = open_device,
    .allocate = allocate,
    .release = release,
    .write = write_memory,
    .read = read_memory,
    .copy = copy,
    .build = build,
    .run = run,
};
