/* A parsed expression, for the files that evaluate one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum operation {
    OP_NUMBER,
    OP_VARIABLE,
    OP_CHOOSE,
    OP_OR,
    OP_AND,
    OP_EQUAL,
    OP_UNEQUAL,
    OP_AT_MOST,
    OP_AT_LEAST,
    OP_LESS,
    OP_GREATER,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_REMAINDER,
    OP_MIN,
    OP_MAX,
    OP_CEIL_DIV,
    OP_ROUND_UP,
    OP_IS_POW2,

    /* Literals that only the parser sees; see expr_labels.h. */
    OP_REAL,
    OP_TEXT,
};

struct expr_node {
    enum operation operation;
    int64_t number; /* the constant, or the variable's place */
    const struct expr_node *operands[3];
    bool is_chained; /* the second comparison in a < b < c; its first operand is the first */
    double real;
    const char *text;
};

struct expr {
    const char *text;
    const struct expr_node *root;
};

static inline bool expr_is_comparison(enum operation operation)
{
    return operation >= OP_EQUAL && operation <= OP_GREATER;
}

/* False on overflow or division by zero. */
bool expr_apply(enum operation operation, int64_t a, int64_t b, int64_t *result);
