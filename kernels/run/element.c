#include "kernels/run/element.h"

#include <float.h>
#include <stdio.h>
#include <string.h>

#include "tables/base/random.h"

const struct element_type element_types[PRECISION_COUNT] = {
    [PRECISION_HALF] = { "unsigned short", 1, 11, 0x1p-10, 0x1p-14 },
    [PRECISION_SINGLE] = { "float", 1, FLT_MANT_DIG, FLT_EPSILON, FLT_MIN },
    [PRECISION_DOUBLE] = { "double", 1, DBL_MANT_DIG, DBL_EPSILON, DBL_MIN },
    [PRECISION_COMPLEX_SINGLE] = { "float2", 2, FLT_MANT_DIG, FLT_EPSILON, FLT_MIN },
    [PRECISION_COMPLEX_DOUBLE] = { "double2", 2, DBL_MANT_DIG, DBL_EPSILON, DBL_MIN },
    [PRECISION_I8] = { "signed char", 1, 7, 0, 1 },
    [PRECISION_I16] = { "short", 1, 15, 0, 1 },
    [PRECISION_I32] = { "int", 1, 31, 0, 1 },
    [PRECISION_I64] = { "long", 1, 63, 0, 1 },
    [PRECISION_U8] = { "unsigned char", 1, 8, 0, 1 },
    [PRECISION_U16] = { "unsigned short", 1, 16, 0, 1 },
    [PRECISION_U32] = { "unsigned int", 1, 32, 0, 1 },
    [PRECISION_U64] = { "unsigned long", 1, 64, 0, 1 },
};

const char *number_format(char text[NUMBER_TEXT_BYTES], enum precision type, number value)
{
    const int digits = element_types[type].digits * 3 / 10 + 2;

    snprintf(text, NUMBER_TEXT_BYTES, element_types[type].parts == 2 ? "%.*Lg%+.*Lgi" : "%.*Lg",
             digits, creall(value), digits, cimagl(value));
    return text;
}

union float_bits {
    float value;
    uint32_t bits;
};

/* Scaling by 2^112 turns one format's exponent bias into the other's, subnormals included. */
static float from_half(uint16_t half)
{
    const union float_bits scaled = { .bits = (half & 0x8000U) << 16 | (half & 0x7fffU) << 13 };

    if ((half & 0x7c00) != 0x7c00)
        return scaled.value * 0x1p112F;
    return half & 0x3ff ? NAN : copysignf(INFINITY, scaled.value);
}

static uint16_t to_half(float value)
{
    const union float_bits scaled = { .value = value * 0x1p-112F };

    if (isnan(value))
        return 0x7e00;
    return (uint16_t)((scaled.bits >> 16 & 0x8000) | ((scaled.bits + 0x1000) >> 13 & 0x7fff));
}

static long double read_part(enum precision type, const void *parts, size_t at)
{
    switch (type) {
    case PRECISION_HALF:
        return from_half(((const uint16_t *)parts)[at]);
    case PRECISION_SINGLE:
    case PRECISION_COMPLEX_SINGLE:
        return ((const float *)parts)[at];
    case PRECISION_I8:
        return ((const int8_t *)parts)[at];
    case PRECISION_I16:
        return ((const int16_t *)parts)[at];
    case PRECISION_I32:
        return ((const int32_t *)parts)[at];
    case PRECISION_I64:
        return (long double)((const int64_t *)parts)[at];
    case PRECISION_U8:
        return ((const uint8_t *)parts)[at];
    case PRECISION_U16:
        return ((const uint16_t *)parts)[at];
    case PRECISION_U32:
        return ((const uint32_t *)parts)[at];
    case PRECISION_U64:
        return (long double)((const uint64_t *)parts)[at];
    default:
        return ((const double *)parts)[at];
    }
}

