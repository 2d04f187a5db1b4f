/* A vector or matrix of a call: how it is stored, and the made-up values that fill its buffer.
 *
 * The values are small integers other than zero. Sums of their products are exact in any order,
 * so a check needs almost no tolerance, and one missing term shows in a sum of thousands. */
#pragma once

#include <complex.h>
#include <stdbool.h>
#include <stddef.h>

#include "tables/values/precision.h"

enum {
    /* The values repeat, so that the device can fill a large buffer by copying. A prime never
     * lines up with a tile. */
    OPERAND_PERIOD = 65521,
    /* Elements after the last, which nothing may write. */
    OPERAND_TAIL = 4096,
};

enum storage {
    STORAGE_FULL,
    STORAGE_BANDED,
    STORAGE_PACKED,
    STORAGE_PATCHES,  /* an image, with a row for each place where a convolution's kernel fits */
    STORAGE_OVERLAPS, /* such patches side by side, with a row for each pixel that they cover */
};

enum structure {
    STRUCTURE_GENERAL,
    STRUCTURE_TRIANGULAR,
    STRUCTURE_SYMMETRIC,
    STRUCTURE_HERMITIAN,
};

/* What a buffer holds, as a function of the index. */
struct pattern {
    enum precision precision;
    unsigned seed;
    double scale; /* a power of two */
};

struct operand {
    const char *name;

    /* The matrix as stored, by columns. A row-major one is its transpose. */
    enum storage storage;
    enum structure structure;
    size_t rows, columns;
    size_t below, above; /* how many diagonals are stored on each side of the main one */
    size_t offset, step; /* the step is the leading dimension */
    size_t batch_count, stride;
    struct {
        size_t height, width, kernel_h, kernel_w;
    } image;

    /* The matrix as the routine uses it. */
    bool is_transposed, is_conjugated, has_unit_diagonal;

    struct pattern pattern;
    double planted;      /* unless 0, replaces a triangle's diagonal or one element of a vector */
    const void *results; /* unless NULL, what a call left in the buffer; replaces both */
};

/* A general matrix, and one column. Neither has a name, a step or a pattern yet. */
struct operand operand_by_columns(size_t rows, size_t columns);
struct operand operand_vector(size_t length);

/* `letter` is N, T or C. */
struct operand operand_flipped(struct operand operand, char letter);

/* These take the matrix as the routine uses it. */
size_t operand_height(const struct operand *operand);
size_t operand_width(const struct operand *operand);
double complex operand_at(const struct operand *operand, size_t batch, size_t row, size_t column);

/* The element's index in the buffer, or -1 if it is not stored. */
ptrdiff_t operand_index(const struct operand *operand, size_t batch, size_t row, size_t column);

/* The least leading dimension, and the elements that one matrix takes at its own. */
size_t operand_least_step(const struct operand *operand);
double operand_span(const struct operand *operand);

/* The elements up to the end of the last matrix. It can be too many for an integer. */
double operand_extent(const struct operand *operand);

size_t operand_planted_count(const struct operand *operand);
size_t operand_planted_index(const struct operand *operand, size_t nth);

void pattern_generate(const struct pattern *pattern, size_t first, size_t count, void *elements);
