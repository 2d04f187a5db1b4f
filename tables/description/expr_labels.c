#include "tables/description/expr_labels.h"

struct resolver {
    const struct space *space;
    struct arena *arena;
    struct fault *fault;
};

/* NULL unless the node is a parameter whose number is no quantity. */
static const struct axis *labelled_axis(const struct resolver *resolver,
                                        const struct expr_node *node)
{
    const struct axis *axis;

    if (node->operation != OP_VARIABLE || !resolver->space ||
        (size_t)node->number >= resolver->space->count)
        return NULL;
    axis = &resolver->space->axes[node->number];
    return axis->kind == AXIS_TEXT || axis->kind == AXIS_FLOAT ? axis : NULL;
}

static const struct axis *compared_axis(const struct resolver *resolver,
                                        const struct expr_node *comparison)
{
    const struct axis *axis = labelled_axis(resolver, comparison->operands[1]);

    if (axis)
        return axis;
    if (comparison->is_chained)
        return compared_axis(resolver, comparison->operands[0]);
    return labelled_axis(resolver, comparison->operands[0]);
}

static int refuse_use(const struct axis *axis, struct fault *fault)
{
    if (axis->kind == AXIS_FLOAT)
        return fault_set(fault, FAULT_BAD_FILE,
                         "%s is a float, so it can only be compared with a number", axis->name);
    return fault_set(
        fault, FAULT_BAD_FILE,
        "%s is text, so it can only be compared with text in quotes, by == or !=", axis->name);
}

/* A negative number is parsed as a difference. */
static bool read_real(const struct expr_node *node, double *real)
{
    double subtrahend;

    if (node->operation == OP_SUBTRACT) {
        if (!read_real(node->operands[0], real) || !read_real(node->operands[1], &subtrahend))
            return false;
        *real -= subtrahend;
        return true;
    }
    *real = node->operation == OP_REAL ? node->real : (double)node->number;
    return node->operation == OP_REAL || node->operation == OP_NUMBER;
}

static int resolve_literal(const struct resolver *resolver, const struct axis *axis,
                           const struct expr_node **operand)
{
    struct expr_node number = { .operation = OP_NUMBER };
    json_auto_t *text = json_string((*operand)->text);
    double real;

    if (labelled_axis(resolver, *operand) == axis)
        return 0;
    if (axis->kind == AXIS_FLOAT && read_real(*operand, &real))
        number.number = axis_rank(axis, real);
    else if (axis->kind == AXIS_FLOAT || !text)
        return refuse_use(axis, resolver->fault);
    else if (axis_number(axis, text, &number.number, resolver->fault) < 0)
        return -1;
    *operand = arena_copy(resolver->arena, &number, 1, sizeof(number));
    return 0;
}

static int resolve_comparison(const struct resolver *resolver, const struct axis *axis,
                              const struct expr_node *comparison)
{
    /* The parser has only just made this node. */
    const struct expr_node **operands = ((struct expr_node *)comparison)->operands;

    if (axis->kind == AXIS_TEXT && comparison->operation > OP_UNEQUAL)
        return refuse_use(axis, resolver->fault);
    if (resolve_literal(resolver, axis, &operands[1]) < 0)
        return -1;
    if (comparison->is_chained)
        return resolve_comparison(resolver, axis, operands[0]);
    return resolve_literal(resolver, axis, &operands[0]);
}

static int resolve(const struct resolver *resolver, const struct expr_node *node)
{
    const struct axis *axis = labelled_axis(resolver, node);

    if (axis)
        return refuse_use(axis, resolver->fault);
    if (node->operation == OP_REAL || node->operation == OP_TEXT)
        return fault_set(resolver->fault, FAULT_BAD_FILE,
                         "expressions compute in integers; %s can only be compared with a "
                         "parameter of its kind",
                         node->operation == OP_REAL ? "a float" : "text");
    if (expr_is_comparison(node->operation) && (axis = compared_axis(resolver, node)))
        return resolve_comparison(resolver, axis, node);
    for (size_t i = 0; i < COUNT_OF(node->operands) && node->operands[i]; i++)
        if (resolve(resolver, node->operands[i]) < 0)
            return -1;
    return 0;
}

int expr_labels_resolve(const struct expr_node *root, const struct space *space,
                        struct arena *arena, struct fault *fault)
{
    return resolve(&(struct resolver){ space, arena, fault }, root);
}
