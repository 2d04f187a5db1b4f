/* The part of Python's expressions that T1 files use for values, conditions and sizes. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "tables/base/fault.h"
#include "tables/base/memory.h"

enum python_kind {
    PYTHON_INTEGER,
    PYTHON_REAL,
    PYTHON_TEXT,
    PYTHON_NAME,
    PYTHON_LIST,
    PYTHON_OPERATOR, /* `text` and two operands; a sign is a subtraction from 0 */
    PYTHON_NOT,
    PYTHON_CHOICE,        /* the condition, and the values if it is true and false */
    PYTHON_FUNCTION,      /* the function `text`, with its arguments */
    PYTHON_INDEX,         /* the list and the index */
    PYTHON_COMPREHENSION, /* over the variable `text`: the element, the list and any condition */
};

struct python {
    enum python_kind kind;
    const char *text;
    int64_t integer;
    double real;
    const struct python **items;
    size_t count;
};

/* The result lives in `arena`. */
const struct python *python_parse(const char *text, struct arena *arena, struct fault *fault);

/* `scope` maps names to values. Gives a new reference, or NULL. */
json_t *python_evaluate(const struct python *node, json_t *scope, struct fault *fault);

struct python_scope {
    json_t *constants;
    json_t *parameters; /* each one's list of values */
};

/* What becomes of a result that is a fraction. */
enum python_use {
    PYTHON_AS_SIZE,      /* it is rounded down */
    PYTHON_AS_CONDITION, /* it is true, unless it is 0 */
    PYTHON_AS_EXACT,     /* it is refused */
};

/* The same expression as a description writes it, in `arena`; or NULL. Quotients within it stay
 * exact, as in Python. */
const char *python_translate(const struct python *node, const struct python_scope *scope,
                             enum python_use use, struct arena *arena, struct fault *fault);

/* What a description calls the parameter. Only "size" is renamed, since that is built in there. */
const char *python_parameter_name(const char *name);
