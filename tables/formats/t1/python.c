#include "tables/formats/t1/python.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "tables/base/text.h"

enum {
    MAX_DEPTH = 200,

    BINDS_NOT = 3,
    BINDS_COMPARISON = 4,
    BINDS_SIGN = 8,
};

struct parser {
    const char *text, *at;
    int depth;
    struct arena *arena;
    struct fault *fault;
};

/* A symbol comes before any that is a prefix of it. */
static const struct infix {
    const char *symbol;
    int binding;
} infixes[] = {
    { "or", 1 }, { "and", 2 }, { "<<", 5 }, { ">>", 5 }, { "==", 4 },     { "!=", 4 }, { "<=", 4 },
    { ">=", 4 }, { "<", 4 },   { ">", 4 },  { "in", 4 }, { "not in", 4 }, { "+", 6 },  { "-", 6 },
    { "**", 9 }, { "*", 7 },   { "//", 7 }, { "/", 7 },  { "%", 7 },
};

static const struct python zero = { .kind = PYTHON_INTEGER };

static const struct python *parse_choice(struct parser *parser);
static const struct python *parse_infix(struct parser *parser, int outer_binding);

static const struct python *expected(struct parser *parser, const char *what)
{
    fault_describe(parser->fault, FAULT_BAD_FILE, "expected %s at character %td", what,
                   parser->at - parser->text + 1);
    return NULL;
}

static bool looking_at(struct parser *parser, const char *symbol)
{
    const size_t length = strlen(symbol);

    while (isspace((unsigned char)*parser->at))
        parser->at++;
    return strncmp(parser->at, symbol, length) == 0 &&
           !(text_word_length(symbol) && text_word_length(parser->at + length));
}

static bool take(struct parser *parser, const char *symbol)
{
    if (!looking_at(parser, symbol))
        return false;
    parser->at += strlen(symbol);
    return true;
}

/* NULL if an item is. */
static const struct python *make(struct parser *parser, struct python node,
                                 const struct python *const *items, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!items[i])
            return NULL;
    node.items =
        count ? arena_copy(parser->arena, items, count, sizeof(const struct python *)) : NULL;
    node.count = count;
    return arena_copy(parser->arena, &node, 1, sizeof(node));
}

static const struct python *join(struct parser *parser, const char *symbol,
                                 const struct python *left, const struct python *right)
{
    return make(parser, (struct python){ .kind = PYTHON_OPERATOR, .text = symbol },
                (const struct python *[]){ left, right }, 2);
}

static const char *take_text(struct parser *parser, size_t length)
{
    char *text = arena_new(parser->arena, length + 1, 1);

    memcpy(text, parser->at, length);
    parser->at += length;
    return text;
}

/* With its dots, as in math.ceil. */
static const char *take_name(struct parser *parser)
{
    size_t length;

    looking_at(parser, "");
    length = text_word_length(parser->at);
    while (length > 0 && parser->at[length] == '.')
        length += 1 + text_word_length(parser->at + length + 1);
    return take_text(parser, length);
}

static const struct python *parse_number(struct parser *parser)
{
    struct python node = { .kind = PYTHON_INTEGER };
    char *integer_end, *real_end;

    node.real = strtod(parser->at, &real_end);
    errno = 0;
    node.integer = strtoll(parser->at, &integer_end, strncmp(parser->at, "0x", 2) ? 10 : 16);
    if (real_end > integer_end)
        node.kind = PYTHON_REAL;
    else if (errno || real_end == parser->at)
        return expected(parser, "a number below 2^63");
    parser->at = real_end;
    return make(parser, node, NULL, 0);
}

static const struct python *parse_text(struct parser *parser)
{
    const char quote[] = { *parser->at++, '\0' };
    const char *text = take_text(parser, strcspn(parser->at, quote));

    if (!take(parser, quote))
        return expected(parser, "a closing quote");
    return make(parser, (struct python){ .kind = PYTHON_TEXT, .text = text }, NULL, 0);
}

static const struct python *parse_comprehension(struct parser *parser, const struct python *element)
{
    const struct python node = { .kind = PYTHON_COMPREHENSION, .text = take_name(parser) };
    const struct python *items[3] = { element };
    size_t count = 2;

    if (!take(parser, "in"))
        return expected(parser, "'in'");
    items[1] = parse_infix(parser, 0);
    if (items[1] && take(parser, "if"))
        items[count++] = parse_infix(parser, 0);
    return make(parser, node, items, count);
}

