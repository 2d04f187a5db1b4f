/* The elements of buffers, and the made-up input that fills them. */
#pragma once

#include <complex.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include "tables/precision.h"

enum {
    ELEMENT_MAX_BYTES = 16,
    NUMBER_TEXT_BYTES = 80,
};

/* Holds any element exactly, with at least 11 bits to spare beyond a double. */
typedef long double complex number;

/* Within a factor of 1.5 of the modulus, and much cheaper. */
static inline double number_size(number value)
{
    return (double)(fabsl(creall(value)) + fabsl(cimagl(value)));
}

struct element_type {
    const char *in_kernels; /* the type of one part, in OpenCL C */
    int parts;              /* 2 if complex */
    int digits;             /* bits of precision */
    double epsilon;         /* 0 for integers */
    double smallest;        /* below this, precision is lost */
};

extern const struct element_type element_types[PRECISION_COUNT];

/* With the digits that the type holds. Returns `text`. */
const char *number_format(char text[NUMBER_TEXT_BYTES], enum precision type, number value);

number element_read(enum precision type, const void *elements, size_t index);
void element_write(enum precision type, void *elements, size_t index, number value);

/* An input is a function of the index, so checking gigabytes needs no copy of them. Each value
 * is exact in the element type. */
struct input {
    enum precision type;
    uint64_t seed;
    size_t count;
    int64_t below; /* integers are at least 0 and below this; others lie between -1 and 1 */
    bool rising;   /* instead: a trend across the type's range, broken by dips of every length */
};

number input_at(const struct input *input, size_t index);
void input_generate(const struct input *input, size_t first, size_t count, void *elements);
