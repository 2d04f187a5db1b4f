/* Descriptions compute in integers and round towards zero. So each value becomes a fraction of two
 * integer expressions, and one that may be negative gets the longer forms that round down. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tables/formats/t1/python.h"

enum {
    MAX_TEXT_BYTES = 16 * 1024,
    MAX_STEPS = 4096,
    MAX_EXPONENT = 8,
};

enum binding {
    BINDS_CHOICE,
    BINDS_OR,
    BINDS_AND,
    BINDS_COMPARISON,
    BINDS_SHIFT,
    BINDS_SUM,
    BINDS_PRODUCT,
    BINDS_ATOM,
};

struct phrase {
    const char *text; /* NULL stands for 1 */
    enum binding binding;
};

struct term {
    struct phrase top, bottom; /* the bottom is never negative */
    bool may_be_negative;
    bool is_label; /* text, or a float parameter */
};

struct translation {
    const struct python_scope *scope;
    struct arena *arena;
    struct fault *fault;
    size_t steps;
    bool has_failed; /* the terms mean nothing from then on */
};

static const struct term ZERO = { .top = { "0", BINDS_ATOM } };

static struct term translate(struct translation *job, const struct python *node);

static bool is(const char *symbol, const char *other)
{
    return strcmp(symbol, other) == 0;
}

static struct term refuse(struct translation *job, const char *what, const char *why)
{
    if (!job->has_failed)
        fault_describe(job->fault, FAULT_BAD_FILE, "'%.64s' %s", what, why);
    job->has_failed = true;
    return ZERO;
}

/* Takes the text. */
static struct phrase keep(struct translation *job, enum binding binding, char *text)
{
    struct phrase phrase = ZERO.top;

    if (strlen(text) > MAX_TEXT_BYTES)
        refuse(job, "it", "is too long");
    else
        phrase = (struct phrase){ arena_string(job->arena, text), binding };
    free(text);
    return phrase;
}

static const char *within(struct translation *job, struct phrase phrase, enum binding least)
{
    if (phrase.text && phrase.binding < least)
        return keep(job, BINDS_ATOM, memory_printf("(%s)", phrase.text)).text;
    return phrase.text ?: "1";
}

static struct phrase join(struct translation *job, struct phrase left, const char *symbol,
                          enum binding binding, struct phrase right)
{
    const char *first = within(job, left, binding + (binding == BINDS_COMPARISON));

    return keep(job, binding,
                memory_printf("%s %s %s", first, symbol, within(job, right, binding + 1)));
}

static struct phrase apply(struct translation *job, const char *name, struct phrase a,
                           struct phrase b)
{
    return keep(job, BINDS_ATOM, memory_printf("%s(%s, %s)", name, a.text ?: "1", b.text ?: "1"));
}

static struct phrase times(struct translation *job, struct phrase a, struct phrase b)
{
    if (!a.text || !b.text)
        return a.text ? a : b;
    return join(job, a, "*", BINDS_PRODUCT, b);
}

static struct phrase negate(struct translation *job, struct phrase phrase)
{
    return join(job, ZERO.top, "-", BINDS_SUM, phrase);
}

static struct phrase divide_down(struct translation *job, struct phrase a, struct phrase b,
                                 bool may_be_negative)
{
    if (!b.text)
        return a;
    if (!may_be_negative)
        return join(job, a, "/", BINDS_PRODUCT, b);
    return negate(job, apply(job, "ceil_div", negate(job, a), b));
}

static struct term translate_real(struct translation *job, double real)
{
    long long scale = 1;

    while (scale < 1000000000 && round(real * (double)scale) / (double)scale != real)
        scale *= 10;
    if (round(real * (double)scale) / (double)scale != real || fabs(real) > 1e15)
        return refuse(job, "a number", "has too many digits for arithmetic in integers");
    return (struct term){
        keep(job, real < 0 ? BINDS_SUM : BINDS_ATOM, memory_printf("%.0f", real * (double)scale)),
        scale > 1 ? keep(job, BINDS_ATOM, memory_printf("%lld", scale)) : (struct phrase){ 0 },
        .may_be_negative = real < 0,
    };
}

