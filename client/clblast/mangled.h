/* The lists of signatures.h as C++ mangles them (the Itanium ABI). "m" is size_t and "T_" is the
 * template's type. S(n) refers back, by number, to a type that the name has already mentioned. */
#pragma once

#define REFER_IN_REAL(n) "S" #n "_"

/* std::complex<T> mentions two types more than T does, which moves the later ones along. */
#define REFER_IN_COMPLEX(n) "S" TWO_AFTER_##n "_"
#define TWO_AFTER_2 "4"
#define TWO_AFTER_3 "5"
#define TWO_AFTER_4 "6"
#define TWO_AFTER_5 "7"
#define TWO_AFTER_6 "8"
#define TWO_AFTER_7 "9"
#define TWO_AFTER_8 "A"
#define TWO_AFTER_9 "B"
#define TWO_AFTER_A "C"

#define ORDER "NS_6LayoutE"
#define TRANSPOSE "NS_9TransposeE"
#define TRIANGLE "NS_8TriangleE"
#define DIAGONAL "NS_8DiagonalE"
#define SIDE "NS_4SideE"
#define MODE "NS_10KernelModeE"
#define MEM "P7_cl_mem"
#define QUEUE_EVENT "PP17_cl_command_queuePP9_cl_event"

/* clang-format off */
#define MANGLED_SWAP(S)     "m" MEM "mm" S(3) "mm" QUEUE_EVENT
#define MANGLED_SCAL(S)     "mT_" MEM "mm" QUEUE_EVENT
#define MANGLED_AXPY(S)     "mT_" MEM "mm" S(4) "mm" QUEUE_EVENT
#define MANGLED_DOT(S)      "m" MEM "m" S(3) "mm" S(3) "mm" QUEUE_EVENT
#define MANGLED_NORM(S)     "m" MEM "m" S(3) "mm" QUEUE_EVENT
#define MANGLED_HAD(S)      "mT_" MEM "mm" S(4) "mm" S(2) S(4) "mm" QUEUE_EVENT
#define MANGLED_GEMV(S)     ORDER TRANSPOSE "mmT_" MEM "mm" S(6) "mm" S(4) S(6) "mm" QUEUE_EVENT
#define MANGLED_GBMV(S)     ORDER TRANSPOSE "mmmmT_" MEM "mm" S(6) "mm" S(4) S(6) "mm" QUEUE_EVENT
#define MANGLED_SYMV(S)     ORDER TRIANGLE "mT_" MEM "mm" S(6) "mm" S(4) S(6) "mm" QUEUE_EVENT
#define MANGLED_SBMV(S)     ORDER TRIANGLE "mmT_" MEM "mm" S(6) "mm" S(4) S(6) "mm" QUEUE_EVENT
#define MANGLED_SPMV(S)     ORDER TRIANGLE "mT_" MEM "m" S(6) "mm" S(4) S(6) "mm" QUEUE_EVENT
#define MANGLED_TRMV(S)     ORDER TRIANGLE TRANSPOSE DIAGONAL "m" MEM "mm" S(7) "mm" QUEUE_EVENT
#define MANGLED_TBMV(S)     ORDER TRIANGLE TRANSPOSE DIAGONAL "mm" MEM "mm" S(7) "mm" QUEUE_EVENT
#define MANGLED_TPMV(S)     ORDER TRIANGLE TRANSPOSE DIAGONAL "m" MEM "m" S(7) "mm" QUEUE_EVENT
#define MANGLED_GER(S)      ORDER "mmT_" MEM "mm" S(5) "mm" S(5) "mm" QUEUE_EVENT
#define MANGLED_SYR(S)      ORDER TRIANGLE "mT_" MEM "mm" S(6) "mm" QUEUE_EVENT
#define MANGLED_SPR(S)      ORDER TRIANGLE "mT_" MEM "mm" S(6) "m" QUEUE_EVENT
#define MANGLED_SYR2(S)     ORDER TRIANGLE "mT_" MEM "mm" S(6) "mm" S(6) "mm" QUEUE_EVENT
#define MANGLED_SPR2(S)     ORDER TRIANGLE "mT_" MEM "mm" S(6) "mm" S(6) "m" QUEUE_EVENT
#define MANGLED_SYMM(S)     ORDER SIDE TRIANGLE "mmT_" MEM "mm" S(7) "mm" S(5) S(7) "mm" QUEUE_EVENT
#define MANGLED_TRMM(S) \
    ORDER SIDE TRIANGLE TRANSPOSE DIAGONAL "mmT_" MEM "mm" S(9) "mm" QUEUE_EVENT
#define MANGLED_SYRK(S)     ORDER TRIANGLE TRANSPOSE "mmT_" MEM "mm" S(5) S(7) "mm" QUEUE_EVENT
#define MANGLED_SYR2K(S) \
    ORDER TRIANGLE TRANSPOSE "mmT_" MEM "mm" S(7) "mm" S(5) S(7) "mm" QUEUE_EVENT
#define MANGLED_HER2K(S) \
    ORDER TRIANGLE TRANSPOSE "mmT_" MEM "mm" S(7) "mmT0_" S(7) "mm" QUEUE_EVENT
#define MANGLED_OMATCOPY(S) ORDER TRANSPOSE "mmT_" MEM "mm" S(6) "mm" QUEUE_EVENT
#define MANGLED_IM2COL(S)   MODE "mmmmmmmmmmm" MEM "m" S(4) "m" QUEUE_EVENT
#define MANGLED_CONVGEMM(S) MODE "mmmmmmmmmmmmm" MEM "m" S(4) "m" S(4) "m" QUEUE_EVENT
#define MANGLED_AXPY_BATCHED(S) \
    "mPKT_" MEM "PKmm" S(6) S(8) "mm" QUEUE_EVENT
#define MANGLED_GEMM_BATCHED(S) \
    ORDER TRANSPOSE S(3) "mmmPKT_" MEM "PKmm" S(8) S(A) "m" S(6) S(8) S(A) "mm" QUEUE_EVENT
#define MANGLED_GEMM_STRIDED(S) \
    ORDER TRANSPOSE S(3) "mmmT_" MEM "mmm" S(6) "mmm" S(4) S(6) "mmmm" QUEUE_EVENT
#define MANGLED_GEMM_WITH_BUFFER(S) \
    ORDER TRANSPOSE S(3) "mmmT_" MEM "mm" S(6) "mm" S(4) S(6) "mm" QUEUE_EVENT S(6)
#define MANGLED_GEMM_BUFFER_SIZE(S) \
    ORDER TRANSPOSE S(3) "mmmmmmmmmPP17_cl_command_queueRm"
/* clang-format on */
