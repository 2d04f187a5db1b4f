#include "tables/description/expr.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "tables/base/text.h"
#include "tables/description/expr_labels.h"

/* Bounds the recursion of both parsing and evaluating. */
enum {
    MAX_NODES = 256,
};

struct parser {
    const char *text, *at;
    const char *const *names;
    size_t name_count, steps;
    struct arena *arena;
    struct fault *fault;
};

/* A symbol comes before any that is a prefix of it. */
static const struct infix {
    const char *symbol;
    int binding;
    enum operation operation;
} infixes[] = {
    { "||", 1, OP_OR },      { "&&", 2, OP_AND },        { "==", 3, OP_EQUAL },
    { "!=", 3, OP_UNEQUAL }, { "<<", 5, OP_SHIFT_LEFT }, { ">>", 5, OP_SHIFT_RIGHT },
    { "<=", 4, OP_AT_MOST }, { ">=", 4, OP_AT_LEAST },   { "<", 4, OP_LESS },
    { ">", 4, OP_GREATER },  { "+", 6, OP_ADD },         { "-", 6, OP_SUBTRACT },
    { "*", 7, OP_MULTIPLY }, { "/", 7, OP_DIVIDE },      { "%", 7, OP_REMAINDER },
};

static const struct function {
    const char *name;
    int arguments;
    enum operation operation;
} functions[] = {
    { "min", 2, OP_MIN },           { "max", 2, OP_MAX },         { "ceil_div", 2, OP_CEIL_DIV },
    { "round_up", 2, OP_ROUND_UP }, { "is_pow2", 1, OP_IS_POW2 },
};

static const struct expr_node zero = { .operation = OP_NUMBER };

static const struct expr_node *parse_choice(struct parser *parser);

static const struct expr_node *expected(struct parser *parser, const char *what)
{
    fault_describe(parser->fault, FAULT_BAD_FILE, "expected %s at character %td", what,
                   parser->at - parser->text + 1);
    return NULL;
}

static bool looking_at(struct parser *parser, const char *symbol)
{
    while (isspace((unsigned char)*parser->at))
        parser->at++;
    return strncmp(parser->at, symbol, strlen(symbol)) == 0;
}

static bool take(struct parser *parser, const char *symbol)
{
    if (!looking_at(parser, symbol))
        return false;
    parser->at += strlen(symbol);
    return true;
}

static const struct expr_node *keep(struct parser *parser, struct expr_node node)
{
    return arena_copy(parser->arena, &node, 1, sizeof(node));
}

static const struct expr_node *join(struct parser *parser, enum operation operation,
                                    const struct expr_node *left, const struct expr_node *right)
{
    return right ? keep(parser,
                        (struct expr_node){ .operation = operation, .operands = { left, right } })
                 : NULL;
}

static bool is_word(const char *word, size_t length, const char *name)
{
    return strncmp(word, name, length) == 0 && name[length] == '\0';
}

static const struct expr_node *parse_function(struct parser *parser,
                                              const struct function *function)
{
    struct expr_node node = { .operation = function->operation, .operands = { &zero, &zero } };

    for (int i = 0; i < function->arguments; i++) {
        if (!take(parser, i ? "," : "("))
            return expected(parser, i ? "','" : "'('");
        node.operands[i] = parse_choice(parser);
        if (!node.operands[i])
            return NULL;
    }
    return take(parser, ")") ? keep(parser, node) : expected(parser, "')'");
}

static const struct expr_node *parse_name(struct parser *parser)
{
    const char *word = parser->at;
    const size_t length = text_word_length(word);

    parser->at += length;
    if (length == 0)
        return expected(parser, "a number, a name or '('");
    for (size_t i = 0; i < parser->name_count; i++)
        if (is_word(word, length, parser->names[i]))
            return keep(parser,
                        (struct expr_node){ .operation = OP_VARIABLE, .number = (int64_t)i });
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (is_word(word, length, functions[i].name))
            return parse_function(parser, &functions[i]);
    if (is_word(word, length, "true") || is_word(word, length, "false"))
        return keep(parser, (struct expr_node){ .operation = OP_NUMBER, .number = *word == 't' });
    fault_describe(parser->fault, FAULT_BAD_FILE, "unknown name '%.*s'", (int)length, word);
    return NULL;
}