static struct term translate_value(struct translation *job, const json_t *value)
{
    const json_int_t integer = json_is_true(value) ? 1 : json_integer_value(value);
    const char *text = json_string_value(value);

    if (json_is_array(value))
        return refuse(job, "[]", "is a list, where a number is needed");
    if (json_is_real(value))
        return translate_real(job, json_real_value(value));
    if (text)
        return (struct term){ keep(job, BINDS_ATOM,
                                   memory_printf(strchr(text, '\'') ? "\"%s\"" : "'%s'", text)),
                              .is_label = true };
    return (struct term){ keep(job, integer < 0 ? BINDS_SUM : BINDS_ATOM,
                               memory_printf("%lld", integer)),
                          .may_be_negative = integer < 0 };
}

const char *python_parameter_name(const char *name)
{
    return is(name, "size") ? "size_" : name;
}

static struct term translate_name(struct translation *job, const char *name)
{
    const json_t *values = json_object_get(job->scope->parameters, name);
    struct term term = { .top = { python_parameter_name(name), BINDS_ATOM } };
    json_t *value;
    size_t i;

    if (!values)
        return refuse(job, name, "is not a parameter");
    json_array_foreach(values, i, value) {
        term.may_be_negative |= json_number_value(value) < 0;
        term.is_label |= json_is_string(value) || json_is_real(value);
    }
    return term;
}

/* The value of an expression without parameters, or NULL. */
static json_t *fold(const struct translation *job, const struct python *node)
{
    struct fault ignored;

    return python_evaluate(node, job->scope->constants, &ignored);
}

/* A float parameter is compared with the number as it is written. */
static struct term translate_compared(struct translation *job, const struct python *node,
                                      const struct python *other)
{
    json_auto_t *value = fold(job, node);

    if (!json_is_real(value) || other->kind != PYTHON_NAME || !translate(job, other).is_label)
        return translate(job, node);
    return (struct term){ .top = keep(job, BINDS_SUM,
                                      memory_check(json_dumps(value, JSON_ENCODE_ANY))) };
}

static struct phrase compare(struct translation *job, const char *symbol, const struct python *left,
                             const struct python *right)
{
    const struct term a = translate_compared(job, left, right);
    const struct term b = translate_compared(job, right, left);

    return join(job, times(job, a.top, b.bottom), symbol, BINDS_COMPARISON,
                times(job, b.top, a.bottom));
}

static struct term translate_membership(struct translation *job, const struct python *node)
{
    const struct python *list = node->items[1];
    json_auto_t *values = list->kind == PYTHON_LIST ? NULL : fold(job, list);
    const size_t count = list->kind == PYTHON_LIST ? list->count : json_array_size(values);
    const bool is_in = is(node->text, "in");
    struct phrase all = { 0 };

    if (count == 0)
        return refuse(job, node->text, "needs a list of values");
    for (size_t i = 0; i < count && !job->has_failed; i++) {
        const struct python number = { PYTHON_INTEGER,
                                       .integer = json_integer_value(json_array_get(values, i)) };
        const struct phrase test =
            compare(job, is_in ? "==" : "!=", node->items[0], values ? &number : list->items[i]);

        if (values && !json_is_integer(json_array_get(values, i)))
            return refuse(job, node->text, "needs a list that is written out, or of integers");
        all = i ? join(job, all, is_in ? "||" : "&&", is_in ? BINDS_OR : BINDS_AND, test) : test;
    }
    return (struct term){ .top = all };
}

static struct term raise_two(struct translation *job, struct term exponent)
{
    const struct phrase one = { 0 };

    if (!exponent.may_be_negative)
        return (struct term){ .top = join(job, one, "<<", BINDS_SHIFT, exponent.top) };
    return (struct term){
        .top = join(job, one, "<<", BINDS_SHIFT, apply(job, "max", exponent.top, ZERO.top)),
        .bottom = join(job, one, "<<", BINDS_SHIFT,
                       apply(job, "max", negate(job, exponent.top), ZERO.top)),
    };
}