static inline void write_part(enum precision type, void *parts, size_t at, double value)
{
    switch (type) {
    case PRECISION_HALF:
        ((uint16_t *)parts)[at] = to_half((float)value);
        break;
    case PRECISION_SINGLE:
    case PRECISION_COMPLEX_SINGLE:
        ((float *)parts)[at] = (float)value;
        break;
    case PRECISION_I8:
    case PRECISION_U8:
        ((int8_t *)parts)[at] = (int8_t)(int64_t)value;
        break;
    case PRECISION_I16:
    case PRECISION_U16:
        ((int16_t *)parts)[at] = (int16_t)(int64_t)value;
        break;
    case PRECISION_I32:
    case PRECISION_U32:
        ((int32_t *)parts)[at] = (int32_t)(int64_t)value;
        break;
    case PRECISION_I64:
    case PRECISION_U64:
        ((int64_t *)parts)[at] = (int64_t)value;
        break;
    default:
        ((double *)parts)[at] = value;
    }
}

number element_read(enum precision type, const void *elements, size_t index)
{
    if (element_types[type].parts == 1)
        return read_part(type, elements, index);
    return __builtin_complex(read_part(type, elements, 2 * index),
                             read_part(type, elements, 2 * index + 1));
}

void element_write(enum precision type, void *elements, size_t index, number value)
{
    const size_t parts = (size_t)element_types[type].parts;

    /* A double would round these. */
    if (type == PRECISION_I64)
        ((int64_t *)elements)[index] = (int64_t)creall(value);
    else if (type == PRECISION_U64)
        ((uint64_t *)elements)[index] = (uint64_t)(__int128)creall(value);
    else
        write_part(type, elements, parts * index, (double)creall(value));
    if (parts == 2)
        write_part(type, elements, 2 * index + 1, (double)cimagl(value));
}

/* For one part of an element. */
static const void *unwritten_mark(enum precision type)
{
    static const uint16_t half = 0x7f5a;
    static const uint32_t single = 0x7fe5a5a5;
    static const uint64_t other = 0x7ffda5a5a5a5a5a5;

    if (type == PRECISION_HALF)
        return &half;
    if (element_types[type].digits == FLT_MANT_DIG)
        return &single;
    return &other;
}

void element_mark_unwritten(enum precision type, void *elements, size_t count)
{
    const size_t bytes = count * precision_bytes(type);
    const size_t part = precision_bytes(type) / (size_t)element_types[type].parts;

    memcpy(elements, unwritten_mark(type), part);
    for (size_t done = part; done < bytes; done *= 2)
        memcpy((char *)elements + done, elements, done < bytes - done ? done : bytes - done);
}

bool element_is_unwritten(enum precision type, const void *elements, size_t index)
{
    const size_t size = precision_bytes(type), part = size / (size_t)element_types[type].parts;
    const char *element = (const char *)elements + index * size;

    return memcmp(element, unwritten_mark(type), part) == 0 ||
           memcmp(element + size - part, unwritten_mark(type), part) == 0;
}

static bool is_integer(enum precision type)
{
    return element_types[type].epsilon == 0;
}

static long double largest_value(enum precision type)
{
    const int digits = element_types[type].digits;

    if (is_integer(type))
        return ldexpl(1, digits) - 1;
    if (type == PRECISION_HALF)
        return 65504;
    return digits == FLT_MANT_DIG ? FLT_MAX : DBL_MAX;
}

static bool part_fits(enum precision type, long double real)
{
    const long double largest = largest_value(type);
    const long double least =
        PRECISIONS_UNSIGNED & PRECISION_BIT(type) ? 0 : -largest - is_integer(type);

    if (!is_integer(type) && !isfinite(real))
        return true;
    return real >= least && real <= largest && (!is_integer(type) || real == floorl(real));
}

bool element_fits(enum precision type, number value)
{
    if (element_types[type].parts == 1 && cimagl(value) != 0)
        return false;
    return part_fits(type, creall(value)) && part_fits(type, cimagl(value));
}

/* Made-up inputs pass through a double, which limits those of the widest integers. */
static bool input_fits(enum precision type, double value)
{
    return element_fits(type, value) && (!is_integer(type) || (value >= -0x1p53 && value < 0x1p53));
}