/* Up to and including `end`. One item in round brackets is no list, unless a comma follows it. */
static const struct python *parse_items(struct parser *parser, struct python node, const char *end)
{
    AUTO_FREE const struct python **items = NULL;
    const struct python *item = &zero;
    bool has_comma = true, is_comprehension = false;
    size_t count = 0;

    while (item && has_comma && !looking_at(parser, end)) {
        item = parse_choice(parser);
        is_comprehension = item && count == 0 && take(parser, "for");
        if (is_comprehension)
            item = parse_comprehension(parser, item);
        items = memory_grow(items, count, sizeof(const struct python *));
        items[count++] = item;
        has_comma = !is_comprehension && take(parser, ",");
    }
    if (item && !take(parser, end))
        return expected(parser, *end == ')' ? "')'" : "']'");
    if (node.kind == PYTHON_LIST && count == 1 && !has_comma && (is_comprehension || *end == ')'))
        return item;
    return make(parser, node, items, count);
}

static const struct python *parse_atom(struct parser *parser)
{
    struct python node = { .kind = PYTHON_LIST };

    if (take(parser, "("))
        return parse_items(parser, node, ")");
    if (take(parser, "["))
        return parse_items(parser, node, "]");
    if (isdigit((unsigned char)*parser->at) || *parser->at == '.')
        return parse_number(parser);
    if (*parser->at == '\'' || *parser->at == '"')
        return parse_text(parser);
    node = (struct python){ .kind = PYTHON_NAME, .text = take_name(parser) };
    if (!*node.text)
        return expected(parser, "a value");
    if (!take(parser, "("))
        return make(parser, node, NULL, 0);
    node.kind = PYTHON_FUNCTION;
    return parse_items(parser, node, ")");
}

static const struct python *parse_operand(struct parser *parser)
{
    const struct python *items[2];

    if (take(parser, "not")) {
        items[0] = parse_infix(parser, BINDS_NOT);
        return make(parser, (struct python){ .kind = PYTHON_NOT }, items, 1);
    }
    if (take(parser, "-"))
        return join(parser, "-", &zero, parse_infix(parser, BINDS_SIGN));
    items[0] = parse_atom(parser);
    if (!items[0] || !take(parser, "["))
        return items[0];
    items[1] = parse_choice(parser);
    if (items[1] && !take(parser, "]"))
        return expected(parser, "']'");
    return make(parser, (struct python){ .kind = PYTHON_INDEX }, items, 2);
}

static const struct infix *next_infix(struct parser *parser)
{
    for (size_t i = 0; i < COUNT_OF(infixes); i++)
        if (looking_at(parser, infixes[i].symbol))
            return &infixes[i];
    return NULL;
}

/* a < b < c becomes a < b and b < c. Each operator deepens the tree, and so counts. */
static const struct python *parse_infix(struct parser *parser, int outer_binding)
{
    const struct python *left, *compared = NULL;
    const int depth = parser->depth;
    const struct infix *infix;

    if (++parser->depth > MAX_DEPTH)
        return expected(parser, "the end of so long an expression");
    left = parse_operand(parser);
    while (left && (infix = next_infix(parser)) && infix->binding > outer_binding) {
        const bool is_power = strcmp(infix->symbol, "**") == 0;
        const struct python *right;

        parser->at += strlen(infix->symbol);
        parser->depth++;
        right = parse_infix(parser, infix->binding - is_power);
        if (compared && infix->binding == BINDS_COMPARISON)
            left = join(parser, "and", left, join(parser, infix->symbol, compared, right));
        else
            left = join(parser, infix->symbol, left, right);
        compared = infix->binding == BINDS_COMPARISON ? right : NULL;
    }
    parser->depth = depth;
    return left;
}

static const struct python *parse_choice(struct parser *parser)
{
    const struct python *items[3] = { NULL, parse_infix(parser, 0), NULL };

    if (!items[1] || !take(parser, "if"))
        return items[1];
    items[0] = parse_infix(parser, 0);
    if (!items[0])
        return NULL;
    if (!take(parser, "else"))
        return expected(parser, "'else'");
    parser->depth++;
    items[2] = parse_choice(parser);
    parser->depth--;
    return make(parser, (struct python){ .kind = PYTHON_CHOICE }, items, 3);
}

const struct python *python_parse(const char *text, struct arena *arena, struct fault *fault)
{
    struct parser parser = { text, text, 0, arena, fault };
    const struct python *root = parse_choice(&parser);

    looking_at(&parser, "");
    return root && *parser.at ? expected(&parser, "an operator that paramd knows") : root;
}
