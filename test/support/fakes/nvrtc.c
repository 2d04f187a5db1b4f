/* NVRTC, which says on stderr what it was asked to make. Under "nvrtc", the fake devices' file maps
 * each installed soname to its "major", its "minor" and its "archs". */
#include <dlfcn.h>
#include <stdio.h>

#include "test/support/fakes/devices.h"

static char target[64];

static const json_t *release(void)
{
    Dl_info library;

    dladdr(target, &library);
    return json_object_get(fake_devices("nvrtc"), basename(library.dli_fname));
}

FUNCTION(nvrtcVersion, int *major, int *minor)
{
    *major = fake_number(release(), "major");
    *minor = fake_number(release(), "minor");
    return !release();
}

FUNCTION(nvrtcGetNumSupportedArchs, int *count)
{
    *count = (int)json_array_size(json_object_get(release(), "archs"));
    return 0;
}

FUNCTION(nvrtcGetSupportedArchs, int *archs)
{
    json_t *arch;
    size_t i;

    json_array_foreach(json_object_get(release(), "archs"), i, arch)
        archs[i] = (int)json_integer_value(arch);
    return 0;
}

FUNCTION(nvrtcCompileProgram, void *program, int count, const char *const *options)
{
    (void)program;
    snprintf(target, sizeof(target), "%s", count > 0 ? options[0] : "");
    return 0;
}

static int make(const char *kind, size_t *bytes)
{
    fprintf(stderr, "NVRTC %d made %s with %s\n", fake_number(release(), "major"), kind, target);
    *bytes = 1;
    return 0;
}

FUNCTION(nvrtcGetCUBINSize, void *program, size_t *bytes)
{
    (void)program;
    return make("CUBIN", bytes);
}

FUNCTION(nvrtcGetPTXSize, void *program, size_t *bytes)
{
    (void)program;
    return make("PTX", bytes);
}

static int succeed(void)
{
    return 0;
}

#define IDLE(name) EXPORT int name(void) __attribute__((alias("succeed")))

IDLE(nvrtcCreateProgram);
IDLE(nvrtcDestroyProgram);
IDLE(nvrtcGetProgramLogSize);
IDLE(nvrtcGetProgramLog);
IDLE(nvrtcGetCUBIN);
IDLE(nvrtcGetPTX);