static struct term translate_power(struct translation *job, const struct python *const *operands)
{
    json_auto_t *base = fold(job, operands[0]), *exponent = fold(job, operands[1]);
    const json_int_t count = json_integer_value(exponent);
    struct term factor, power;

    if (json_integer_value(base) == 2) {
        power = translate(job, operands[1]);
        if (!power.bottom.text)
            return raise_two(job, power);
    }
    if (count < 1 || count > MAX_EXPONENT)
        return refuse(job, "**", "needs the base 2, or an exponent from 1 to 8");
    power = factor = translate(job, operands[0]);
    for (json_int_t i = 1; i < count; i++) {
        power.top = times(job, power.top, factor.top);
        power.bottom = times(job, power.bottom, factor.bottom);
    }
    return power;
}

static struct term calculate(struct translation *job, const char *symbol, struct term a,
                             struct term b)
{
    const struct phrase left = times(job, a.top, b.bottom), right = times(job, b.top, a.bottom);
    struct term result = { .bottom = times(job, a.bottom, b.bottom),
                           .may_be_negative = a.may_be_negative || b.may_be_negative };

    if (is(symbol, "+") || is(symbol, "-")) {
        result.top = join(job, left, symbol, BINDS_SUM, right);
        result.may_be_negative |= is(symbol, "-");
    } else if (is(symbol, "*")) {
        result.top = times(job, a.top, b.top);
    } else if (is(symbol, "/")) {
        /* Multiplying both by the divisor keeps the bottom positive. */
        result.top = b.may_be_negative ? times(job, left, right) : left;
        result.bottom = b.may_be_negative ? times(job, right, right) : right;
    } else if (is(symbol, "//")) {
        result.top = divide_down(job, left, right, result.may_be_negative);
        result.bottom = (struct phrase){ 0 };
    } else if (is(symbol, "%") && result.may_be_negative) {
        result.top =
            join(job, left, "-", BINDS_SUM, times(job, right, divide_down(job, left, right, true)));
    } else if (is(symbol, "%")) {
        result.top = join(job, left, "%", BINDS_PRODUCT, right);
    } else if (result.bottom.text) {
        return refuse(job, symbol, "needs integers");
    } else {
        result.top = join(job, left, symbol, BINDS_SHIFT, right);
    }
    return result;
}

/* For a value of which only its being true or false matters. */
static struct phrase translate_truth(struct translation *job, const struct python *node)
{
    const bool is_and = node->kind == PYTHON_OPERATOR && is(node->text, "and");
    const bool is_or = node->kind == PYTHON_OPERATOR && is(node->text, "or");
    struct phrase left;

    if ((!is_and && !is_or) || ++job->steps > MAX_STEPS)
        return translate(job, node).top;
    left = translate_truth(job, node->items[0]);
    return join(job, left, is_and ? "&&" : "||", is_and ? BINDS_AND : BINDS_OR,
                translate_truth(job, node->items[1]));
}

static struct term translate_choice(struct translation *job, const struct python *test,
                                    const struct python *if_true, const struct python *if_false)
{
    const char *condition = within(job, translate_truth(job, test), BINDS_OR);
    const struct term yes = translate(job, if_true), no = translate(job, if_false);

    return (struct term){
        keep(job, BINDS_CHOICE,
             memory_printf("%s ? %s : %s", condition, times(job, yes.top, no.bottom).text,
                           times(job, no.top, yes.bottom).text)),
        times(job, yes.bottom, no.bottom),
        .may_be_negative = yes.may_be_negative || no.may_be_negative,
    };
}

static struct term translate_operator(struct translation *job, const struct python *node)
{
    const char *symbol = node->text;
    struct term a, b;

    if (is(symbol, "in") || is(symbol, "not in"))
        return translate_membership(job, node);
    if (is(symbol, "**"))
        return translate_power(job, node->items);
    if (strchr(symbol, '=') || is(symbol, "<") || is(symbol, ">"))
        return (struct term){ .top = compare(job, symbol, node->items[0], node->items[1]) };
    /* Unlike && and ||, these give one of their operands. */
    if (is(symbol, "and"))
        return translate_choice(job, node->items[0], node->items[1], node->items[0]);
    if (is(symbol, "or"))
        return translate_choice(job, node->items[0], node->items[0], node->items[1]);
    a = translate(job, node->items[0]);
    b = translate(job, node->items[1]);
    return calculate(job, symbol, a, b);
}

