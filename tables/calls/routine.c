#include "tables/calls/routine.h"

#include <ctype.h>
#include <string.h>

#include "tables/base/memory.h"

#define MOVERS "clblast/Copy", "clblast/Pad", "clblast/Transpose", "clblast/Padtranspose"
#define PRODUCTS "clblast/Xgemm", "clblast/XgemmDirect", "clblast/GemmRoutine"
#define GEMVS "clblast/Xgemv", "clblast/XgemvFast", "clblast/XgemvFastRot"

static const char *const axpy[] = { "clblast/Xaxpy", NULL };
static const char *const dot[] = { "clblast/Xdot", NULL };
static const char *const ger[] = { "clblast/Xger", NULL };
static const char *const gemv[] = { GEMVS, NULL };
static const char *const trsv[] = { GEMVS, "clblast/TrsvRoutine", NULL };
static const char *const gemm[] = { PRODUCTS, MOVERS, NULL };
static const char *const syrk[] = { "clblast/Xgemm", MOVERS, NULL };
static const char *const trsm[] = { PRODUCTS, MOVERS, "clblast/Invert", NULL };
static const char *const movers[] = { MOVERS, NULL };
static const char *const copy[] = { "clblast/Copy", NULL };
static const char *const conv[] = { "clblast/Xconvgemm", NULL };

#define TRANSPOSE "NTC"
#define TRIANGLE "UL"
#define SIDE "LR"
#define DIAGONAL "NU"
#define TRIANGULAR TRIANGLE, TRANSPOSE, DIAGONAL
#define IMAGE "channels", "height", "width", "kernel_h", "kernel_w"

/* clang-format off */
#define VECTOR(name, kernels) { "clblast", name, kernels, { 0 }, { "n" }, "1", false, false }
#define SQUARE(name, kernels, ...) \
    { "clblast", name, kernels, { __VA_ARGS__ }, { "n" }, "2", false, true }
#define BANDED(name, ...) \
    { "clblast", name, gemv, { __VA_ARGS__ }, { "n", "k" }, "11", false, true }
#define RECTANGLE(name, kernels, flag) \
    { "clblast", name, kernels, { flag }, { "m", "n" }, "11", false, true }
#define SIDED(name, kernels, ...) \
    { "clblast", name, kernels, { SIDE, __VA_ARGS__ }, { "m", "n" }, "21", true, true }
#define RANK_K(name) \
    { "clblast", name, syrk, { TRIANGLE, TRANSPOSE }, { "n", "k" }, "21", true, true }
#define PRODUCT(name, powers, ...) \
    { "clblast", name, gemm, { TRANSPOSE, TRANSPOSE }, { __VA_ARGS__ }, powers, true, true }

static const struct routine routines[] = {
    PRODUCT("gemm", "111", "m", "n", "k"),
    PRODUCT("gemm_batched", "1111", "m", "n", "k", "batch_count"),
    PRODUCT("gemm_strided_batched", "1111", "m", "n", "k", "batch_count"),
    SIDED("symm", gemm, TRIANGLE), SIDED("hemm", gemm, TRIANGLE),
    SIDED("trmm", gemm, TRIANGULAR), SIDED("trsm", trsm, TRIANGULAR),
    RANK_K("syrk"), RANK_K("herk"), RANK_K("syr2k"), RANK_K("her2k"),

    RECTANGLE("gemv", gemv, TRANSPOSE),
    { "clblast", "gbmv", gemv, { TRANSPOSE }, { "m", "n", "kl", "ku" }, "1100", false, true },
    SQUARE("symv", gemv, TRIANGLE), SQUARE("hemv", gemv, TRIANGLE),
    SQUARE("spmv", gemv, TRIANGLE), SQUARE("hpmv", gemv, TRIANGLE),
    BANDED("sbmv", TRIANGLE), BANDED("hbmv", TRIANGLE), BANDED("tbmv", TRIANGULAR),
    SQUARE("trmv", gemv, TRIANGULAR), SQUARE("tpmv", gemv, TRIANGULAR),
    SQUARE("trsv", trsv, TRIANGULAR),

    RECTANGLE("ger", ger, 0), RECTANGLE("geru", ger, 0), RECTANGLE("gerc", ger, 0),
    SQUARE("syr", ger, TRIANGLE), SQUARE("her", ger, TRIANGLE),
    SQUARE("spr", ger, TRIANGLE), SQUARE("hpr", ger, TRIANGLE),
    SQUARE("syr2", ger, TRIANGLE), SQUARE("her2", ger, TRIANGLE),
    SQUARE("spr2", ger, TRIANGLE), SQUARE("hpr2", ger, TRIANGLE),

    VECTOR("axpy", axpy), VECTOR("scal", axpy), VECTOR("copy", axpy), VECTOR("swap", axpy),
    VECTOR("had", axpy),
    { "clblast", "axpy_batched", axpy, { 0 }, { "n", "batch_count" }, "11", false, false },
    VECTOR("dot", dot), VECTOR("dotu", dot), VECTOR("dotc", dot), VECTOR("nrm2", dot),
    VECTOR("asum", dot), VECTOR("sum", dot), VECTOR("amax", dot), VECTOR("amin", dot),
    VECTOR("max", dot), VECTOR("min", dot),

    RECTANGLE("omatcopy", movers, TRANSPOSE),
    { "clblast", "im2col", copy, { 0 }, { IMAGE }, "11111", false, false },
    { "clblast", "col2im", copy, { 0 }, { IMAGE }, "11111", false, false },
    { "clblast", "convgemm", conv, { 0 }, { IMAGE, "num_kernels", "batch_count" },
      "1111111", true, false },
};
/* clang-format on */

static bool is_spelling_of(const char *typed, const char *name)
{
    for (;; typed++, name++) {
        typed += strspn(typed, "_");
        name += strspn(name, "_");
        if (tolower((unsigned char)*typed) != *name)
            return false;
        if (!*name)
            return true;
    }
}

const struct routine *routine_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(routines); i++)
        if (is_spelling_of(name, routines[i].name))
            return &routines[i];
    return NULL;
}

const struct routine *routine_list(size_t *count)
{
    *count = COUNT_OF(routines);
    return routines;
}

size_t routine_flag_count(const struct routine *routine)
{
    size_t count = 0;

    while (count < ROUTINE_MAX_FLAGS && routine->flags[count])
        count++;
    return count;
}

size_t routine_size_count(const struct routine *routine)
{
    return strlen(routine->powers);
}

bool routine_reads(const struct routine *routine, const char *kernel)
{
    for (const char *const *each = routine->kernels; *each; each++)
        if (strcmp(*each, kernel) == 0)
            return true;
    return false;
}

static bool is_helper(const char *kernel)
{
    static const char *const helpers[] = { MOVERS, "clblast/Invert", "clblast/GemmRoutine",
                                           "clblast/TrsvRoutine" };

    for (size_t i = 0; i < COUNT_OF(helpers); i++)
        if (strcmp(helpers[i], kernel) == 0)
            return true;
    return false;
}

bool routine_has_main_kernel(const struct routine *routine, const char *kernel)
{
    /* Moving data is all that some routines do. */
    return !is_helper(kernel) || is_helper(routine->kernels[0]);
}
