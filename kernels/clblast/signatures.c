#include "kernels/clblast/signatures.h"

#include <stdlib.h>
#include <string.h>

#include "tables/base/memory.h"

/* clang-format off */

/* A signature is a list of _(type, value) pairs. It is expanded once for the types of a function's
 * parameters and once for its arguments, so that the two cannot disagree. */
#define TYPE(type, value) type,
#define VALUE(type, value) value,

#define OPTIONS_1(_) _(int, c->options[0])
#define OPTIONS_2(_) OPTIONS_1(_) _(int, c->options[1])
#define OPTIONS_3(_) OPTIONS_2(_) _(int, c->options[2])
#define OPTIONS_4(_) OPTIONS_3(_) _(int, c->options[3])
#define OPTIONS_5(_) OPTIONS_4(_) _(int, c->options[4])

#define SIZE(_, i) _(size_t, c->sizes[i])
#define SIZES_1(_) SIZE(_, 0)
#define SIZES_2(_) SIZES_1(_) SIZE(_, 1)
#define SIZES_3(_) SIZES_2(_) SIZE(_, 2)
#define SIZES_4(_) SIZES_3(_) SIZE(_, 3)
#define SIZES_11(_) \
    SIZES_4(_) SIZE(_, 4) SIZE(_, 5) SIZE(_, 6) SIZE(_, 7) SIZE(_, 8) SIZE(_, 9) SIZE(_, 10)

/* T is the member of clblast_scalar for the precision, and R the one for its real part. */
#define ALPHA(_, T) _(__typeof__(c->alpha.T), c->alpha.T)
#define BETA(_, T) _(__typeof__(c->beta.T), c->beta.T)
#define ALPHAS(_) _(const void *, lists->alphas)
#define BETAS(_) _(const void *, lists->betas)

#define PACKED(_, i) _(cl_mem, c->arrays[i].buffer) _(size_t, c->arrays[i].offset)
#define ARRAY(_, i) PACKED(_, i) _(size_t, c->arrays[i].step)
#define STRIDED(_, i) ARRAY(_, i) _(size_t, c->arrays[i].stride)
#define LISTED(_, i) \
    _(cl_mem, c->arrays[i].buffer) _(const size_t *, lists->offsets[i]) _(size_t, c->arrays[i].step)

#define COPY(_, T, R) SIZES_1(_) ARRAY(_, 0) ARRAY(_, 1)
#define SCAL(_, T, R) SIZES_1(_) ALPHA(_, T) ARRAY(_, 0)
#define AXPY(_, T, R) SCAL(_, T, R) ARRAY(_, 1)
#define HAD(_, T, R) AXPY(_, T, R) BETA(_, T) ARRAY(_, 2)
#define NRM2(_, T, R) SIZES_1(_) PACKED(_, 0) ARRAY(_, 1)
#define DOT(_, T, R) NRM2(_, T, R) ARRAY(_, 2)

#define PRODUCT(_, T, R) ALPHA(_, T) ARRAY(_, 0) ARRAY(_, 1) BETA(_, R) ARRAY(_, 2)
#define GEMV(_, T, R) OPTIONS_2(_) SIZES_2(_) PRODUCT(_, T, T)
#define GBMV(_, T, R) OPTIONS_2(_) SIZES_4(_) PRODUCT(_, T, T)
#define SYMV(_, T, R) OPTIONS_2(_) SIZES_1(_) PRODUCT(_, T, T)
#define SPMV(_, T, R) \
    OPTIONS_2(_) SIZES_1(_) ALPHA(_, T) PACKED(_, 0) ARRAY(_, 1) BETA(_, T) ARRAY(_, 2)
#define TRMV(_, T, R) OPTIONS_4(_) SIZES_1(_) ARRAY(_, 0) ARRAY(_, 1)
#define TBMV(_, T, R) OPTIONS_4(_) SIZES_2(_) ARRAY(_, 0) ARRAY(_, 1)
#define TPMV(_, T, R) OPTIONS_4(_) SIZES_1(_) PACKED(_, 0) ARRAY(_, 1)