static struct term translate_extreme(struct translation *job, const char *name,
                                     const struct python *node)
{
    struct term best = translate(job, node->items[0]);

    for (size_t i = 1; i < node->count; i++) {
        const struct term next = translate(job, node->items[i]);

        best.top =
            apply(job, name, times(job, best.top, next.bottom), times(job, next.top, best.bottom));
        best.bottom = times(job, best.bottom, next.bottom);
        best.may_be_negative |= next.may_be_negative;
    }
    return best;
}

static struct term translate_rounding(struct translation *job, const char *name, struct term term)
{
    if (is(name, "abs"))
        return (struct term){ apply(job, "max", term.top, negate(job, term.top)),
                              .bottom = term.bottom };
    if (!is(name, "int") && !is(name, "floor") && !is(name, "ceil"))
        return refuse(job, name, "is no function that paramd knows");
    if (is(name, "ceil"))
        term.top = apply(job, "ceil_div", term.top, term.bottom);
    else
        term.top =
            divide_down(job, term.top, term.bottom, is(name, "floor") && term.may_be_negative);
    term.bottom = (struct phrase){ 0 };
    return term;
}

/* In max(name), a parameter stands for the list of its values. */
static struct term translate_function(struct translation *job, const struct python *node)
{
    const char *dot = strrchr(node->text, '.'), *name = dot ? dot + 1 : node->text;
    json_auto_t *value = NULL;
    struct fault why;

    if (is(name, "pow") && node->count == 2)
        return translate_power(job, node->items);
    if ((is(name, "min") || is(name, "max")) && node->count > 1)
        return translate_extreme(job, name, node);
    if (node->count != 1)
        return refuse(job, name, "is no function that paramd knows, with these arguments");
    if (!is(name, "min") && !is(name, "max"))
        return translate_rounding(job, name, translate(job, node->items[0]));
    if (node->items[0]->kind == PYTHON_LIST && node->items[0]->count > 0)
        return translate_extreme(job, name, node->items[0]);
    value = python_evaluate(node, job->scope->parameters, &why);
    return value ? translate_value(job, value) : refuse(job, name, "needs numbers or a parameter");
}

static struct term translate(struct translation *job, const struct python *node)
{
    json_auto_t *value = NULL;

    if (++job->steps > MAX_STEPS || job->has_failed)
        return refuse(job, "it", "is too long");
    value = fold(job, node);
    /* A quotient such as 1/3 is exact only as a fraction. */
    if (value && !(json_is_real(value) && node->kind == PYTHON_OPERATOR))
        return translate_value(job, value);
    switch (node->kind) {
    case PYTHON_NAME:
        return translate_name(job, node->text);
    case PYTHON_OPERATOR:
        return translate_operator(job, node);
    case PYTHON_NOT:
        return (struct term){ .top = join(job, translate_truth(job, node->items[0]),
                                          "==", BINDS_COMPARISON, ZERO.top) };
    case PYTHON_CHOICE:
        return translate_choice(job, node->items[0], node->items[1], node->items[2]);
    case PYTHON_FUNCTION:
        return translate_function(job, node);
    default:
        return refuse(job, "[]", "needs a list and an index that are constant");
    }
}

static struct phrase translate_for(struct translation *job, const struct python *node,
                                   enum python_use use)
{
    struct term term;

    if (use == PYTHON_AS_CONDITION)
        return translate_truth(job, node);
    term = translate(job, node);
    if (use == PYTHON_AS_EXACT && term.bottom.text)
        refuse(job, "it", "may be a fraction, and descriptions compute in integers");
    return divide_down(job, term.top, term.bottom, term.may_be_negative);
}

const char *python_translate(const struct python *node, const struct python_scope *scope,
                             enum python_use use, struct arena *arena, struct fault *fault)
{
    struct translation job = { scope, arena, .fault = fault };
    const struct phrase whole = translate_for(&job, node, use);

    return job.has_failed ? NULL : whole.text;
}
