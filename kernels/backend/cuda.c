#include "kernels/backend/backend.h"
#include "kernels/backend/cuda_api.h"
#include "kernels/backend/cuda_image.h"
#include "kernels/backend/probe.h"

struct program {
    const struct cuda_image *image;
    void *module; /* loaded for the first run */
};

static struct {
    const struct worker_device *device;
    void *context, *start, *end;
} state;

static struct nvrtc nvrtc;

/* For a driver's error that no kernel's parameters can be blamed for. */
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
    if ((device ? nvrtc_open(&nvrtc, device->facts.arch, &failure->fault)
                : nvrtc_open_any(&nvrtc, &failure->fault)) == 0)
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

static int build(const struct program_text *text, void **out, struct failure *failure)
{
    const struct cuda_image *image = cuda_image_make(&nvrtc, text, failure);
    struct program *program;

    if (!image)
        return -1;
    *out = program = memory_new(1, sizeof(*program));
    program->image = image;
    return 0;
}

/* The driver would read arguments that are not there, and the row would get the blame. */
static int check_arguments(void *function, const struct kernel_launch *launch,
                           struct failure *failure)
{
    size_t count = 0, offset, size;

    if (!cuda.parameter_info)
        return 0;
    for (; cuda.parameter_info(function, count, &offset, &size) == 0; count++)
        if (count < launch->argument_count && size != launch->arguments[count].size)
            return failure_set(failure, VERDICT_UNSUPPORTED,
                               "argument %zu of %s has another type than the description gives",
                               count + 1, launch->entry);
    if (count != launch->argument_count)
        return failure_set(failure, VERDICT_UNSUPPORTED,
                           "%s takes %zu arguments, but the description gives %zu", launch->entry,
                           count, launch->argument_count);
    return 0;
}

static int enqueue(void *function, const struct kernel_launch *launch, struct failure *failure)
{
    const size_t *grid = launch->grid, *block = launch->block;
    uint64_t addresses[RUN_SPEC_MAX_ARGUMENTS];
    void *arguments[RUN_SPEC_MAX_ARGUMENTS];
    int error;

    for (size_t i = 0; i < launch->argument_count; i++) {
        const struct memory *memory = launch->arguments[i].memory;

        addresses[i] = memory ? memory->address + memory->guard : 0;
        arguments[i] = memory ? (void *)&addresses[i] : (void *)launch->arguments[i].value;
    }
    error = cuda.launch(function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                        launch->shared_bytes, NULL, arguments, NULL);
    if (error == CUDA_INVALID_VALUE || error == CUDA_LAUNCH_OUT_OF_RESOURCES)
        return failure_set(failure, VERDICT_INVALID, "the device refuses to launch %s: %s",
                           launch->entry, cuda_error_name(error));
    return check(error, "launch the kernel", failure);
}

static int fill_symbol(const struct program *program, const struct device_symbol *symbol,
                       struct failure *failure)
{
    const char *name = cuda_image_find_name(program->image, symbol->name);
    const struct memory *from = symbol->memory;
    uint64_t address;
    size_t bytes;

    if (!cuda.module_variable || cuda.module_variable(&address, &bytes, program->module, name) != 0)
        return failure_set(failure, VERDICT_UNSUPPORTED, "the source has no variable '%s'",
                           symbol->name);
    if (bytes < from->bytes)
        return failure_set(failure, VERDICT_UNSUPPORTED,
                           "%s holds %zu bytes, but its buffer has %zu", symbol->name, bytes,
                           from->bytes);
    return check(cuda.copy(address, from->address + from->guard, from->bytes), "fill a symbol",
                 failure);
}

/* A kernel gets more than 48 KiB only if it asks. An earlier stage may have asked for more. */
static int reserve_shared(void *const *functions, const struct kernel_launch *launches,
                          size_t stage, struct failure *failure)
{
    const size_t bytes = launches[stage].shared_bytes;

    for (size_t i = 0; i < stage; i++)
        if (functions[i] == functions[stage] && launches[i].shared_bytes >= bytes)
            return 0;
    if (!bytes || !cuda.function_set ||
        cuda.function_set(functions[stage], CUDA_MAX_DYNAMIC_SHARED_BYTES, (int)bytes) == 0)
        return 0;
    return failure_set(failure, VERDICT_INVALID,
                       "the device cannot give %s %zu bytes of dynamic shared memory",
                       launches[stage].entry, bytes);
}

static int prepare(const struct kernel_launch *launch, void **function, struct failure *failure)
{
    struct program *program = launch->program;
    const char *name = cuda_image_find_name(program->image, launch->entry);

    if (!program->module &&
        check(cuda.module_load(&program->module, cuda_image_code(program->image)),
              "load the kernel", failure) < 0)
        return -1;
    if (cuda.module_function(function, program->module, name) != 0)
        return failure_set(failure, VERDICT_UNSUPPORTED, "the source has no kernel '%s'",
                           launch->entry);
    for (size_t i = 0; i < launch->symbol_count; i++)
        if (fill_symbol(program, &launch->symbols[i], failure) < 0)
            return -1;
    return check_arguments(*function, launch, failure);
}

static int run(const struct kernel_launch *launches, size_t count, double *ms,
               struct failure *failure)
{
    void *functions[RUN_SPEC_MAX_STAGES];
    float elapsed = 0;
    int r = 0, error;

    for (size_t i = 0; i < count; i++)
        if (prepare(&launches[i], &functions[i], failure) < 0 ||
            reserve_shared(functions, launches, i, failure) < 0)
            return -1;
    cuda.event_record(state.start, NULL);
    for (size_t i = 0; i < count && r == 0; i++)
        r = enqueue(functions[i], &launches[i], failure);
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
