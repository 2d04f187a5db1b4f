/* The pieces from which a routine's meaning builds an operation. */
#pragma once

#include "kernels/clblast/operation.h"

/* What sets apart the routines that share one way to pose a call. */
enum trait {
    SYMMETRIC = 1 << 0,
    HERMITIAN = 1 << 1,
    CONJUGATES = 1 << 2,
    BANDED = 1 << 3,
    PACKED = 1 << 4,
    RANK_2 = 1 << 5,
    SOLVES = 1 << 6,
    BATCHED = 1 << 7,
    SMALLEST = 1 << 8,
    SIGNED = 1 << 9,
};

struct operation_builder {
    struct operation *operation;
    const struct routine_call *call;
    enum purpose purpose;
    unsigned traits;
    size_t batch_count;
    double complex alpha, beta;
    char transposes[2];
    bool is_upper, is_left, is_unit;
};

/* Gives the operand the next of the call's arrays. */
struct operand builder_add(struct operation_builder *builder, const char *name,
                           struct operand operand);

/* The matrix as the call's layout and the routine's traits store it. */
struct operand builder_in_layout(const struct operation_builder *builder, struct operand matrix);

/* A matrix that has this shape once `letter` has been applied to it. */
struct operand builder_general(const struct operation_builder *builder, size_t rows, size_t columns,
                               char letter);

/* A square matrix of which one triangle is stored. */
struct operand builder_triangle(const struct operation_builder *builder, size_t n);

/* These routines overwrite their input, which stays in range only if the matrix is nearly the
 * identity. To check a solution, it is enough that the matrix is well conditioned. */
struct operand builder_triangular(const struct operation_builder *builder, size_t n);

void builder_add_term(struct operation_builder *builder, double complex factor, struct operand left,
                      struct operand right);
void builder_set_result(struct operation_builder *builder, enum form form, double complex beta,
                        struct operand output);
