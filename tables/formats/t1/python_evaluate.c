/* Computes an expression whose names all have values. */
#include <math.h>
#include <string.h>

#include "tables/formats/t1/python.h"

enum {
    MAX_ITEMS = 65536,
    MAX_STEPS = 1 << 20,
};

struct evaluation {
    json_t *scope;
    size_t steps;
    struct fault *fault;
};

static json_t *evaluate(struct evaluation *run, const struct python *node);

static json_t *refuse(struct evaluation *run, const char *what, const char *why)
{
    fault_describe(run->fault, FAULT_BAD_FILE, "'%.64s' %s", what, why);
    return NULL;
}

static bool is_numeric(const json_t *value)
{
    return json_is_number(value) || json_is_boolean(value);
}

/* A long double holds every 64-bit integer. */
static long double number_of(const json_t *value)
{
    if (json_is_real(value))
        return json_real_value(value);
    return json_is_true(value) ? 1 : (long double)json_integer_value(value);
}

static bool is_truthy(const json_t *value)
{
    return number_of(value) != 0 || json_array_size(value) || json_string_length(value);
}

static json_t *make_number(struct evaluation *run, const char *what, long double value,
                           bool is_real)
{
    if (is_real ? !isfinite((double)value) : !(fabsl(value) < 0x1p63L))
        return refuse(run, what, "overflows or divides by zero");
    return is_real ? json_real((double)value) : json_integer((json_int_t)value);
}

static bool is(const char *symbol, const char *other)
{
    return strcmp(symbol, other) == 0;
}

static json_t *compute(struct evaluation *run, const char *symbol, const json_t *left,
                       const json_t *right)
{
    const long double a = number_of(left), b = number_of(right);
    const bool is_real = json_is_real(left) || json_is_real(right);

    if (!is_numeric(left) || !is_numeric(right))
        return refuse(run, symbol, "needs numbers");
    if (is(symbol, "<") || is(symbol, ">="))
        return json_boolean((a < b) == is(symbol, "<"));
    if (is(symbol, ">") || is(symbol, "<="))
        return json_boolean((a > b) == is(symbol, ">"));
    if (is(symbol, "+") || is(symbol, "-"))
        return make_number(run, symbol, is(symbol, "+") ? a + b : a - b, is_real);
    if (is(symbol, "*"))
        return make_number(run, symbol, a * b, is_real);
    if (is(symbol, "/"))
        return make_number(run, symbol, a / b, true);
    if (is(symbol, "//"))
        return make_number(run, symbol, floorl(a / b), is_real);
    if (is(symbol, "%"))
        return make_number(run, symbol, a - b * floorl(a / b), is_real);
    if (is(symbol, "**"))
        return make_number(run, symbol, powl(a, b), is_real || b < 0);
    return make_number(run, symbol, floorl(a * exp2l(is(symbol, "<<") ? b : -b)), false);
}

static bool are_equal(const json_t *a, const json_t *b)
{
    return is_numeric(a) && is_numeric(b) ? number_of(a) == number_of(b) : json_equal(a, b);
}

static bool contains(const json_t *list, const json_t *value)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (are_equal(json_array_get(list, i), value))
            return true;
    return false;
}

static json_t *evaluate_operator(struct evaluation *run, const struct python *node)
{
    const char *symbol = node->text;
    json_auto_t *left = evaluate(run, node->items[0]), *right = NULL;
    json_t *joined;

    if (!left)
        return NULL;
    if (is(symbol, "and") || is(symbol, "or"))
        return is_truthy(left) == is(symbol, "or") ? json_incref(left)
                                                   : evaluate(run, node->items[1]);
    right = evaluate(run, node->items[1]);
    if (!right)
        return NULL;
    run->steps += json_array_size(left) + json_array_size(right);
    if (is(symbol, "==") || is(symbol, "!="))
        return json_boolean(are_equal(left, right) == is(symbol, "=="));
    if (is(symbol, "in") || is(symbol, "not in"))
        return json_boolean(contains(right, left) == is(symbol, "in"));
    if (!is(symbol, "+") || !json_is_array(left) || !json_is_array(right))
        return compute(run, symbol, left, right);
    joined = json_copy(left);
    json_array_extend(joined, right);
    return joined;
}

static json_t *evaluate_items(struct evaluation *run, const struct python *node)
{
    json_auto_t *list = json_array();

    for (size_t i = 0; i < node->count; i++)
        if (json_array_append_new(list, evaluate(run, node->items[i])) < 0)
            return NULL;
    return json_incref(list);
}

static json_t *make_range(struct evaluation *run, json_t *arguments)
{
    json_int_t start = 0, stop = 0, step = 1;
    json_t *list;
    long double count;

    if (json_unpack(arguments, "[I!]", &stop) < 0 &&
        json_unpack(arguments, "[II!]", &start, &stop) < 0 &&
        json_unpack(arguments, "[III!]", &start, &stop, &step) < 0)
        return refuse(run, "range", "takes one to three integers");
    count = ceill(((long double)stop - (long double)start) / (long double)step);
    if (step == 0 || count > MAX_ITEMS)
        return refuse(run, "range", "has a step of zero, or over 65536 values");
    list = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(list, json_integer((json_int_t)(start + (__int128)i * step)));
    run->steps += json_array_size(list);
    return list;
}

