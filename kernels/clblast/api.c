#include "kernels/clblast/api.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernels/backend/opencl.h"
#include "kernels/backend/shared_object.h"
#include "kernels/clblast/hooks.h"
#include "kernels/clblast/signatures.h"
#include "tables/base/memory.h"

/* OpenCL's errors pass through; CLBlast's own are below -1000. */
enum {
    STATUS_LOWEST_OF_OPENCL = -1000,
    STATUS_INVALID_DIMENSION = -1017,
    STATUS_INVALID_LOCAL_MEMORY = -2046,
    STATUS_INVALID_BATCH_COUNT = -2049,
};

enum {
    TINY_BYTES = 4096,
};

static const struct {
    int code;
    const char *letter;
    const char *letters_if_result_is_real;
} precisions[PRECISION_COUNT] = {
    [PRECISION_HALF] = { 16, "H", "H" },
    [PRECISION_SINGLE] = { 32, "S", "S" },
    [PRECISION_DOUBLE] = { 64, "D", "D" },
    [PRECISION_COMPLEX_SINGLE] = { 3232, "C", "Sc" },
    [PRECISION_COMPLEX_DOUBLE] = { 6464, "Z", "Dz" },
};

static void *handle;
static int (*override)(cl_device_id device, const char *kernel, int precision, size_t count,
                       const char *const *names, const size_t *values);
static int (*clear_cache)(void);

static int load(struct fault *fault)
{
    static const struct symbol symbols[] = {
        { "CLBlastOverrideParameters", &override },
        { "CLBlastClearCache", &clear_cache },
        { 0 },
    };

    if (!handle)
        handle = shared_object_open(getenv("PARAMD_CLBLAST") ?: "libclblast.so.1", symbols, fault);
    return handle ? 0 : fault_wrap(fault, "CLBlast is not installed");
}

/* CLBlast has no call for this, but its file is named libclblast.so.VERSION. */
char *clblast_version(struct fault *why_not)
{
    struct link_map *loaded;
    AUTO_FREE char *path = NULL;
    char *suffix;

    if (load(why_not) < 0 || dlinfo(handle, RTLD_DI_LINKMAP, &loaded) < 0)
        return NULL;
    path = realpath(loaded->l_name, NULL);
    suffix = path ? strstr(basename(path), ".so.") : NULL;
    return memory_printf("%s", suffix ? suffix + strlen(".so.") : "1");
}

static void *find_function(const struct signature *signature, enum precision precision)
{
    struct fault ignored;
    char symbol[64];

    if (!signature || !precisions[precision].code || load(&ignored) < 0)
        return NULL;
    snprintf(symbol, sizeof(symbol), "CLBlast%s%s%s", signature->result == RESULT_INDEX ? "i" : "",
             signature->result == RESULT_REAL ? precisions[precision].letters_if_result_is_real
                                              : precisions[precision].letter,
             signature->symbol ?: signature->routine);
    return dlsym(handle, symbol);
}

bool clblast_has(const struct routine *routine, enum precision precision)
{
    return find_function(signature_find(routine), precision);
}

int clblast_override(const char *kernel, enum precision precision, json_t *row,
                     struct failure *failure)
{
    AUTO_FREE const char **names = memory_new(json_object_size(row) + 1, sizeof(*names));
    AUTO_FREE size_t *numbers = memory_new(json_object_size(row) + 1, sizeof(*numbers));
    const char *name, *slash = strchr(kernel, '/');
    size_t count = 0;
    json_t *value;
    int r = load(&failure->fault);

    json_object_foreach(row, name, value) {
        names[count] = name;
        numbers[count++] = (size_t)json_integer_value(value);
    }
    if (r == 0) {
        const int status = override(opencl.device, slash ? slash + 1 : kernel,
                                    precisions[precision].code, count, names, numbers);

        if (status != 0)
            r = failure_set(failure, VERDICT_UNSUPPORTED,
                            "CLBlast does not take these parameters for %s (status %d)", kernel,
                            status);
    }
    return r;
}

void clblast_forget_programs(void)
{
    if (handle)
        clear_cache();
}

static int call_failed(const struct routine *routine, int status, struct failure *failure)
{
    if (status == CL_BUILD_PROGRAM_FAILURE || status == CL_INVALID_BINARY)
        return opencl_build_failed(hooks_newest_program(), failure);
    if (status == STATUS_INVALID_LOCAL_MEMORY)
        status = CL_OUT_OF_RESOURCES;
    if (status > STATUS_LOWEST_OF_OPENCL)
        return opencl_launch_failed(status, routine->name, failure);
    return failure_set(failure, VERDICT_UNSUPPORTED, "CLBlast's %s refuses to run (status %d)",
                       routine->name, status);
}

static ssize_t write_unless_clblasts(void *cookie, const char *line, size_t size)
{
    static const char prefix[] = "CLBlast: ";

    (void)cookie;
    if (size >= strlen(prefix) && memcmp(line, prefix, strlen(prefix)) == 0)
        return (ssize_t)size;
    return write(STDERR_FILENO, line, size);
}

/* CLBlast also prints each error that it returns, and stderr is the daemon's log. A search meets
 * thousands, and reports them with their trials. */
static FILE *filtered_stderr(void)
{
    static FILE *stream;

    if (!stream) {
        stream = memory_check(
            fopencookie(NULL, "w", (cookie_io_functions_t){ .write = write_unless_clblasts }));
        setlinebuf(stream);
    }
    return stream;
}

/* Sets `status` to CLBlast's first that is not 0, if any. */
static int invoke(const struct clblast_call *call, size_t repeats, int *status,
                  struct failure *failure)
{
    const struct signature *signature = signature_find(call->routine);
    void *function = find_function(signature, call->precision);
    FILE *const real_stderr = stderr;
    struct batch_lists lists;

    if (!function)
        return failure_set(failure, VERDICT_UNSUPPORTED, "CLBlast has no %s in %s precision",
                           call->routine->name, precision_name(call->precision));
    batch_lists_init(&lists, call);
    *status = 0;
    stderr = filtered_stderr();
    for (size_t i = 0; i < repeats && *status == 0; i++)
        *status = signature->call(function, call, &lists);
    stderr = real_stderr;
    batch_lists_free(&lists);
    return 0;
}

cl_mem clblast_tiny_buffer(void)
{
    static cl_mem buffer;

    if (!buffer)
        buffer = clCreateBuffer(opencl.context, CL_MEM_READ_WRITE, TINY_BYTES, NULL, NULL);
    return buffer;
}

/* A routine compiles its kernels before it looks at the sizes, so an empty call only compiles.
 * TRMV first copies its vector and what comes before it, which must not be nothing. */
int clblast_compile(const struct routine *routine, enum precision precision,
                    struct failure *failure)
{
    const struct clblast_call call = {
        .routine = routine,
        .precision = precision,
        .arrays[1] = { .buffer = clblast_tiny_buffer(), .offset = 1 },
        .queue = opencl.queue,
    };
    int status;

    if (invoke(&call, 1, &status, failure) < 0)
        return -1;
    if (status == 0 || status == STATUS_INVALID_DIMENSION || status == STATUS_INVALID_BATCH_COUNT)
        return 0;
    return call_failed(routine, status, failure);
}

int clblast_enqueue(const struct clblast_call *call, size_t repeats, struct failure *failure)
{
    int status;

    if (invoke(call, repeats, &status, failure) < 0)
        return -1;
    return status == 0 ? 0 : call_failed(call->routine, status, failure);
}