static const struct expr_node *parse_number(struct parser *parser)
{
    struct expr_node node = { .operation = OP_NUMBER };
    char *end;

    errno = 0;
    node.number = strtoll(parser->at, &end, 10);
    if (errno)
        return expected(parser, "a number below 2^63");
    if (*end == '.' || *end == 'e') {
        char *real_end;

        node.real = strtod(parser->at, &real_end);
        node.operation = real_end > end ? OP_REAL : OP_NUMBER;
        end = real_end;
    }
    parser->at = end;
    return keep(parser, node);
}

static const struct expr_node *parse_text(struct parser *parser)
{
    const char *start = parser->at + 1, *end = strchr(start, *parser->at);
    char *text;

    if (!end)
        return expected(parser, "text that ends with its quote");
    text = arena_copy(parser->arena, start, (size_t)(end - start) + 1, 1);
    text[end - start] = '\0';
    parser->at = end + 1;
    return keep(parser, (struct expr_node){ .operation = OP_TEXT, .text = text });
}

static const struct expr_node *parse_operand(struct parser *parser)
{
    const struct expr_node *inner;

    if (++parser->steps > MAX_NODES)
        return expected(parser, "the end of so long an expression");
    if (take(parser, "!"))
        return join(parser, OP_EQUAL, &zero, parse_operand(parser));
    if (take(parser, "-"))
        return join(parser, OP_SUBTRACT, &zero, parse_operand(parser));
    if (looking_at(parser, "'") || looking_at(parser, "\""))
        return parse_text(parser);
    if (!take(parser, "("))
        return isdigit((unsigned char)*parser->at) ? parse_number(parser) : parse_name(parser);
    inner = parse_choice(parser);
    return !inner || take(parser, ")") ? inner : expected(parser, "')'");
}

static const struct infix *next_infix(struct parser *parser)
{
    for (size_t i = 0; i < COUNT_OF(infixes); i++)
        if (looking_at(parser, infixes[i].symbol))
            return &infixes[i];
    return NULL;
}

static const struct expr_node *parse_infix(struct parser *parser, int outer_binding)
{
    const struct expr_node *left = parse_operand(parser);
    const struct infix *infix;
    int last_binding = 0;

    while (left && (infix = next_infix(parser)) && infix->binding > outer_binding) {
        struct expr_node node = { .operation = infix->operation, .operands = { left } };

        parser->at += strlen(infix->symbol);
        node.operands[1] = parse_infix(parser, infix->binding);
        node.is_chained = expr_is_comparison(infix->operation) && infix->binding == last_binding;
        last_binding = infix->binding;
        left = node.operands[1] ? keep(parser, node) : NULL;
    }
    return left;
}

static const struct expr_node *parse_choice(struct parser *parser)
{
    struct expr_node choice = { .operation = OP_CHOOSE, .operands = { parse_infix(parser, 0) } };

    if (!choice.operands[0] || !take(parser, "?"))
        return choice.operands[0];
    choice.operands[1] = parse_choice(parser);
    if (!choice.operands[1])
        return NULL;
    if (!take(parser, ":"))
        return expected(parser, "':'");
    choice.operands[2] = parse_choice(parser);
    return choice.operands[2] ? keep(parser, choice) : NULL;
}

int expr_parse(const struct expr **out, const char *text, const char *const *names, size_t count,
               const struct space *space, struct arena *arena, struct fault *fault)
{
    struct parser parser = { text, text, names, count, 0, arena, fault };
    struct expr expr = { .root = parse_choice(&parser) };

    if (expr.root && *parser.at)
        expr.root = expected(&parser, "an operator");
    if (!expr.root || expr_labels_resolve(expr.root, space, arena, fault) < 0)
        return fault_wrap(fault, "in '%.200s'", text);
    expr.text = arena_string(arena, text);
    *out = arena_copy(arena, &expr, 1, sizeof(expr));
    return 0;
}