int input_set_fill(struct input *input, double fill, double step, struct fault *fault)
{
    const double last = fill + step * (double)(input->count - 1);

    input->has_fill = true;
    input->low = fill;
    input->step = step;
    if (!input_fits(input->type, fill) || !input_fits(input->type, last) ||
        (is_integer(input->type) && step != floor(step)))
        return fault_set(fault, FAULT_BAD_REQUEST, "%g to %g does not suit the type %s", fill, last,
                         precision_name(input->type));
    return 0;
}

int input_set_range(struct input *input, double low, double high, struct fault *fault)
{
    input->has_range = true;
    input->low = is_integer(input->type) ? ceil(low) : low;
    input->high = is_integer(input->type) ? floor(high) : high;
    if (!input_fits(input->type, input->low) || !input_fits(input->type, input->high) ||
        input->low > input->high)
        return fault_set(fault, FAULT_BAD_REQUEST, "%g to %g does not suit the type %s", low, high,
                         precision_name(input->type));
    return 0;
}

void input_set_below(struct input *input, int64_t below)
{
    const double epsilon = element_types[input->type].epsilon;

    if (epsilon > 0 && !input->rising)
        return;
    input->has_range = true;
    input->low = 0;
    input->high = epsilon > 0 ? (double)below * (1 - epsilon) : (double)below - 1;
    input->high = fmin(input->high, (double)largest_value(input->type));
}

/* From -0.5 to under 1. The running maximum of plain noise settles at once, after which any
 * look-back would pass. */
static inline double rising_fraction(const struct input *input, size_t at, double noise)
{
    const bool in_dip = (at >> 5) % 3 == 1 || (at >> 12) % 5 >= 3 || (at >> 18) % 4 == 2;
    const double place = (double)(int64_t)at + 16;
    const double height = in_dip ? place * (noise - 0.5) : place - 32 * noise;

    return height / ((double)(int64_t)input->count + 32);
}

static double round_part(enum precision type, double value)
{
    _Alignas(16) unsigned char rounded[ELEMENT_MAX_BYTES];

    write_part(type, rounded, 0, value);
    return (double)read_part(type, rounded, 0);
}

static double part_in_range(const struct input *input, double fraction)
{
    if (is_integer(input->type))
        return input->low + floor(fraction * (input->high - input->low + 1));
    return round_part(input->type, input->low * (1 - fraction) + input->high * fraction);
}

static inline double input_part(const struct input *input, size_t at)
{
    const struct element_type *type = &element_types[input->type];
    const uint64_t bits = random_at(input->seed, at);

    if (input->has_fill) {
        const size_t index = at >> (type->parts - 1);

        return at % (size_t)type->parts
                   ? 0
                   : round_part(input->type, input->low + input->step * (double)index);
    }
    if (input->rising) {
        const double top = (double)(INT64_C(1) << (type->digits < 52 ? type->digits : 52));
        const double fraction =
            rising_fraction(input, at >> (type->parts - 1), random_to_fraction(bits));

        if (input->has_range)
            return part_in_range(input, fabs(fraction));
        if (PRECISIONS_UNSIGNED & PRECISION_BIT(input->type))
            return floor(fabs(fraction) * top);
        return (double)(int64_t)(fraction * top);
    }
    if (input->has_range)
        return part_in_range(input, random_to_fraction(bits));
    if (type->epsilon == 0)
        return (double)(int64_t)((bits >> 32) * 100 >> 32);
    return (double)((int64_t)bits >> (64 - type->digits)) * type->epsilon;
}

number input_at(const struct input *input, size_t index)
{
    if (input->elements)
        return element_read(input->type, input->elements, index);
    if (element_types[input->type].parts == 1)
        return input_part(input, index);
    return __builtin_complex(input_part(input, 2 * index), input_part(input, 2 * index + 1));
}

void input_generate(const struct input *input, size_t first, size_t count, void *elements)
{
    const struct input local = *input; /* which the stores below cannot alias */
    const size_t parts = (size_t)element_types[local.type].parts;
    const size_t size = precision_bytes(local.type);

    if (local.elements) {
        memcpy(elements, (const char *)local.elements + first * size, count * size);
        return;
    }
    for (size_t i = 0; i < count * parts; i++)
        write_part(local.type, elements, i, input_part(&local, first * parts + i));
}
