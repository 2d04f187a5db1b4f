/* Gives the parameters values one by one, and tests each rule as soon as it has all of its own.
 * Parameters that no open rule ties together are counted apart, and the counts multiplied. */
#include "tables/description/valid_variants.h"

#include <stdlib.h>
#include <string.h>

#include "tables/description/run_spec.h"

enum {
    MAX_WORK = 100 * 1000 * 1000, /* in characters of the expressions evaluated */
};

/* A bit for each parameter. */
typedef uint32_t axis_set;
_Static_assert(VALUES_MAX <= 32, "an axis_set is too narrow");

/* A "let" is a rule too, since a variant is invalid if it cannot be evaluated. */
struct rule {
    const struct expr *expr;
    axis_set axes;
    int64_t *let; /* where its value goes, or NULL for a constraint */
    int64_t work;
};

struct walk {
    const struct space *space;
    struct rule *rules;
    size_t rule_count;
    int64_t variables[DESCRIPTION_MAX_VARIABLES];
    int64_t work_left;
    uint64_t *places; /* if set, one variant is enough, and this is it */
    bool has_overflowed;
};

static void add_rule(struct walk *walk, const struct description *description,
                     const struct expr *expr, int64_t *let)
{
    struct rule rule = { .expr = expr, .work = (int64_t)strlen(expr_text(expr)) };

    rule.let = let;
    for (size_t i = 0; i < description->param_count; i++)
        rule.axes |= (axis_set)description_depends(description, expr, i, 1) << i;
    walk->rules = memory_grow(walk->rules, walk->rule_count, sizeof(rule));
    walk->rules[walk->rule_count++] = rule;
}

static void start(struct walk *walk, const struct description *description)
{
    int64_t *next = walk->variables + description->param_count;

    walk->space = &description->space;
    walk->work_left = MAX_WORK;
    for (size_t i = 0; i < description->shape.count; i++)
        *next++ = description->shape.numbers[i];
    *next++ = (int64_t)precision_bytes(description->default_precision);
    for (size_t i = 0; i < description->let_count; i++)
        add_rule(walk, description, description->lets[i], next++);
    for (size_t i = 0; i < description->constraint_count; i++)
        if (!description->constraints[i].routines && !description->constraints[i].before_library)
            add_rule(walk, description, description->constraints[i].rule, NULL);
}

/* Tests the rules that waited only for `latest`. Without one, those that use no parameter. */
static bool keeps_rules(struct walk *walk, axis_set latest, axis_set unset)
{
    walk->work_left -= 1 + (int64_t)walk->rule_count;
    for (size_t i = 0; i < walk->rule_count; i++) {
        const struct rule *rule = &walk->rules[i];
        int64_t value;

        if (rule->axes & unset || (latest && !(rule->axes & latest)))
            continue;
        walk->work_left -= rule->work;
        if (!expr_evaluate(rule->expr, walk->variables, &value) || (!rule->let && !value))
            return false;
        if (rule->let)
            *rule->let = value;
    }
    return true;
}

/* The first of `unset`, and those that rules tie to it. */
static axis_set first_group(struct walk *walk, axis_set unset)
{
    axis_set group = unset & -unset, before;

    do {
        before = group;
        walk->work_left -= (int64_t)walk->rule_count;
        for (size_t i = 0; i < walk->rule_count; i++)
            if (walk->rules[i].axes & group)
                group |= walk->rules[i].axes & unset;
    } while (group != before);
    return group;
}

/* The axis that most rules use, since setting it splits the group soonest. -1 if no rule uses any.
 */
static int busiest_axis(struct walk *walk, axis_set group)
{
    size_t most = 0;
    int busiest = -1;

    for (; group; group &= group - 1) {
        const int at = __builtin_ctz(group);
        size_t uses = 0;

        walk->work_left -= (int64_t)walk->rule_count;
        for (size_t i = 0; i < walk->rule_count; i++)
            uses += walk->rules[i].axes >> at & 1;
        if (uses > most) {
            most = uses;
            busiest = at;
        }
    }
    return busiest;
}

static uint64_t count_all(struct walk *walk, axis_set axes, axis_set unset);

static uint64_t count_group(struct walk *walk, axis_set group, axis_set unset)
{
    const int busiest = busiest_axis(walk, group);
    const int at = busiest < 0 || walk->places ? __builtin_ctz(group) : busiest;
    const struct axis *axis = &walk->space->axes[at];
    const uint64_t first = walk->places ? walk->places[at] : 0;
    const axis_set bit = (axis_set)1 << at;
    uint64_t sum = 0;

    if (busiest < 0)
        return walk->places ? axis->count > 0 : axis->count;
    for (uint64_t i = 0; i < axis->count && walk->work_left > 0; i++) {
        const uint64_t place = (first + i) % axis->count;

        walk->variables[at] = axis_value(axis, place);
        if (keeps_rules(walk, bit, unset & ~bit))
            walk->has_overflowed |=
                __builtin_add_overflow(sum, count_all(walk, group & ~bit, unset & ~bit), &sum);
        if (walk->places && sum > 0) {
            walk->places[at] = place;
            break;
        }
    }
    return sum;
}

static uint64_t count_all(struct walk *walk, axis_set axes, axis_set unset)
{
    uint64_t product = 1;

    while (axes && product > 0) {
        const axis_set group = first_group(walk, axes);

        walk->has_overflowed |=
            __builtin_mul_overflow(product, count_group(walk, group, unset), &product);
        axes &= ~group;
    }
    return product;
}

static uint64_t run(struct walk *walk, const struct description *description)
{
    const axis_set all = (axis_set)((UINT64_C(1) << description->param_count) - 1);
    uint64_t count;

    start(walk, description);
    count = keeps_rules(walk, 0, all) ? count_all(walk, all, all) : 0;
    free(walk->rules);
    return count;
}

bool valid_variants_count(const struct description *description, uint64_t *count)
{
    struct walk walk = { 0 };

    *count = run(&walk, description);
    return walk.work_left > 0 && !walk.has_overflowed;
}

bool valid_variants_find(const struct description *description, uint64_t *places)
{
    struct walk walk = { 0 };

    walk.places = places;
    return run(&walk, description) > 0;
}

bool valid_variants_choose(const struct description *description, struct values *params)
{
    uint64_t places[VALUES_MAX] = { 0 };

    *params = description->run ? description->run->trusted : (struct values){ 0 };
    if (params->count > 0)
        return true;
    if (!valid_variants_find(description, places))
        return false;
    for (size_t i = 0; i < description->space.count; i++)
        values_set(params, description->variables[i],
                   axis_value(&description->space.axes[i], places[i]));
    return true;
}