static bool divide(enum operation operation, int64_t a, int64_t b, int64_t *result)
{
    if (b == 0 || (a == INT64_MIN && b == -1))
        return false;
    *result = operation == OP_REMAINDER ? a % b : a / b;
    if (operation == OP_CEIL_DIV || operation == OP_ROUND_UP)
        *result += a % b != 0 && (a < 0) == (b < 0);
    return operation != OP_ROUND_UP || !__builtin_mul_overflow(*result, b, result);
}

static int64_t apply_infallible(enum operation operation, int64_t a, int64_t b)
{
    switch (operation) {
    case OP_EQUAL:
        return a == b;
    case OP_UNEQUAL:
        return a != b;
    case OP_AT_MOST:
        return a <= b;
    case OP_AT_LEAST:
        return a >= b;
    case OP_LESS:
        return a < b;
    case OP_GREATER:
        return a > b;
    case OP_MIN:
        return a < b ? a : b;
    case OP_MAX:
        return a > b ? a : b;
    case OP_IS_POW2:
        return a > 0 && (a & (a - 1)) == 0;
    default: /* && and ||, where the left side did not settle it */
        return b != 0;
    }
}

bool expr_apply(enum operation operation, int64_t a, int64_t b, int64_t *result)
{
    switch (operation) {
    case OP_ADD:
        return !__builtin_add_overflow(a, b, result);
    case OP_SUBTRACT:
        return !__builtin_sub_overflow(a, b, result);
    case OP_MULTIPLY:
        return !__builtin_mul_overflow(a, b, result);
    case OP_SHIFT_LEFT:
        return b >= 0 && b < 63 && !__builtin_mul_overflow(a, INT64_C(1) << b, result);
    case OP_SHIFT_RIGHT:
        *result = a >> (b & 63);
        return b >= 0 && b < 64;
    case OP_DIVIDE:
    case OP_REMAINDER:
    case OP_CEIL_DIV:
    case OP_ROUND_UP:
        return divide(operation, a, b, result);
    default:
        *result = apply_infallible(operation, a, b);
        return true;
    }
}

static bool evaluate(const struct expr_node *node, const int64_t *variables, int64_t *result);

/* a < b < c is a < b && b < c. `right` passes b on, so that it is evaluated only once. */
static bool evaluate_chain(const struct expr_node *node, const int64_t *variables, int64_t *right,
                           int64_t *holds)
{
    int64_t left = 0;

    *holds = 1;
    if (node->is_chained ? !evaluate_chain(node->operands[0], variables, &left, holds)
                         : !evaluate(node->operands[0], variables, &left))
        return false;
    return !*holds || (evaluate(node->operands[1], variables, right) &&
                       expr_apply(node->operation, left, *right, holds));
}

static bool evaluate(const struct expr_node *node, const int64_t *variables, int64_t *result)
{
    const enum operation operation = node->operation;
    int64_t left, right;

    if (operation == OP_NUMBER || operation == OP_VARIABLE) {
        *result = operation == OP_NUMBER ? node->number : variables[node->number];
        return true;
    }
    if (node->is_chained)
        return evaluate_chain(node, variables, &right, result);
    if (!evaluate(node->operands[0], variables, &left))
        return false;
    if (operation == OP_CHOOSE)
        return evaluate(node->operands[left ? 1 : 2], variables, result);
    if (operation == (left ? OP_OR : OP_AND)) {
        *result = left != 0;
        return true;
    }
    return evaluate(node->operands[1], variables, &right) &&
           expr_apply(operation, left, right, result);
}

bool expr_evaluate(const struct expr *expr, const int64_t *variables, int64_t *result)
{
    return evaluate(expr->root, variables, result);
}

const char *expr_text(const struct expr *expr)
{
    return expr->text;
}

static bool uses(const struct expr_node *node, size_t variable)
{
    if (node->operation == OP_VARIABLE)
        return (size_t)node->number == variable;
    for (size_t i = 0; i < COUNT_OF(node->operands) && node->operands[i]; i++)
        if (uses(node->operands[i], variable))
            return true;
    return false;
}

bool expr_uses(const struct expr *expr, size_t variable)
{
    return uses(expr->root, variable);
}
