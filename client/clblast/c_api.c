/* The wrappers of CLBlast's C API. */
#include "client/clblast/wrapper.h"

/* The symbol is "CLBlast", a prefix for the precision, and the name. */
#define ONE(prefix, name, routine, precision, LIST, T)                                             \
    WRAP_ROUTINE(wrap_##prefix##name, "CLBlast" #prefix #name, #routine, PRECISION_##precision,    \
                 LIST, T)

#define REAL_WITH(h, s, d, name, routine, LIST)                                                    \
    ONE(h, name, routine, HALF, LIST, cl_half)                                                     \
    ONE(s, name, routine, SINGLE, LIST, float)                                                     \
    ONE(d, name, routine, DOUBLE, LIST, double)
#define COMPLEX_WITH(c, z, name, routine, LIST)                                                    \
    ONE(c, name, routine, COMPLEX_SINGLE, LIST, cl_float2)                                         \
    ONE(z, name, routine, COMPLEX_DOUBLE, LIST, cl_double2)

#define REAL(name, LIST) REAL_WITH(H, S, D, name, name, LIST)
#define COMPLEX(name, LIST) COMPLEX_WITH(C, Z, name, name, LIST)
#define ALL_AS(name, routine, LIST)                                                                \
    REAL_WITH(H, S, D, name, routine, LIST) COMPLEX_WITH(C, Z, name, routine, LIST)
#define ALL(name, LIST) ALL_AS(name, name, LIST)

/* BLAS's irregular routines: those with a real result, with an index, and with real scalars. */
#define SUM(name) REAL(name, NORM) COMPLEX_WITH(Sc, Dz, name, name, NORM)
#define INDEX(name) REAL_WITH(iH, iS, iD, name, name, NORM) COMPLEX_WITH(iC, iZ, name, name, NORM)
#define HERMITIAN(name, LIST)                                                                      \
    ONE(C, name, name, COMPLEX_SINGLE, LIST, float)                                                \
    ONE(Z, name, name, COMPLEX_DOUBLE, LIST, double)

#define BUFFER_SIZE(prefix, precision)                                                             \
    WRAP_BUFFER_SIZE(wrap_##prefix##_buffer_size, "CLBlast" #prefix "GemmTempBufferSize", "gemm",  \
                     PRECISION_##precision, GEMM_BUFFER_SIZE, void)

/* clang-format off */
ALL(swap, SWAP)         ALL(copy, SWAP)         ALL(scal, SCAL)         ALL(axpy, AXPY)
REAL(dot, DOT)          COMPLEX(dotu, DOT)      COMPLEX(dotc, DOT)      ALL(had, HAD)
SUM(nrm2)               SUM(asum)               SUM(sum)
INDEX(amax)             INDEX(amin)             INDEX(max)              INDEX(min)

ALL(gemv, GEMV)         ALL(gbmv, GBMV)
REAL(symv, SYMV)        REAL(sbmv, SBMV)        REAL(spmv, SPMV)
COMPLEX(hemv, SYMV)     COMPLEX(hbmv, SBMV)     COMPLEX(hpmv, SPMV)
ALL(trmv, TRMV)         ALL(tbmv, TBMV)         ALL(tpmv, TPMV)
REAL(ger, GER)          COMPLEX(geru, GER)      COMPLEX(gerc, GER)
REAL(syr, SYR)          REAL(spr, SPR)          REAL(syr2, SYR2)        REAL(spr2, SPR2)
HERMITIAN(her, SYR)     HERMITIAN(hpr, SPR)     COMPLEX(her2, SYR2)     COMPLEX(hpr2, SPR2)

ALL(gemm, GEMM)         ALL(symm, SYMM)         COMPLEX(hemm, SYMM)     ALL(trmm, TRMM)
ALL(syrk, SYRK)         HERMITIAN(herk, SYRK)   ALL(syr2k, SYR2K)       COMPLEX(her2k, HER2K)
ALL(omatcopy, OMATCOPY) ALL(im2col, IM2COL)     ALL(col2im, IM2COL)     REAL(convgemm, CONVGEMM)

ALL_AS(axpyBatched, axpy_batched, AXPY_BATCHED)
ALL_AS(gemmBatched, gemm_batched, GEMM_BATCHED)
ALL_AS(gemmStridedBatched, gemm_strided_batched, GEMM_STRIDED)
ALL_AS(gemmWithTempBuffer, gemm, GEMM_WITH_BUFFER)

/* The solvers have no half precision. */
ONE(S, trsv, trsv, SINGLE, TRMV, float)  ONE(D, trsv, trsv, DOUBLE, TRMV, double)  COMPLEX(trsv, TRMV)
ONE(S, trsm, trsm, SINGLE, TRMM, float)  ONE(D, trsm, trsm, DOUBLE, TRMM, double)  COMPLEX(trsm, TRMM)

BUFFER_SIZE(H, HALF)            BUFFER_SIZE(S, SINGLE)          BUFFER_SIZE(D, DOUBLE)
BUFFER_SIZE(C, COMPLEX_SINGLE)  BUFFER_SIZE(Z, COMPLEX_DOUBLE)
