/* One parameter of a search space, and its values.
 *
 * Expressions and searches know only integers, so each value of another kind has a number: 0 or 1
 * for a bool, its place in the list for text, and for a float one that keeps their order. Outside
 * paramd the value itself, its label, is used. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "tables/base/fault.h"
#include "tables/base/memory.h"

enum axis_kind {
    AXIS_INTEGER,
    AXIS_BOOL,
    AXIS_FLOAT,
    AXIS_TEXT,
};

struct axis {
    const char *name;  /* as in rows and variant names */
    const char *macro; /* as in the kernel's source */
    uint64_t count;
    const int64_t *listed; /* NULL for a range */
    int64_t start, end, step;

    enum axis_kind kind;
    const struct axis_label {
        const char *text; /* as the kernel's source sees it */
        double real;
    } * labels; /* in the order of `listed`; NULL for integers */
};

/* Takes the values from a list of integers, floats, bools or texts. */
int axis_read_values(struct axis *axis, json_t *list, struct arena *arena, struct fault *fault);

int64_t axis_value(const struct axis *axis, uint64_t index);

/* The number of a value as a user gives it. Any integer will do for an axis of integers, but a
 * label must be listed. */
int axis_number(const struct axis *axis, const json_t *value, int64_t *number, struct fault *fault);

/* For an axis of floats: a number that compares with its values' numbers as `real` does. */
int64_t axis_rank(const struct axis *axis, double real);

/* NULL if the number stands for no label. */
const struct axis_label *axis_find_label(const struct axis *axis, int64_t number);

/* The label, or else the number itself. */
json_t *axis_value_to_json(const struct axis *axis, int64_t number);
