/* The wrappers of CLBlast's C++ templates, which its Netlib API calls too. */
#include "client/clblast/mangled.h"
#include "client/clblast/wrapper.h"

/* Passed as std::complex is. OpenCL's own types are aligned differently. */
struct complex_float {
    float s[2];
};

struct complex_double {
    double s[2];
};

#define SYMBOL(name, type, parameters) "_ZN7clblast" name "I" type "EENS_10StatusCodeE" parameters

/* `name` is the template's, after its length, and `type` is its mangled argument. */
#define ONE(routine, name, LIST, precision, T, type, REFER)                                        \
    WRAP_ROUTINE(wrap_##routine##_##precision, SYMBOL(name, type, MANGLED_##LIST(REFER)),          \
                 #routine, PRECISION_##precision, LIST, T)

#define FULL(routine, name, LIST)                                                                  \
    ONE(routine, name, LIST, SINGLE, float, "f", REFER_IN_REAL)                                    \
    ONE(routine, name, LIST, DOUBLE, double, "d", REFER_IN_REAL)
#define REAL(routine, name, LIST)                                                                  \
    ONE(routine, name, LIST, HALF, cl_half, "t", REFER_IN_REAL) FULL(routine, name, LIST)
#define COMPLEX_WITH(routine, name, LIST, c, z)                                                    \
    ONE(routine, name, LIST, COMPLEX_SINGLE, struct complex_float, c, REFER_IN_COMPLEX)            \
    ONE(routine, name, LIST, COMPLEX_DOUBLE, struct complex_double, z, REFER_IN_COMPLEX)
#define COMPLEX(...) COMPLEX_WITH(__VA_ARGS__, "St7complexIfE", "St7complexIdE")
#define ALL(...) REAL(__VA_ARGS__) COMPLEX(__VA_ARGS__)
#define SOLVER(...) FULL(__VA_ARGS__) COMPLEX(__VA_ARGS__)

/* The data is complex, but the template's argument is the type of the real scalars. */
#define HERMITIAN(routine, name, LIST)                                                             \
    ONE(routine, name, LIST, COMPLEX_SINGLE, float, "f", REFER_IN_REAL)                            \
    ONE(routine, name, LIST, COMPLEX_DOUBLE, double, "d", REFER_IN_REAL)

#define BUFFER_SIZE(precision, type, REFER)                                                        \
    WRAP_BUFFER_SIZE(wrap_buffer_size_##precision,                                                 \
                     SYMBOL("18GemmTempBufferSize", type, MANGLED_GEMM_BUFFER_SIZE(REFER)),        \
                     "gemm", PRECISION_##precision, GEMM_BUFFER_SIZE, void)

/* clang-format off */
ALL(swap, "4Swap", SWAP)        ALL(copy, "4Copy", SWAP)        ALL(scal, "4Scal", SCAL)
ALL(axpy, "4Axpy", AXPY)        ALL(had, "3Had", HAD)
REAL(dot, "3Dot", DOT)          COMPLEX(dotu, "4Dotu", DOT)     COMPLEX(dotc, "4Dotc", DOT)
ALL(nrm2, "4Nrm2", NORM)        ALL(asum, "4Asum", NORM)        ALL(sum, "3Sum", NORM)
ALL(amax, "4Amax", NORM)        ALL(amin, "4Amin", NORM)
ALL(max, "3Max", NORM)          ALL(min, "3Min", NORM)

ALL(gemv, "4Gemv", GEMV)        ALL(gbmv, "4Gbmv", GBMV)        SOLVER(trsv, "4Trsv", TRMV)
REAL(symv, "4Symv", SYMV)       REAL(sbmv, "4Sbmv", SBMV)       REAL(spmv, "4Spmv", SPMV)
COMPLEX(hemv, "4Hemv", SYMV)    COMPLEX(hbmv, "4Hbmv", SBMV)    COMPLEX(hpmv, "4Hpmv", SPMV)
ALL(trmv, "4Trmv", TRMV)        ALL(tbmv, "4Tbmv", TBMV)        ALL(tpmv, "4Tpmv", TPMV)
REAL(ger, "3Ger", GER)          COMPLEX(geru, "4Geru", GER)     COMPLEX(gerc, "4Gerc", GER)
REAL(syr, "3Syr", SYR)          HERMITIAN(her, "3Her", SYR)
REAL(spr, "3Spr", SPR)          HERMITIAN(hpr, "3Hpr", SPR)
REAL(syr2, "4Syr2", SYR2)       COMPLEX(her2, "4Her2", SYR2)
REAL(spr2, "4Spr2", SPR2)       COMPLEX(hpr2, "4Hpr2", SPR2)

ALL(gemm, "4Gemm", GEMM_WITH_BUFFER)
ALL(symm, "4Symm", SYMM)        COMPLEX(hemm, "4Hemm", SYMM)
ALL(trmm, "4Trmm", TRMM)        SOLVER(trsm, "4Trsm", TRMM)
ALL(syrk, "4Syrk", SYRK)        HERMITIAN(herk, "4Herk", SYRK)
ALL(syr2k, "5Syr2k", SYR2K)
COMPLEX_WITH(her2k, "5Her2k", HER2K, "St7complexIfEf", "St7complexIdEd")

ALL(omatcopy, "8Omatcopy", OMATCOPY)
ALL(im2col, "6Im2col", IM2COL)  ALL(col2im, "6Col2im", IM2COL)
REAL(convgemm, "8Convgemm", CONVGEMM)
ALL(axpy_batched, "11AxpyBatched", AXPY_BATCHED)
ALL(gemm_batched, "11GemmBatched", GEMM_BATCHED)
ALL(gemm_strided_batched, "18GemmStridedBatched", GEMM_STRIDED)

BUFFER_SIZE(HALF, "t", REFER_IN_REAL)
BUFFER_SIZE(SINGLE, "f", REFER_IN_REAL)
BUFFER_SIZE(DOUBLE, "d", REFER_IN_REAL)
BUFFER_SIZE(COMPLEX_SINGLE, "St7complexIfE", REFER_IN_COMPLEX)
BUFFER_SIZE(COMPLEX_DOUBLE, "St7complexIdE", REFER_IN_COMPLEX)
