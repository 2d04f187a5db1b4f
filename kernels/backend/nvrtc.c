#include "kernels/backend/nvrtc.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/backend/cuda_api.h"
#include "kernels/backend/shared_object.h"
#include "tables/base/memory.h"

enum image_kind {
    IMAGE_MACHINE_CODE,
    IMAGE_PTX,
};

/* Versions are numbered as the driver's are: 12040 is 12.4. Architectures are as in sm_90. */
struct release {
    int version;
    int nearest_arch; /* the newest that it knows and that is not beyond the device's; or 0 */
};

static const char *const sonames[] = { "libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2" };

static int read_arch(const char *name)
{
    char *end;
    const long major = strtol(name + strcspn(name, "0123456789"), &end, 10);

    return (int)(10 * major + (*end == '.' ? strtol(end + 1, NULL, 10) : 0));
}

static bool inspect(const char *soname, int arch, struct release *release)
{
    int (*version)(int *major, int *minor), (*count_archs)(int *count), (*list_archs)(int *archs);
    const struct symbol symbols[] = {
        { "nvrtcVersion", &version },
        { "nvrtcGetNumSupportedArchs", &count_archs },
        { "nvrtcGetSupportedArchs", &list_archs },
        { 0 },
    };
    int major, minor, count, *archs;
    struct fault ignored;

    if (!shared_object_open(soname, symbols, &ignored) || version(&major, &minor) != 0 ||
        count_archs(&count) != 0)
        return false;
    *release = (struct release){ .version = 1000 * major + 10 * minor };
    archs = memory_new((size_t)count + 1, sizeof(*archs));
    list_archs(archs);
    for (int i = 0; i < count; i++)
        if (archs[i] <= arch && archs[i] > release->nearest_arch)
            release->nearest_arch = archs[i];
    free(archs);
    return true;
}

/* A driver runs the machine code of its own major version, but no PTX that is newer than itself. */
static bool can_make(const struct release *release, enum image_kind kind, int arch, int driver)
{
    if (kind == IMAGE_PTX)
        return release->nearest_arch > 0 && release->version <= driver;
    return release->nearest_arch == arch && release->version / 1000 <= driver / 1000;
}

static int adopt(struct nvrtc *nvrtc, const char *soname, enum image_kind kind, int arch,
                 struct fault *fault)
{
    const bool is_ptx = kind == IMAGE_PTX;
    const struct symbol symbols[] = {
        { "nvrtcCreateProgram", &nvrtc->create },
        { "nvrtcDestroyProgram", &nvrtc->destroy },
        { "nvrtcCompileProgram", &nvrtc->compile },
        { "nvrtcGetProgramLogSize", &nvrtc->log_size },
        { "nvrtcGetProgramLog", &nvrtc->log },
        { is_ptx ? "nvrtcGetPTXSize" : "nvrtcGetCUBINSize", &nvrtc->image_size },
        { is_ptx ? "nvrtcGetPTX" : "nvrtcGetCUBIN", &nvrtc->image },
        { 0 },
    };
    void *handle = shared_object_open(soname, symbols, fault);

    if (!handle)
        return -1;
    nvrtc->add_name = dlsym(handle, "nvrtcAddNameExpression");
    nvrtc->lowered_name = dlsym(handle, "nvrtcGetLoweredName");
    snprintf(nvrtc->target, sizeof(nvrtc->target), "--gpu-architecture=%s_%d",
             is_ptx ? "compute" : "sm", arch);
    return 0;
}

/* CUDA 13 dropped the GPUs before Turing, and CUDA 12 those before Maxwell. */
static int advise_major_version(int arch, int driver)
{
    const int last = arch < 50 ? 11 : 12;

    return arch < 75 && last < driver / 1000 ? last : driver / 1000;
}

int nvrtc_open(struct nvrtc *nvrtc, const char *arch_name, struct fault *fault)
{
    const int arch = read_arch(arch_name ?: "");
    struct release release;
    int driver;

    if (cuda_driver_version(&driver, fault) < 0)
        return -1;
    for (enum image_kind kind = IMAGE_MACHINE_CODE; kind <= IMAGE_PTX; kind++)
        for (size_t i = 0; i < COUNT_OF(sonames); i++)
            if (inspect(sonames[i], arch, &release) && can_make(&release, kind, arch, driver))
                return adopt(nvrtc, sonames[i], kind, release.nearest_arch, fault);
    return fault_set(fault, FAULT_UNSUPPORTED,
                     "kernels cannot be built for CUDA on sm_%d: install NVRTC (libnvrtc.so) of "
                     "CUDA %d",
                     arch, advise_major_version(arch, driver));
}

int nvrtc_open_any(struct nvrtc *nvrtc, struct fault *fault)
{
    struct release release;

    for (size_t i = 0; i < COUNT_OF(sonames); i++)
        if (inspect(sonames[i], INT_MAX, &release))
            return adopt(nvrtc, sonames[i], IMAGE_PTX, release.nearest_arch, fault);
    return fault_set(fault, FAULT_UNSUPPORTED, "NVRTC (libnvrtc.so) is not installed");
}
