/* Calls CLBlast's routines on small integers, and checks their results exactly. */
#pragma once

#include <CL/cl.h>
#include <stdbool.h>

enum {
    RESULT_WRONG = 1, /* CLBlast's own failures are negative */
};

struct target {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    bool uses_cpp; /* for AXPY and overrides */
};

/* Each returns 0 if the result is right. */
int run_axpy(struct target *target, size_t n);

/* The matrices are square. `form` is one of gemm, gemm_row, gemm_buffer (with the temporary buffer
 * that CLBlast asks for), gemm_tiny_buffer, batched, strided, strided_one_a (whose products all use
 * the same A), syrk and syr2k. */
int run_product(struct target *target, const char *form, size_t n);
