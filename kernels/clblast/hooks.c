#include "kernels/clblast/hooks.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/backend/salt.h"
#include "tables/base/memory.h"

#define EXPORTED __attribute__((visibility("default")))
#define NEXT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

static void *platform_token;
static cl_program newest_program;

static struct {
    const char *marker;
    char *source;
} capture;

void hooks_set_platform(void *token)
{
    platform_token = token;
}

cl_program hooks_newest_program(void)
{
    return newest_program;
}

void hooks_begin_capture(const char *marker)
{
    capture.marker = marker;
    capture.source = NULL;
}

char *hooks_end_capture(void)
{
    capture.marker = NULL;
    return capture.source;
}

static bool is_in_clblast(const void *address)
{
    Dl_info info;

    return dladdr(address, &info) && strstr(info.dli_fname, "libclblast.so");
}

/* This runs twice in every call that is timed, and dladdr is slow. */
static bool caller_is_clblast(const void *caller)
{
    static const void *known[8];
    static size_t count;

    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i] == caller)
            return true;
    if (!is_in_clblast(caller))
        return false;
    known[count++ % COUNT_OF(known)] = caller;
    return true;
}

EXPORTED cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name,
                                size_t param_value_size, void *param_value,
                                size_t *param_value_size_ret)
{
    static __typeof__(clGetDeviceInfo) *next;
    cl_int error;

    if (!next)
        next = NEXT(clGetDeviceInfo);
    error = next(device, param_name, param_value_size, param_value, param_value_size_ret);
    if (error == CL_SUCCESS && param_name == CL_DEVICE_PLATFORM && param_value && platform_token &&
        caller_is_clblast(__builtin_return_address(0)))
        memcpy(param_value, (const void *)&platform_token, sizeof(platform_token));
    return error;
}

/* Only the host reads the threshold between the two GEMM kernels. Without it in the source, every
 * threshold shares one entry in the driver's cache. */
static void remove_threshold(char *source)
{
    char *line = strstr(source, "#define XGEMM_MIN_INDIRECT_SIZE ");
    const char *rest = line ? strchr(line, '\n') : NULL;

    if (rest && !strstr(rest, "XGEMM_MIN_INDIRECT_SIZE"))
        memmove(line, rest, strlen(rest) + 1);
}

EXPORTED cl_program clCreateProgramWithSource(cl_context context, cl_uint count,
                                              const char **strings, const size_t *lengths,
                                              cl_int *errcode_ret)
{
    char *source;

    if (count != 1 || !lengths || !is_in_clblast(__builtin_return_address(0)))
        return NEXT(clCreateProgramWithSource)(context, count, strings, lengths, errcode_ret);
    source = memory_printf("%.*s%s", (int)lengths[0], strings[0], salt_text());
    if (capture.marker && strstr(source, capture.marker)) {
        free(capture.source);
        capture.source = source;
        if (errcode_ret)
            *errcode_ret = CL_INVALID_OPERATION;
        return NULL;
    }
    remove_threshold(source);
    if (newest_program)
        clReleaseProgram(newest_program);
    newest_program =
        NEXT(clCreateProgramWithSource)(context, 1, (const char **)&source, NULL, errcode_ret);
    if (newest_program)
        clRetainProgram(newest_program);
    free(source);
    return newest_program;
}

/* CLBlast keeps each program's binary for use in other contexts, and the worker has only one. To
 * give a binary, PoCL would compile every kernel in the program, which takes most of a build. */
EXPORTED cl_int clGetProgramInfo(cl_program program, cl_program_info param_name,
                                 size_t param_value_size, void *param_value,
                                 size_t *param_value_size_ret)
{
    const size_t one_byte = 1;

    if ((param_name != CL_PROGRAM_BINARY_SIZES && param_name != CL_PROGRAM_BINARIES) ||
        !param_value || param_value_size != sizeof(one_byte) ||
        !is_in_clblast(__builtin_return_address(0)))
        return NEXT(clGetProgramInfo)(program, param_name, param_value_size, param_value,
                                      param_value_size_ret);
    if (param_name == CL_PROGRAM_BINARY_SIZES)
        memcpy(param_value, &one_byte, sizeof(one_byte));
    return CL_SUCCESS;
}