#define GER(_, T, R) OPTIONS_1(_) SIZES_2(_) ALPHA(_, T) ARRAY(_, 0) ARRAY(_, 1) ARRAY(_, 2)
#define HER(_, T, R) OPTIONS_2(_) SIZES_1(_) ALPHA(_, R) ARRAY(_, 0) ARRAY(_, 1)
#define HPR(_, T, R) OPTIONS_2(_) SIZES_1(_) ALPHA(_, R) ARRAY(_, 0) PACKED(_, 1)
#define HER2(_, T, R) HER(_, T, T) ARRAY(_, 2)
#define HPR2(_, T, R) HER(_, T, T) PACKED(_, 2)

#define GEMM(_, T, R) OPTIONS_3(_) SIZES_3(_) PRODUCT(_, T, T)
#define SYMM(_, T, R) OPTIONS_3(_) SIZES_2(_) PRODUCT(_, T, T)
#define HER2K(_, T, R) OPTIONS_3(_) SIZES_2(_) PRODUCT(_, T, R)
#define SYRK(_, T, R) OPTIONS_3(_) SIZES_2(_) ALPHA(_, T) ARRAY(_, 0) BETA(_, T) ARRAY(_, 1)
#define HERK(_, T, R) SYRK(_, R, R)
#define TRMM(_, T, R) OPTIONS_5(_) SIZES_2(_) ALPHA(_, T) ARRAY(_, 0) ARRAY(_, 1)

#define OMATCOPY(_, T, R) OPTIONS_2(_) SIZES_2(_) ALPHA(_, T) ARRAY(_, 0) ARRAY(_, 1)
#define IM2COL(_, T, R) OPTIONS_1(_) SIZES_11(_) PACKED(_, 0) PACKED(_, 1)
#define CONVGEMM(_, T, R) \
    OPTIONS_1(_) SIZES_11(_) SIZE(_, 11) SIZE(_, 12) PACKED(_, 0) PACKED(_, 1) PACKED(_, 2)
#define AXPY_BATCHED(_, T, R) SIZES_1(_) ALPHAS(_) LISTED(_, 0) LISTED(_, 1) SIZE(_, 1)
#define GEMM_BATCHED(_, T, R) \
    OPTIONS_3(_) SIZES_3(_) ALPHAS(_) LISTED(_, 0) LISTED(_, 1) BETAS(_) LISTED(_, 2) SIZE(_, 3)
#define GEMM_STRIDED(_, T, R) \
    OPTIONS_3(_) SIZES_3(_) ALPHA(_, T) STRIDED(_, 0) STRIDED(_, 1) BETA(_, T) STRIDED(_, 2) \
    SIZE(_, 3)

#define CALL_AS(SIGNATURE, T, R) \
    ((int (*)(SIGNATURE(TYPE, T, R) const cl_command_queue *, cl_event *))function)( \
        SIGNATURE(VALUE, T, R) &c->queue, c->last_kernel)

/* A routine's five forms differ only in the type of their scalars, which go by value. */
#define CALLER(name, SIGNATURE) \
    static int name(void *function, const struct clblast_call *c, const struct batch_lists *lists) \
    { \
        (void)lists; \
        if (c->precision == PRECISION_HALF) \
            return CALL_AS(SIGNATURE, half, half); \
        if (c->precision == PRECISION_SINGLE) \
            return CALL_AS(SIGNATURE, single, single); \
        if (c->precision == PRECISION_DOUBLE) \
            return CALL_AS(SIGNATURE, twice, twice); \
        if (c->precision == PRECISION_COMPLEX_SINGLE) \
            return CALL_AS(SIGNATURE, complex_single, single); \
        return CALL_AS(SIGNATURE, complex_twice, twice); \
    }

CALLER(copy, COPY) CALLER(scal, SCAL) CALLER(axpy, AXPY) CALLER(had, HAD)
CALLER(nrm2, NRM2) CALLER(dot, DOT)
CALLER(gemv, GEMV) CALLER(gbmv, GBMV) CALLER(symv, SYMV) CALLER(spmv, SPMV)
CALLER(trmv, TRMV) CALLER(tbmv, TBMV) CALLER(tpmv, TPMV)
CALLER(ger, GER) CALLER(her, HER) CALLER(hpr, HPR) CALLER(her2, HER2) CALLER(hpr2, HPR2)
CALLER(gemm, GEMM) CALLER(symm, SYMM) CALLER(her2k, HER2K) CALLER(syrk, SYRK) CALLER(herk, HERK)
CALLER(trmm, TRMM) CALLER(omatcopy, OMATCOPY) CALLER(im2col, IM2COL) CALLER(convgemm, CONVGEMM)
CALLER(axpy_batched, AXPY_BATCHED) CALLER(gemm_batched, GEMM_BATCHED)
CALLER(gemm_strided, GEMM_STRIDED)

