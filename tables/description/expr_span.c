#include "tables/description/expr_span.h"

#include <sys/param.h>

#include "tables/description/expr_tree.h"

static const struct span ANY = { INT64_MIN, INT64_MAX }, MAYBE = { 0, 1 }, NEVER = { 0, 0 };

static bool holds_zero(struct span span)
{
    return span.low <= 0 && span.high >= 0;
}

static struct span truth_of(struct span span)
{
    return (struct span){ !holds_zero(span), span.low != 0 || span.high != 0 };
}

static struct span hull(struct span a, struct span b)
{
    return (struct span){ MIN(a.low, b.low), MAX(a.high, b.high) };
}

/* For an operation that only rises or only falls as one operand grows and the other stays. */
static struct span from_corners(enum operation operation, struct span a, struct span b)
{
    struct span span = { INT64_MAX, INT64_MIN };

    for (int corner = 0; corner < 4; corner++) {
        int64_t value;

        if (!expr_apply(operation, corner & 1 ? a.high : a.low, corner & 2 ? b.high : b.low,
                        &value))
            return ANY;
        span = hull(span, (struct span){ value, value });
    }
    return span;
}

static struct span remainder_of(struct span a, struct span b)
{
    if (a.low < 0 || b.low < 1)
        return ANY;
    if (a.high < b.low)
        return a;
    if (b.low == b.high && a.low / b.low == a.high / b.low)
        return (struct span){ a.low % b.low, a.high % b.low };
    return (struct span){ 0, b.high - 1 };
}

static bool holds_power_of_two(struct span a)
{
    return a.high > 0 && INT64_C(1) << (63 - __builtin_clzll((uint64_t)a.high)) >= a.low;
}

static struct span combine(enum operation operation, struct span a, struct span b)
{
    const bool are_apart = a.high < b.low || b.high < a.low;

    if (a.low == a.high && b.low == b.high)
        return from_corners(operation, a, b);
    switch (operation) {
    case OP_EQUAL:
        return are_apart ? NEVER : MAYBE;
    case OP_UNEQUAL:
        return (struct span){ are_apart, 1 };
    case OP_IS_POW2:
        return holds_power_of_two(a) ? MAYBE : NEVER;
    case OP_REMAINDER:
        return remainder_of(a, b);
    case OP_ROUND_UP:
        return combine(OP_MULTIPLY, combine(OP_CEIL_DIV, a, b), b);
    case OP_DIVIDE:
    case OP_CEIL_DIV:
        return holds_zero(b) ? ANY : from_corners(operation, a, b);
    default:
        return from_corners(operation, a, b);
    }
}

static struct span evaluate(const struct expr_node *node, const struct span *variables);

static struct span choose(struct span condition, const struct expr_node *node,
                          const struct span *variables)
{
    const struct span truth = truth_of(condition);

    if (truth.low == truth.high)
        return evaluate(node->operands[truth.low ? 1 : 2], variables);
    return hull(evaluate(node->operands[1], variables), evaluate(node->operands[2], variables));
}

static struct span evaluate(const struct expr_node *node, const struct span *variables)
{
    struct span left, right;

    if (node->operation == OP_NUMBER)
        return (struct span){ node->number, node->number };
    if (node->operation == OP_VARIABLE)
        return variables[node->number];
    left = evaluate(node->operands[0], variables);
    if (node->operation == OP_CHOOSE)
        return choose(left, node, variables);
    right = evaluate(node->operands[1], variables);
    if (node->is_chained) {
        const struct span middle = evaluate(node->operands[0]->operands[1], variables);

        return from_corners(OP_MIN, left, combine(node->operation, middle, right));
    }
    if (node->operation == OP_AND || node->operation == OP_OR)
        return from_corners(node->operation == OP_AND ? OP_MIN : OP_MAX, truth_of(left),
                            truth_of(right));
    return combine(node->operation, left, right);
}

struct span expr_span(const struct expr *expr, const struct span *variables)
{
    return evaluate(expr->root, variables);
}
