#include "tables/formats/clblast/tuners.h"

#include <string.h>

#include "tables/device/names.h"

#define TUNER(name_, kernel_, entry_point_)                                                        \
    .name = (name_), .kernel = "clblast/" kernel_, .entry_point = (entry_point_)

static const struct tuner_kind kinds[] = {
    { TUNER("xaxpy", "Xaxpy", "XaxpyFastest"), { "n" }, 1 },
    { TUNER("xdot_1", "Xdot", "Xdot"), { "n" }, .half = "WGS1" },
    { TUNER("xdot_2", "Xdot", "XdotEpilogue"), { "n" }, .half = "WGS2" },
    { TUNER("xgemv", "Xgemv", "Xgemv"), { "m", "n" }, 2, .routine = "xgemv" },
    { TUNER("xgemv_fast", "XgemvFast", "XgemvFast"), { "m", "n" }, 2, .routine = "xgemv" },
    { TUNER("xgemv_fast_rot", "XgemvFastRot", "XgemvFastRot"),
      { "m", "n" },
      2,
      .routine = "xgemv" },
    { TUNER("xger", "Xger", "Xger"), { "m", "n" }, 1 },
    { TUNER("xgemm", "Xgemm", "Xgemm"), { "m", "n", "k" }, 2 },
    { TUNER("xgemm_direct", "XgemmDirect", "XgemmDirectTN"), { "m", "n", "k" }, 2 },
    { TUNER("xconvgemm", "Xconvgemm", "XconvgemmNormal"),
      { "channels", "height", "width", "kernel_h", "kernel_w", "num_kernels", "batch_count" } },
    { TUNER("copy", "Copy", "CopyMatrixFast"), { "m", "n" }, 1 },
    { TUNER("pad", "Pad", "CopyPadMatrix"), { "m", "n" }, 1 },
    { TUNER("transpose", "Transpose", "TransposeMatrixFast"), { "m", "n" }, 1 },
    { TUNER("padtranspose", "Padtranspose", "TransposePadMatrix"), { "m", "n" }, 1 },
    { TUNER("invert", "Invert", "TripleMatMul16Part1Lower"), { "n" } },
    { TUNER("gemm_routine", "GemmRoutine", "gemm_kernel_selection") },
    { TUNER("gemm_routine_single_size", "GemmRoutine", "gemm_kernel_selection_single_size"),
      { "m", "n", "k" } },
    { TUNER("trsv_routine", "TrsvRoutine", "trsv_routine"), { "n" } },
    { 0 },
};

static bool is_rival_number(const char *suffix)
{
    return suffix[0] == '_' && suffix[1] && !suffix[1 + strspn(suffix + 1, "0123456789")];
}

/* CLBlast 0.4 to 0.8 numbered GEMV's three kernels, as later releases number rivals. */
static const char *current_name(const char *name)
{
    if (strcmp(name, "xgemv_2") == 0)
        return "xgemv_fast";
    return strcmp(name, "xgemv_3") == 0 ? "xgemv_fast_rot" : name;
}

const struct tuner_kind *tuner_kind_of_name(const char *name)
{
    name = current_name(name);
    for (const struct tuner_kind *kind = kinds; kind->name; kind++) {
        const size_t length = strlen(kind->name);

        if (strncmp(name, kind->name, length) == 0 &&
            (!name[length] || (!kind->half && is_rival_number(name + length))))
            return kind;
    }
    return NULL;
}

const struct tuner_kind *tuner_kind_of_kernel(const char *kernel)
{
    for (const struct tuner_kind *kind = kinds; kind->name; kind++)
        if (names_kernel_key(kind->kernel) == names_kernel_key(kernel))
            return kind;
    return NULL;
}

const struct tuner_kind *tuner_kind_next_half(const struct tuner_kind *kind)
{
    return kind->half && kind[1].half ? kind + 1 : NULL;
}
