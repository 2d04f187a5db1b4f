#include "kernels/clblast/poser.h"

#include <math.h>

struct operand poser_add(struct poser *poser, const char *name, struct operand operand)
{
    struct operation *operation = poser->operation;
    const size_t place = operation->operand_count++;
    const bool is_spaced = poser->purpose == PURPOSE_CHECK_SPACED;
    const bool has_gaps = is_spaced && poser->call->kind.routine->sizes[4] == NULL;

    operand.name = name;
    operand.offset = is_spaced ? 3 + 2 * place : 0;
    operand.step = operand_least_step(&operand) + (has_gaps ? 1 + place : 0);
    operand.batch_count = operand.batch_count ?: poser->batch_count;
    if (operand.batch_count > 1)
        operand.stride = (size_t)fmin(operand_span(&operand), CALL_MAX_SIZE) + (has_gaps ? 5 : 0);
    operand.pattern.precision = poser->call->kind.precision;
    operand.pattern.seed = (unsigned)place;
    if (operand.pattern.scale == 0)
        operand.pattern.scale = 1;
    operation->call.arrays[place] =
        (struct clblast_array){ NULL, operand.offset, operand.step, operand.stride };
    return operation->operands[place] = operand;
}

struct operand poser_in_layout(const struct poser *poser, struct operand matrix)
{
    struct operand stored = matrix;

    if (poser->traits & BANDED)
        stored.storage = STORAGE_BANDED;
    if (poser->traits & PACKED)
        stored.storage = STORAGE_PACKED;
    if (!poser->call->kind.is_row_major)
        return stored;
    stored.rows = matrix.columns;
    stored.columns = matrix.rows;
    stored.below = matrix.above;
    stored.above = matrix.below;
    return operand_flipped(stored, 'T');
}

struct operand poser_general(const struct poser *poser, size_t rows, size_t columns, char letter)
{
    const struct operand plain =
        letter == 'N' ? operand_by_columns(rows, columns) : operand_by_columns(columns, rows);

    return operand_flipped(poser_in_layout(poser, plain), letter);
}

struct operand poser_triangle(const struct poser *poser, size_t n)
{
    const size_t diagonals = poser->traits & BANDED ? poser->call->sizes[1] : n;
    struct operand matrix = operand_by_columns(n, n);

    matrix.structure = STRUCTURE_TRIANGULAR;
    if (poser->traits & (SYMMETRIC | HERMITIAN))
        matrix.structure = poser->traits & HERMITIAN ? STRUCTURE_HERMITIAN : STRUCTURE_SYMMETRIC;
    matrix.above = poser->is_upper ? diagonals : 0;
    matrix.below = poser->is_upper ? 0 : diagonals;
    return poser_in_layout(poser, matrix);
}

struct operand poser_triangular(const struct poser *poser, size_t n)
{
    struct operand matrix = operand_flipped(poser_triangle(poser, n), poser->transposes[0]);

    matrix.has_unit_diagonal = poser->is_unit;
    if (poser->purpose == PURPOSE_TIME) {
        matrix.planted = -1;
        matrix.pattern.scale = 0x1p-32;
    } else if (poser->traits & SOLVES) {
        matrix.planted = -2;
        matrix.pattern.scale = exp2(-4 - ceil(log2((double)n) / 2));
    }
    return matrix;
}

void poser_add_term(struct poser *poser, double complex factor, struct operand left,
                    struct operand right)
{
    struct operation *operation = poser->operation;

    operation->terms[operation->term_count++] = (struct term){ factor, left, right };
}

void poser_set_result(struct poser *poser, enum form form, double complex beta,
                      struct operand output)
{
    poser->operation->form = form;
    poser->operation->beta = beta;
    poser->operation->output = output;
}
