/* The elements of buffers, and the made-up input that fills them. */
#pragma once

#include <complex.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include "tables/values/precision.h"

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

/* Whether the type holds the value, rounded if it is a float. */
bool element_fits(enum precision type, number value);

/* The mark is a NaN that no arithmetic makes from numbers, or an unlikely integer. Only the NaN
 * is proof that an element was not written. */
void element_mark_unwritten(enum precision type, void *elements, size_t count);
bool element_is_unwritten(enum precision type, const void *elements, size_t index);

/* An input is a function of the index, so checking gigabytes needs no copy of them. Each value
 * is exact in the element type. */
struct input {
    enum precision type;
    uint64_t seed;
    size_t count;
    bool rising; /* a trend, broken by dips of every length */

    /* Without a range, integers lie from 0 to 99 and others between -1 and 1, and a rising input
     * spans what its type holds exactly. */
    bool has_range;
    double low, high;

    bool has_fill; /* element i is then low + i * step */
    double step;

    void *elements; /* if set, these are the input. The buffer owns them. */
};

/* The count must have been set. Fails if the type does not hold the values. */
int input_set_fill(struct input *input, double fill, double step, struct fault *fault);

/* Both ends may occur. Fails if the type does not hold them, or has no value between them. */
int input_set_range(struct input *input, double low, double high, struct fault *fault);

/* Keeps the values from 0 to under `below`, and within the type. Floats must be rising for that. */
void input_set_below(struct input *input, int64_t below);

number input_at(const struct input *input, size_t index);
void input_generate(const struct input *input, size_t first, size_t count, void *elements);
