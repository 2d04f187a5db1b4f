/* The parameters of CLBlast's routines, which its C and C++ APIs share.
 *
 * Each list names its parameters through two macros. K marks those that tell calls apart, in the
 * order of tables/calls/routine.c: the layout, the flags, the sizes. P marks the rest. T is the
 * type of a scalar. */
#pragma once

#include <CL/cl.h>

/* clang-format off */
#define LAYOUT(K)       K(int, layout)
#define TRIANGULAR(K)   K(int, triangle) K(int, transpose) K(int, diagonal)
#define PRODUCT(K)      LAYOUT(K) K(int, a_transpose) K(int, b_transpose) M_N(K) K(size_t, k)
#define M_N(K)          K(size_t, m) K(size_t, n)
#define N_K(K)          K(size_t, n) K(size_t, k)

/* A vector has an increment, and a matrix a leading dimension. Packed data has neither. */
#define PACKED(P, x)    P(cl_mem, x) P(size_t, x##_offset)
#define ARRAY(P, x)     PACKED(P, x) P(size_t, x##_step)
#define STRIDED(P, x)   ARRAY(P, x) P(size_t, x##_stride)
#define BATCH(P, x)     P(cl_mem, x) P(const size_t *, x##_offsets) P(size_t, x##_step)
#define QUEUE(P)        P(cl_command_queue *, queue) P(cl_event *, event)

#define SWAP(K, P, T)   K(size_t, n) ARRAY(P, x) ARRAY(P, y) QUEUE(P)
#define SCAL(K, P, T)   K(size_t, n) P(T, alpha) ARRAY(P, x) QUEUE(P)
#define AXPY(K, P, T)   K(size_t, n) P(T, alpha) ARRAY(P, x) ARRAY(P, y) QUEUE(P)
#define DOT(K, P, T)    K(size_t, n) PACKED(P, result) ARRAY(P, x) ARRAY(P, y) QUEUE(P)
#define NORM(K, P, T)   K(size_t, n) PACKED(P, result) ARRAY(P, x) QUEUE(P)
#define HAD(K, P, T)    K(size_t, n) SCALED_SUM(P, T, ARRAY)

/* c = alpha * a * b + beta * c, where `A` says how a is stored. */
#define SCALED_SUM(P, T, A) P(T, alpha) A(P, a) ARRAY(P, b) P(T, beta) ARRAY(P, c) QUEUE(P)

#define GEMV(K, P, T)   LAYOUT(K) K(int, transpose) M_N(K) SCALED_SUM(P, T, ARRAY)
#define GBMV(K, P, T)   LAYOUT(K) K(int, transpose) M_N(K) K(size_t, kl) K(size_t, ku) \
                        SCALED_SUM(P, T, ARRAY)
#define SYMV(K, P, T)   LAYOUT(K) K(int, triangle) K(size_t, n) SCALED_SUM(P, T, ARRAY)
#define SBMV(K, P, T)   LAYOUT(K) K(int, triangle) N_K(K) SCALED_SUM(P, T, ARRAY)
#define SPMV(K, P, T)   LAYOUT(K) K(int, triangle) K(size_t, n) SCALED_SUM(P, T, PACKED)
#define TRMV(K, P, T)   LAYOUT(K) TRIANGULAR(K) K(size_t, n) ARRAY(P, a) ARRAY(P, x) QUEUE(P)
#define TBMV(K, P, T)   LAYOUT(K) TRIANGULAR(K) N_K(K) ARRAY(P, a) ARRAY(P, x) QUEUE(P)
#define TPMV(K, P, T)   LAYOUT(K) TRIANGULAR(K) K(size_t, n) PACKED(P, a) ARRAY(P, x) QUEUE(P)

#define UPDATE(K, P, T) LAYOUT(K) K(int, triangle) K(size_t, n) P(T, alpha) ARRAY(P, x)
#define SYR(K, P, T)    UPDATE(K, P, T) ARRAY(P, a) QUEUE(P)
#define SPR(K, P, T)    UPDATE(K, P, T) PACKED(P, a) QUEUE(P)
#define SYR2(K, P, T)   UPDATE(K, P, T) ARRAY(P, y) ARRAY(P, a) QUEUE(P)
#define SPR2(K, P, T)   UPDATE(K, P, T) ARRAY(P, y) PACKED(P, a) QUEUE(P)
#define GER(K, P, T)    LAYOUT(K) M_N(K) P(T, alpha) ARRAY(P, x) ARRAY(P, y) ARRAY(P, a) QUEUE(P)

