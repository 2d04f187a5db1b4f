#include "tables/values/precision.h"

#include <strings.h>

#include "tables/base/memory.h"

static const struct {
    const char *spellings[3];
    size_t bytes;
} precisions[PRECISION_COUNT] = {
    [PRECISION_HALF] = { { "half", "16", "f16" }, 2 },
    [PRECISION_SINGLE] = { { "single", "32", "f32" }, 4 },
    [PRECISION_DOUBLE] = { { "double", "64", "f64" }, 8 },
    [PRECISION_COMPLEX_SINGLE] = { { "complex-single", "3232" }, 8 },
    [PRECISION_COMPLEX_DOUBLE] = { { "complex-double", "6464" }, 16 },
    [PRECISION_I8] = { { "i8" }, 1 },
    [PRECISION_I16] = { { "i16" }, 2 },
    [PRECISION_I32] = { { "i32" }, 4 },
    [PRECISION_I64] = { { "i64" }, 8 },
    [PRECISION_BF16] = { { "bf16" }, 2 },
    [PRECISION_FP8] = { { "fp8" }, 1 },
    [PRECISION_U8] = { { "u8" }, 1 },
    [PRECISION_U16] = { { "u16" }, 2 },
    [PRECISION_U32] = { { "u32" }, 4 },
    [PRECISION_U64] = { { "u64" }, 8 },
};

int precision_parse(const char *text, enum precision *out, struct fault *fault)
{
    for (size_t form = 0; form < COUNT_OF(precisions[0].spellings); form++) {
        for (enum precision each = PRECISION_HALF; each < PRECISION_COUNT; each++) {
            const char *spelling = precisions[each].spellings[form];

            if (spelling && strcasecmp(spelling, text) == 0) {
                *out = each;
                return 0;
            }
        }
    }
    return fault_set(fault, FAULT_BAD_REQUEST,
                     "unknown precision '%s'; use half, single, double, complex-single, "
                     "complex-double, i8, i16, i32, i64, u8, u16, u32, u64, bf16 or fp8",
                     text);
}

int precision_check_runnable(enum precision precision, struct fault *fault)
{
    if ((PRECISIONS_LISTED | PRECISIONS_UNSIGNED) & PRECISION_BIT(precision))
        return 0;
    return fault_set(fault, FAULT_UNSUPPORTED,
                     "paramd serves rows for %s, but cannot run kernels in it",
                     precision_name(precision));
}

const char *precision_name(enum precision precision)
{
    return precisions[precision].spellings[0];
}

size_t precision_bytes(enum precision precision)
{
    return precisions[precision].bytes;
}
