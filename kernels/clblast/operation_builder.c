#include "kernels/clblast/operation_builder.h"

#include <math.h>

struct operand builder_add(struct operation_builder *builder, const char *name,
                           struct operand operand)
{
    struct operation *operation = builder->operation;
    const size_t place = operation->operand_count++;
    const bool is_spaced = builder->purpose == PURPOSE_CHECK_SPACED;
    const bool has_gaps = is_spaced && builder->call->kind.routine->sizes[4] == NULL;

    operand.name = name;
    operand.offset = is_spaced ? 3 + 2 * place : 0;
    operand.step = operand_least_step(&operand) + (has_gaps ? 1 + place : 0);
    operand.batch_count = operand.batch_count ?: builder->batch_count;
    if (operand.batch_count > 1)
        operand.stride = (size_t)fmin(operand_span(&operand), CALL_MAX_SIZE) + (has_gaps ? 5 : 0);
    operand.pattern.precision = builder->call->kind.precision;
    operand.pattern.seed = (unsigned)place;
    if (operand.pattern.scale == 0)
        operand.pattern.scale = 1;
    operation->call.arrays[place] =
        (struct clblast_array){ NULL, operand.offset, operand.step, operand.stride };
    return operation->operands[place] = operand;
}

struct operand builder_in_layout(const struct operation_builder *builder, struct operand matrix)
{
    struct operand stored = matrix;

    if (builder->traits & BANDED)
        stored.storage = STORAGE_BANDED;
    if (builder->traits & PACKED)
        stored.storage = STORAGE_PACKED;
    if (!builder->call->kind.is_row_major)
        return stored;
    stored.rows = matrix.columns;
    stored.columns = matrix.rows;
    stored.below = matrix.above;
    stored.above = matrix.below;
    return operand_flipped(stored, 'T');
}

struct operand builder_general(const struct operation_builder *builder, size_t rows, size_t columns,
                               char letter)
{
    const struct operand plain =
        letter == 'N' ? operand_by_columns(rows, columns) : operand_by_columns(columns, rows);

    return operand_flipped(builder_in_layout(builder, plain), letter);
}

struct operand builder_triangle(const struct operation_builder *builder, size_t n)
{
    const size_t diagonals = builder->traits & BANDED ? builder->call->sizes[1] : n;
    struct operand matrix = operand_by_columns(n, n);

    matrix.structure = STRUCTURE_TRIANGULAR;
    if (builder->traits & (SYMMETRIC | HERMITIAN))
        matrix.structure = builder->traits & HERMITIAN ? STRUCTURE_HERMITIAN : STRUCTURE_SYMMETRIC;
    matrix.above = builder->is_upper ? diagonals : 0;
    matrix.below = builder->is_upper ? 0 : diagonals;
    return builder_in_layout(builder, matrix);
}

struct operand builder_triangular(const struct operation_builder *builder, size_t n)
{
    struct operand matrix = operand_flipped(builder_triangle(builder, n), builder->transposes[0]);

    matrix.has_unit_diagonal = builder->is_unit;
    if (builder->purpose == PURPOSE_TIME) {
        matrix.planted = -1;
        matrix.pattern.scale = 0x1p-32;
    } else if (builder->traits & SOLVES) {
        matrix.planted = -2;
        matrix.pattern.scale = exp2(-4 - ceil(log2((double)n) / 2));
    }
    return matrix;
}

void builder_add_term(struct operation_builder *builder, double complex factor, struct operand left,
                      struct operand right)
{
    struct operation *operation = builder->operation;

    operation->terms[operation->term_count++] = (struct term){ factor, left, right };
}

void builder_set_result(struct operation_builder *builder, enum form form, double complex beta,
                        struct operand output)
{
    builder->operation->form = form;
    builder->operation->beta = beta;
    builder->operation->output = output;
}
