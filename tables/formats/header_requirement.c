#include "tables/formats/header_requirement.h"

#include <inttypes.h>

#include "tables/description/expr_tree.h"
#include "tables/rows/requirement.h"

/* Those that cannot fail are written as C's operators. */
static const char *const operators[OP_IS_POW2 + 1] = {
    [OP_CHOOSE] = "?",    [OP_OR] = "||",      [OP_AND] = "&&",
    [OP_EQUAL] = "==",    [OP_UNEQUAL] = "!=", [OP_AT_MOST] = "<=",
    [OP_AT_LEAST] = ">=", [OP_LESS] = "<",     [OP_GREATER] = ">",
};

/* The others are cases of paramd_rows_apply. */
static const char cases[OP_IS_POW2 + 1] = {
    [OP_SHIFT_LEFT] = '<', [OP_SHIFT_RIGHT] = '>', [OP_ADD] = '+',       [OP_SUBTRACT] = '-',
    [OP_MULTIPLY] = '*',   [OP_DIVIDE] = '/',      [OP_REMAINDER] = '%', [OP_MIN] = 'l',
    [OP_MAX] = 'g',        [OP_CEIL_DIV] = 'c',    [OP_ROUND_UP] = 'r',  [OP_IS_POW2] = 'p',
};

static void write_node(FILE *out, const struct expr_node *node, const struct values *axes);

/* Compilers warn of a number that is used as a truth, and of a truth that is compared. */
static void write_operand(FILE *out, const struct expr_node *node, const struct values *axes)
{
    fputs("paramd_rows_whole(", out);
    write_node(out, node, axes);
    fputc(')', out);
}

static void write_operator(FILE *out, const struct expr_node *node, const struct values *axes)
{
    fputc('(', out);
    write_operand(out, node->operands[0], axes);
    if (node->is_chained) {
        fputs(" && ", out);
        write_operand(out, node->operands[0]->operands[1], axes);
    }
    fprintf(out, " %s ", operators[node->operation]);
    write_operand(out, node->operands[1], axes);
    if (node->operation == OP_CHOOSE) {
        fputs(" : ", out);
        write_operand(out, node->operands[2], axes);
    }
    fputc(')', out);
}

static void write_node(FILE *out, const struct expr_node *node, const struct values *axes)
{
    if (node->operation == OP_NUMBER) {
        fprintf(out, "%" PRId64, node->number);
    } else if (node->operation == OP_VARIABLE) {
        fprintf(out, "paramd_rows_size(row, shape, \"%s\", %" PRId64 ")", axes->names[node->number],
                axes->numbers[node->number]);
    } else if (operators[node->operation]) {
        write_operator(out, node, axes);
    } else {
        fprintf(out, "paramd_rows_apply('%c', ", cases[node->operation]);
        write_node(out, node->operands[0], axes);
        fputs(", ", out);
        write_node(out, node->operands[1], axes);
        fputs(", &ok)", out);
    }
}

void header_write_requirement(FILE *out, json_t *json)
{
    const struct requirement *requirement = NULL;
    AUTO(arena_free) struct arena arena = { 0 };
    struct fault ignored;

    if (json && requirement_from_json(&requirement, json, &arena, &ignored) < 0)
        fputs(" 0 &&", out);
    for (size_t i = 0; requirement && i < requirement->rule_count; i++) {
        fputc(' ', out);
        write_operand(out, requirement->rules[i]->root, &requirement->shape);
        fputs(" &&", out);
    }
}