#define PLAIN(routine, caller) { routine, caller, RESULT_PLAIN, NULL }
#define REAL(routine) { routine, nrm2, RESULT_REAL, NULL }
#define INDEX(routine) { routine, nrm2, RESULT_INDEX, NULL }

static const struct signature signatures[] = {
    PLAIN("gemm", gemm), PLAIN("symm", symm), PLAIN("hemm", symm),
    PLAIN("trmm", trmm), PLAIN("trsm", trmm),
    PLAIN("syrk", syrk), PLAIN("herk", herk), PLAIN("syr2k", symm), PLAIN("her2k", her2k),

    PLAIN("gemv", gemv), PLAIN("gbmv", gbmv), PLAIN("symv", symv), PLAIN("hemv", symv),
    PLAIN("spmv", spmv), PLAIN("hpmv", spmv), PLAIN("sbmv", gemv), PLAIN("hbmv", gemv),
    PLAIN("trmv", trmv), PLAIN("tbmv", tbmv), PLAIN("tpmv", tpmv), PLAIN("trsv", trmv),

    PLAIN("ger", ger), PLAIN("geru", ger), PLAIN("gerc", ger),
    PLAIN("syr", her), PLAIN("her", her), PLAIN("spr", hpr), PLAIN("hpr", hpr),
    PLAIN("syr2", her2), PLAIN("her2", her2), PLAIN("spr2", hpr2), PLAIN("hpr2", hpr2),

    PLAIN("axpy", axpy), PLAIN("scal", scal), PLAIN("copy", copy), PLAIN("swap", copy),
    PLAIN("had", had), PLAIN("dot", dot), PLAIN("dotu", dot), PLAIN("dotc", dot),
    REAL("nrm2"), REAL("asum"), REAL("sum"),
    INDEX("amax"), INDEX("amin"), INDEX("max"), INDEX("min"),

    PLAIN("omatcopy", omatcopy), PLAIN("im2col", im2col), PLAIN("col2im", im2col),
    PLAIN("convgemm", convgemm),
    { "axpy_batched", axpy_batched, RESULT_PLAIN, "axpyBatched" },
    { "gemm_batched", gemm_batched, RESULT_PLAIN, "gemmBatched" },
    { "gemm_strided_batched", gemm_strided, RESULT_PLAIN, "gemmStridedBatched" },
};

/* clang-format on */

const struct signature *signature_find(const struct routine *routine)
{
    for (size_t i = 0; i < COUNT_OF(signatures); i++)
        if (strcmp(signatures[i].routine, routine->name) == 0)
            return &signatures[i];
    return NULL;
}

static void *repeat_scalar(const union clblast_scalar *scalar, size_t size, size_t count)
{
    char *list = memory_new(count + 1, size);

    for (size_t i = 0; i < count; i++)
        memcpy(list + i * size, scalar, size);
    return list;
}

void batch_lists_init(struct batch_lists *lists, const struct clblast_call *call)
{
    const struct signature *signature = signature_find(call->routine);
    const size_t count = call->sizes[routine_size_count(call->routine) - 1];

    *lists = (struct batch_lists){ 0 };
    if (signature->call != axpy_batched && signature->call != gemm_batched)
        return;
    lists->alphas = repeat_scalar(&call->alpha, precision_bytes(call->precision), count);
    lists->betas = repeat_scalar(&call->beta, precision_bytes(call->precision), count);
    for (size_t i = 0; i < CLBLAST_MAX_ARRAYS; i++) {
        lists->offsets[i] = memory_new(count + 1, sizeof(size_t));
        for (size_t batch = 0; batch < count; batch++)
            lists->offsets[i][batch] = call->arrays[i].offset + batch * call->arrays[i].stride;
    }
}

void batch_lists_free(struct batch_lists *lists)
{
    free(lists->alphas);
    free(lists->betas);
    for (size_t i = 0; i < CLBLAST_MAX_ARRAYS; i++)
        free(lists->offsets[i]);
}
