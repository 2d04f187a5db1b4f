#include "kernels/clblast/operand.h"

#include <string.h>
#include <sys/param.h>

#include "kernels/run/element.h"
#include "tables/base/random.h"

/* Half precision counts exactly only up to 2048, so it gets just 1 and -1. */
static inline double pattern_part(const struct pattern *pattern, uint32_t bits)
{
    static const double values[16] = { 1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6, -6, 7, -7, 1, -1 };

    return values[bits & (pattern->precision == PRECISION_HALF ? 1 : 15)] * pattern->scale;
}

static inline double complex pattern_at(const struct pattern *pattern, size_t index)
{
    const uint32_t bits = (uint32_t)random_at(pattern->seed, index % OPERAND_PERIOD);

    if (element_types[pattern->precision].parts == 1)
        return pattern_part(pattern, bits);
    return __builtin_complex(pattern_part(pattern, bits), pattern_part(pattern, bits >> 16));
}

void pattern_generate(const struct pattern *pattern, size_t first, size_t count, void *elements)
{
    const size_t size = precision_bytes(pattern->precision);

    for (size_t i = 0; i < MIN(count, OPERAND_PERIOD); i++)
        element_write(pattern->precision, elements, i, pattern_at(pattern, first + i));
    for (size_t done = OPERAND_PERIOD; done < count; done += OPERAND_PERIOD)
        memcpy((char *)elements + done * size, elements, MIN(count - done, OPERAND_PERIOD) * size);
}

struct operand operand_flipped(struct operand operand, char letter)
{
    operand.is_transposed ^= letter != 'N';
    operand.is_conjugated ^= letter == 'C';
    return operand;
}

struct operand operand_by_columns(size_t rows, size_t columns)
{
    return (struct operand){ .rows = rows, .columns = columns, .below = rows, .above = columns };
}

struct operand operand_vector(size_t length)
{
    return operand_flipped(operand_by_columns(1, length), 'T');
}

size_t operand_height(const struct operand *operand)
{
    return operand->is_transposed ? operand->columns : operand->rows;
}

size_t operand_width(const struct operand *operand)
{
    return operand->is_transposed ? operand->rows : operand->columns;
}

static size_t index_in_image(const struct operand *operand, size_t place, size_t tap)
{
    const size_t height = operand->image.height, width = operand->image.width;
    const size_t kernel_h = operand->image.kernel_h, kernel_w = operand->image.kernel_w;
    const size_t places_across = width - kernel_w + 1, channel = tap / kernel_w / kernel_h;
    const size_t y = place / places_across + tap / kernel_w % kernel_h;

    return (channel * height + y) * width + place % places_across + tap % kernel_w;
}

/* The element of the patches that one tap of the kernel takes from the pixel, or -1 if none. */
static ptrdiff_t index_in_patches(const struct operand *operand, size_t pixel, size_t tap)
{
    const size_t height = operand->image.height, width = operand->image.width;
    const size_t kernel_h = operand->image.kernel_h, kernel_w = operand->image.kernel_w;
    const size_t down = height - kernel_h + 1, across = width - kernel_w + 1;
    const size_t channel = pixel / width / height;
    /* These wrap round if the kernel would start outside the image. */
    const size_t y = pixel / width % height - tap / kernel_w, x = pixel % width - tap % kernel_w;

    if (y >= down || x >= across)
        return -1;
    return (ptrdiff_t)(((channel * operand->columns + tap) * down + y) * across + x);
}

static inline bool is_stored(const struct operand *operand, size_t i, size_t j)
{
    if (operand->storage == STORAGE_OVERLAPS)
        return index_in_patches(operand, i, j) >= 0;
    return i <= j + operand->below && j <= i + operand->above;
}

static inline size_t stored_index(const struct operand *operand, size_t batch, size_t i, size_t j)
{
    const size_t start = operand->offset + batch * operand->stride;

    switch (operand->storage) {
    case STORAGE_BANDED:
        return start + j * operand->step + operand->above + i - j;
    case STORAGE_PACKED:
        return start + i + j * (operand->below ? 2 * operand->rows - j - 1 : j + 1) / 2;
    case STORAGE_PATCHES:
        return start + index_in_image(operand, i, j);
    case STORAGE_OVERLAPS:
        return start + (size_t)index_in_patches(operand, i, j);
    default:
        return start + j * operand->step + i;
    }
}

ptrdiff_t operand_index(const struct operand *operand, size_t batch, size_t row, size_t column)
{
    const size_t i = operand->is_transposed ? column : row;
    const size_t j = operand->is_transposed ? row : column;

    return is_stored(operand, i, j) ? (ptrdiff_t)stored_index(operand, batch, i, j) : -1;
}

/* In a vector it is near the end, which a loop that stops early would miss. */
static size_t planted_column(const struct operand *operand)
{
    return operand->columns - 1 - random_at(0, operand->columns) % MIN(operand->columns, 3);
}

size_t operand_planted_count(const struct operand *operand)
{
    return operand->planted == 0 ? 0 : operand->rows;
}

size_t operand_planted_index(const struct operand *operand, size_t nth)
{
    return stored_index(operand, 0, nth, operand->rows == 1 ? planted_column(operand) : nth);
}

static inline double complex stored_at(const struct operand *operand, size_t batch, size_t i,
                                       size_t j)
{
    const size_t index = stored_index(operand, batch, i, j);

    if (operand->results)
        return (double complex)element_read(operand->pattern.precision, operand->results, index);
    if (i == j && operand->has_unit_diagonal)
        return 1;
    if (operand->planted != 0 && j == (operand->rows == 1 ? planted_column(operand) : i))
        return operand->planted;
    if (i == j && operand->structure == STRUCTURE_HERMITIAN)
        return creal(pattern_at(&operand->pattern, index));
    return pattern_at(&operand->pattern, index);
}

double complex operand_at(const struct operand *operand, size_t batch, size_t row, size_t column)
{
    const size_t i = operand->is_transposed ? column : row;
    const size_t j = operand->is_transposed ? row : column;
    double complex value = 0;

    if (is_stored(operand, i, j))
        value = stored_at(operand, batch, i, j);
    else if (operand->structure == STRUCTURE_SYMMETRIC && is_stored(operand, j, i))
        value = stored_at(operand, batch, j, i);
    else if (operand->structure == STRUCTURE_HERMITIAN && is_stored(operand, j, i))
        value = conj(stored_at(operand, batch, j, i));
    return operand->is_conjugated ? conj(value) : value;
}

size_t operand_least_step(const struct operand *operand)
{
    return operand->storage == STORAGE_BANDED ? operand->below + operand->above + 1 : operand->rows;
}

double operand_span(const struct operand *operand)
{
    const double rows = (double)operand->rows, columns = (double)operand->columns;

    if (operand->storage == STORAGE_PACKED)
        return rows * (rows + 1) / 2;
    if (operand->storage == STORAGE_PATCHES)
        return columns / (double)(operand->image.kernel_h * operand->image.kernel_w) *
               (double)(operand->image.height * operand->image.width);
    if (operand->storage == STORAGE_OVERLAPS)
        return columns * rows / (double)(operand->image.height * operand->image.width) *
               (double)(operand->image.height - operand->image.kernel_h + 1) *
               (double)(operand->image.width - operand->image.kernel_w + 1);
    return columns * (double)operand->step;
}

double operand_extent(const struct operand *operand)
{
    return (double)operand->offset + (double)(operand->batch_count - 1) * (double)operand->stride +
           operand_span(operand);
}
