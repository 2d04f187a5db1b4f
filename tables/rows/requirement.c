#include "tables/rows/requirement.h"

#include <inttypes.h>
#include <string.h>

#include "tables/base/document.h"
#include "tables/description/constraints.h"
#include "tables/description/expr_tree.h"
#include "tables/description/run_spec.h"
#include "tables/description/space_labels.h"
#include "tables/values/precision_json.h"

enum {
    MAX_RULE_BYTES = 4096, /* "let" values that use each other can double a rule at each step */
};

/* Writes a constraint with numbers in place of all that does not depend on the shape. */
struct deriver {
    const struct description *description;
    int64_t variables[DESCRIPTION_MAX_VARIABLES];
    FILE *out;
};

int requirement_from_json(const struct requirement **out, json_t *json, struct arena *arena,
                          struct fault *fault)
{
    static const struct field fields[] = {
        { "shape", .types = FIELD_MAP, .required = true },
        { "rules", .types = FIELD_LIST, .required = true },
        { 0 },
    };
    struct requirement *requirement = arena_new(arena, 1, sizeof(*requirement));
    json_t *rules = json_object_get(json, "rules"), *rule;
    struct values *shape = &requirement->shape;
    size_t i;

    if (document_check_fields(json, fields, fault) < 0 ||
        values_from_json(shape, json_object_get(json, "shape"), fault) < 0)
        return -1;
    for (i = 0; i < shape->count; i++)
        shape->names[i] = arena_string(arena, shape->names[i]);
    requirement->rule_count = json_array_size(rules);
    requirement->rules = arena_new(arena, requirement->rule_count, sizeof(const struct expr *));
    json_array_foreach(rules, i, rule)
        if (expr_parse(&requirement->rules[i], json_string_value(rule) ?: "", shape->names,
                       shape->count, NULL, arena, fault) < 0)
            return fault_wrap(fault, "rule %zu", i + 1);
    *out = requirement;
    return 0;
}

json_t *requirement_to_json(const struct requirement *requirement)
{
    json_t *rules = json_array();

    for (size_t i = 0; i < requirement->rule_count; i++)
        json_array_append_new(rules, json_string(expr_text(requirement->rules[i])));
    return json_pack("{so so}", "shape", values_to_json(&requirement->shape), "rules", rules);
}

int requirement_check(const struct requirement *requirement, const struct values *asked,
                      const struct values *own, struct fault *why)
{
    const struct values *shape = &requirement->shape;
    int64_t sizes[VALUES_MAX], holds;

    for (size_t i = 0; i < shape->count; i++)
        sizes[i] =
            values_get(asked, shape->names[i], values_get(own, shape->names[i], shape->numbers[i]));
    for (size_t i = 0; i < requirement->rule_count; i++)
        if (!expr_evaluate(requirement->rules[i], sizes, &holds) || !holds)
            return fault_set(why, FAULT_INVALID, "it requires %s",
                             expr_text(requirement->rules[i]));
    return 0;
}

static bool depends_on_shape(const struct description *description, const struct expr *expr)
{
    return description_depends(description, expr, description->param_count,
                               description->shape.count);
}

static void write_node(const struct deriver *deriver, const struct expr_node *node);

static void write_variable(const struct deriver *deriver, size_t place)
{
    const struct description *description = deriver->description;
    const size_t first_let = description->variable_count - description->let_count;

    if (place >= first_let)
        write_node(deriver, description->lets[place - first_let]->root);
    else
        fputs(description->variables[place], deriver->out);
}

static void write_operation(const struct deriver *deriver, const struct expr_node *node)
{
    /* What stands before the first operand, and after it. */
    static const char *const forms[][2] = {
        [OP_CHOOSE] = { "(", " ? " },
        [OP_OR] = { "(", " || " },
        [OP_AND] = { "(", " && " },
        [OP_EQUAL] = { "(", " == " },
        [OP_UNEQUAL] = { "(", " != " },
        [OP_AT_MOST] = { "(", " <= " },
        [OP_AT_LEAST] = { "(", " >= " },
        [OP_LESS] = { "(", " < " },
        [OP_GREATER] = { "(", " > " },
        [OP_SHIFT_LEFT] = { "(", " << " },
        [OP_SHIFT_RIGHT] = { "(", " >> " },
        [OP_ADD] = { "(", " + " },
        [OP_SUBTRACT] = { "(", " - " },
        [OP_MULTIPLY] = { "(", " * " },
        [OP_DIVIDE] = { "(", " / " },
        [OP_REMAINDER] = { "(", " % " },
        [OP_MIN] = { "min(", ", " },
        [OP_MAX] = { "max(", ", " },
        [OP_CEIL_DIV] = { "ceil_div(", ", " },
        [OP_ROUND_UP] = { "round_up(", ", " },
        [OP_IS_POW2] = { "is_pow2(", NULL },
    };
    const char *const *form = forms[node->operation];

    fputs(form[0], deriver->out);
    write_node(deriver, node->operands[0]);
    if (node->is_chained) { /* a < b < c is a < b && b < c */
        fputs(" && ", deriver->out);
        write_node(deriver, node->operands[0]->operands[1]);
    }
    if (form[1]) {
        fputs(form[1], deriver->out);
        write_node(deriver, node->operands[1]);
    }
    if (node->operation == OP_CHOOSE) {
        fputs(" : ", deriver->out);
        write_node(deriver, node->operands[2]);
    }
    fputc(')', deriver->out);
}