static json_t *find_extreme(struct evaluation *run, const char *name, const json_t *list)
{
    json_t *best = json_array_get(list, 0), *each;
    size_t i;

    json_array_foreach(list, i, each) {
        if (!is_numeric(each))
            return refuse(run, name, "needs numbers");
        if (is(name, "max") ? number_of(each) > number_of(best) : number_of(each) < number_of(best))
            best = each;
    }
    return best ? json_incref(best) : refuse(run, name, "needs numbers");
}

static json_t *evaluate_function(struct evaluation *run, const struct python *node)
{
    const char *dot = strrchr(node->text, '.'), *name = dot ? dot + 1 : node->text;
    json_auto_t *arguments = evaluate_items(run, node);
    json_t *only = node->count == 1 ? json_array_get(arguments, 0) : NULL;

    if (!arguments)
        return NULL;
    if (is(name, "range"))
        return make_range(run, arguments);
    if (is(name, "min") || is(name, "max"))
        return find_extreme(run, name, only ?: arguments);
    if (is(name, "pow") && node->count == 2)
        return compute(run, "**", json_array_get(arguments, 0), json_array_get(arguments, 1));
    if (json_is_array(only) && (is(name, "list") || is(name, "tuple")))
        return json_incref(only);
    if (json_is_array(only) && is(name, "len"))
        return json_integer((json_int_t)json_array_size(only));
    if (is_numeric(only) && (is(name, "int") || is(name, "float")))
        return make_number(run, name, number_of(only), is(name, "float"));
    if (is_numeric(only) && (is(name, "ceil") || is(name, "floor")))
        return make_number(run, name, (is(name, "ceil") ? ceill : floorl)(number_of(only)), false);
    if (is_numeric(only) && is(name, "abs"))
        return make_number(run, name, fabsl(number_of(only)), json_is_real(only));
    return refuse(run, node->text, "is no function that paramd knows, with these arguments");
}

static json_t *evaluate_index(struct evaluation *run, const struct python *node)
{
    json_auto_t *both = evaluate_items(run, node);
    const json_t *list = json_array_get(both, 0), *index = json_array_get(both, 1);
    const json_int_t place = json_integer_value(index);
    json_t *item = json_array_get(list, (size_t)place + (place < 0 ? json_array_size(list) : 0));

    if (!both)
        return NULL;
    return item && json_is_integer(index) ? json_incref(item) : refuse(run, "[]", "finds no item");
}

static int add_element(struct evaluation *run, const struct python *node, json_t *list)
{
    json_auto_t *condition = node->count > 2 ? evaluate(run, node->items[2]) : json_true();

    if (!condition)
        return -1;
    return is_truthy(condition) ? json_array_append_new(list, evaluate(run, node->items[0])) : 0;
}

static json_t *evaluate_comprehension(struct evaluation *run, const struct python *node)
{
    json_auto_t *from = evaluate(run, node->items[1]), *list = json_array();
    json_auto_t *inner = json_copy(run->scope);
    json_t *outer = run->scope;
    int r = 0;

    if (!json_is_array(from))
        return from ? refuse(run, "for", "needs a list") : NULL;
    run->scope = inner;
    for (size_t i = 0; i < json_array_size(from) && r == 0; i++) {
        json_object_set(inner, node->text, json_array_get(from, i));
        r = add_element(run, node, list);
    }
    run->scope = outer;
    return r < 0 ? NULL : json_incref(list);
}

static json_t *evaluate_name(struct evaluation *run, const char *name)
{
    if (is(name, "True") || is(name, "true") || is(name, "False") || is(name, "false"))
        return json_boolean(*name == 'T' || *name == 't');
    return json_incref(json_object_get(run->scope, name)) ?: refuse(run, name, "is not known");
}

static json_t *evaluate_decision(struct evaluation *run, const struct python *node)
{
    json_auto_t *condition = evaluate(run, node->items[0]);

    if (!condition)
        return NULL;
    if (node->kind == PYTHON_NOT)
        return json_boolean(!is_truthy(condition));
    return evaluate(run, node->items[is_truthy(condition) ? 1 : 2]);
}

static json_t *evaluate(struct evaluation *run, const struct python *node)
{
    if (++run->steps > MAX_STEPS)
        return refuse(run, "it", "takes too many steps");
    switch (node->kind) {
    case PYTHON_INTEGER:
        return json_integer(node->integer);
    case PYTHON_REAL:
        return make_number(run, "a number", node->real, true);
    case PYTHON_TEXT:
        return json_string_nocheck(node->text);
    case PYTHON_NAME:
        return evaluate_name(run, node->text);
    case PYTHON_LIST:
        return evaluate_items(run, node);
    case PYTHON_OPERATOR:
        return evaluate_operator(run, node);
    case PYTHON_FUNCTION:
        return evaluate_function(run, node);
    case PYTHON_INDEX:
        return evaluate_index(run, node);
    case PYTHON_COMPREHENSION:
        return evaluate_comprehension(run, node);
    default:
        return evaluate_decision(run, node);
    }
}

json_t *python_evaluate(const struct python *node, json_t *scope, struct fault *fault)
{
    return evaluate(&(struct evaluation){ .scope = scope, .fault = fault }, node);
}
