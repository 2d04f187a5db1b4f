/* The element types that kernels are tuned for. */
#pragma once

#include <stddef.h>

#include "tables/base/fault.h"

enum precision {
    PRECISION_ANY,
    PRECISION_HALF,
    PRECISION_SINGLE,
    PRECISION_DOUBLE,
    PRECISION_COMPLEX_SINGLE,
    PRECISION_COMPLEX_DOUBLE,
    PRECISION_I8,
    PRECISION_I16,
    PRECISION_I32,
    PRECISION_I64,
    PRECISION_BF16,
    PRECISION_FP8,
    PRECISION_U8,
    PRECISION_U16,
    PRECISION_U32,
    PRECISION_U64,
    PRECISION_COUNT,
};

/* A set of precisions has one bit for each. */
#define PRECISION_BIT(precision) (1U << (precision))

/* Those that a device may list. Every device has the unsigned ones too. The rest are only served.
 */
#define PRECISIONS_LISTED (PRECISION_BIT(PRECISION_BF16) - PRECISION_BIT(PRECISION_HALF))
#define PRECISIONS_UNSIGNED (PRECISION_BIT(PRECISION_COUNT) - PRECISION_BIT(PRECISION_U8))
#define PRECISIONS_FLOATING (PRECISION_BIT(PRECISION_I8) - PRECISION_BIT(PRECISION_HALF))

/* Takes the name, CLBlast's number ("3232") or CUB's name ("f32"). */
int precision_parse(const char *text, enum precision *out, struct fault *fault);

int precision_check_runnable(enum precision precision, struct fault *fault);

/* NULL for PRECISION_ANY. */
const char *precision_name(enum precision precision);
size_t precision_bytes(enum precision precision);