static void write_node(const struct deriver *deriver, const struct expr_node *node)
{
    const struct expr part = { .root = node };
    int64_t number;

    if (ftell(deriver->out) > MAX_RULE_BYTES)
        return;
    if (!depends_on_shape(deriver->description, &part) &&
        expr_evaluate(&part, deriver->variables, &number))
        fprintf(deriver->out, "%" PRId64, number);
    else if (node->operation == OP_VARIABLE)
        write_variable(deriver, (size_t)node->number);
    else
        write_operation(deriver, node);
}

/* False if the rule cannot be written so that it could be read again. */
static bool add_rule(struct deriver *deriver, const struct expr *rule, json_t *rules)
{
    const struct values *shape = &deriver->description->shape;
    AUTO(arena_free) struct arena arena = { 0 };
    struct fault too_long;
    AUTO_FREE char *text = NULL;
    size_t size;

    deriver->out = memory_check(open_memstream(&text, &size));
    write_node(deriver, rule->root);
    fclose(deriver->out);
    if (size > MAX_RULE_BYTES ||
        expr_parse(&rule, text, shape->names, shape->count, NULL, &arena, &too_long) < 0)
        return false;
    if (rule->root->operation != OP_NUMBER || rule->root->number == 0)
        json_array_append_new(rules, json_string(text));
    return true;
}

/* The same for the description's "multiple_of", as constraints_check_multiples applies it. */
static bool add_multiples(struct deriver *deriver, json_t *rules)
{
    const struct description *description = deriver->description;
    const struct run_spec *spec = description->run;
    bool is_whole = true;

    for (size_t i = 0; spec && !spec->routine && i < spec->multiples.count; i++) {
        const struct formula *multiple = &spec->multiples.items[i];
        const int place =
            values_find(description->variables, description->variable_count, multiple->name);
        const struct expr_node size = { .operation = OP_VARIABLE, .number = place },
                               zero = { .operation = OP_NUMBER };
        const struct expr_node rest = { .operation = OP_REMAINDER,
                                        .operands = { &size, multiple->expr->root } };
        const struct expr_node divides = { .operation = OP_EQUAL, .operands = { &rest, &zero } };

        if (place >= 0)
            is_whole &= add_rule(deriver, &(struct expr){ .root = &divides }, rules);
    }
    return is_whole;
}

static bool is_needed(const struct constraint *constraint, const char *library_version)
{
    return !constraint->routines && !(constraint->before_library && library_version &&
                                      strverscmp(library_version, constraint->before_library) >= 0);
}

static int bind_row(struct deriver *deriver, const json_t *row, const struct values *shape)
{
    const struct description *description = deriver->description;
    struct conditions conditions = { .shape = shape };
    struct values params;
    struct fault ignored;

    if (precision_from_json(json_object_get(row, "precision"), &conditions.precision, &ignored) <
            0 ||
        values_from_json(&params, json_object_get(row, "params"), &ignored) < 0 ||
        space_labels_add(&description->space, json_object_get(row, "labels"), &params, &ignored) <
            0)
        return -1;
    return constraints_bind(description, &params, &conditions, deriver->variables, &ignored);
}

json_t *requirement_derive(const struct description *description, const json_t *row,
                           bool has_shape_keys, const char *library_version)
{
    struct deriver deriver = { .description = description };
    const struct values *axes = &description->shape;
    json_auto_t *rules = json_array();
    bool is_bound, is_whole = true;
    struct values own = { 0 };
    struct fault ignored;

    values_from_json(&own, json_object_get(row, "shape"), &ignored);
    is_bound = bind_row(&deriver, row, &own) == 0;
    if (is_bound)
        is_whole = add_multiples(&deriver, rules);
    else
        json_array_append_new(rules, json_string("0"));
    for (size_t i = 0; is_bound && i < description->constraint_count; i++)
        if (is_needed(&description->constraints[i], library_version))
            is_whole &= add_rule(&deriver, description->constraints[i].rule, rules);

    /* Without all of its rules, a row is known to be right only at the size that it was made for.
     */
    for (size_t i = 0; i < axes->count; i++) {
        const char *axis = axes->names[i];
        const bool is_exact = !has_shape_keys && values_get(&description->exact, axis, 0) &&
                              values_find(own.names, own.count, axis) >= 0;

        if (is_exact || !is_whole)
            json_array_append_new(rules, json_sprintf("%s == %" PRId64, axis,
                                                      values_get(&own, axis, axes->numbers[i])));
    }
    if (json_array_size(rules) == 0)
        return NULL;
    return json_pack("{so sO}", "shape", values_to_json(axes), "rules", rules);
}