#define GEMM(K, P, T)   PRODUCT(K) SCALED_SUM(P, T, ARRAY)
#define SYMM(K, P, T)   LAYOUT(K) K(int, side) K(int, triangle) M_N(K) SCALED_SUM(P, T, ARRAY)
#define TRMM(K, P, T)   LAYOUT(K) K(int, side) TRIANGULAR(K) M_N(K) \
                        P(T, alpha) ARRAY(P, a) ARRAY(P, b) QUEUE(P)

#define RANK_K(K, P, T) LAYOUT(K) K(int, triangle) K(int, transpose) N_K(K) P(T, alpha) ARRAY(P, a)
#define SYRK(K, P, T)   RANK_K(K, P, T) P(T, beta) ARRAY(P, c) QUEUE(P)
#define SYR2K(K, P, T)  RANK_K(K, P, T) ARRAY(P, b) P(T, beta) ARRAY(P, c) QUEUE(P)
#define HER2K(K, P, T)  RANK_K(K, P, T) ARRAY(P, b) P(REAL_PART(T), beta) ARRAY(P, c) QUEUE(P)
#define REAL_PART(T)    __typeof__(((T *)0)->s[0])

#define OMATCOPY(K, P, T) \
    LAYOUT(K) K(int, transpose) M_N(K) P(T, alpha) ARRAY(P, a) ARRAY(P, b) QUEUE(P)

#define IMAGE(K, P) \
    P(int, mode) K(size_t, channels) K(size_t, height) K(size_t, width) \
    K(size_t, kernel_h) K(size_t, kernel_w) P(size_t, pad_h) P(size_t, pad_w) \
    P(size_t, stride_h) P(size_t, stride_w) P(size_t, dilation_h) P(size_t, dilation_w)
#define IM2COL(K, P, T) IMAGE(K, P) PACKED(P, from) PACKED(P, to) QUEUE(P)
#define CONVGEMM(K, P, T) \
    IMAGE(K, P) K(size_t, kernel_count) K(size_t, batch_count) \
    PACKED(P, image) PACKED(P, kernels) PACKED(P, result) QUEUE(P)

#define AXPY_BATCHED(K, P, T) \
    K(size_t, n) P(const T *, alphas) BATCH(P, x) BATCH(P, y) K(size_t, batch_count) QUEUE(P)
#define GEMM_BATCHED(K, P, T) \
    PRODUCT(K) P(const T *, alphas) BATCH(P, a) BATCH(P, b) P(const T *, betas) BATCH(P, c) \
    K(size_t, batch_count) QUEUE(P)
#define GEMM_STRIDED(K, P, T) \
    PRODUCT(K) P(T, alpha) STRIDED(P, a) STRIDED(P, b) P(T, beta) STRIDED(P, c) \
    K(size_t, batch_count) QUEUE(P)

/* When its sizes are whole tiles, the indirect kernel ignores a strided batch's offsets and strides.
 * Our rows could send it a call that CLBlast alone gets right, so the matrices must lie end to end.
 * 102 is column-major, and 111 is not transposed. The first, empty item is for MAY_GET_ROWS. */
#define GEMM_STRIDED_NEEDS \
    , END_TO_END(a, a_transpose, m, k) && END_TO_END(b, b_transpose, k, n) && END_TO_END(c, 111, m, n)
#define END_TO_END(x, transpose, rows, columns) \
    (x##_offset == 0 && \
     x##_stride == x##_step * ((layout == 102) == ((transpose) == 111) ? (columns) : (rows)))

#define GEMM_WITH_BUFFER(K, P, T) GEMM(K, P, T) P(cl_mem, temporary)
#define GEMM_BUFFER_SIZE(K, P, T) \
    PRODUCT(K) P(size_t, a_offset) P(size_t, a_step) P(size_t, b_offset) P(size_t, b_step) \
    P(size_t, c_offset) P(size_t, c_step) P(cl_command_queue *, queue) P(size_t *, size)
/* clang-format on */
