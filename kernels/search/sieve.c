#include "kernels/search/sieve.h"

#include <stdlib.h>
#include <sys/param.h>

#include "tables/description/expr_span.h"
#include "tables/description/run_spec.h"

/* An expression that must be true, or else must not exceed a limit. */
struct rule {
    const struct expr *expr;
    int64_t limit; /* or 0 */
    bool uses[VALUES_MAX];
};

struct sieve {
    const struct description *description;
    const struct space *space;
    struct span variables[DESCRIPTION_MAX_VARIABLES]; /* only the shape and `size` are set */
    struct rule *rules;
    size_t rule_count;
};

/* The part of the space that is being looked at runs from `first` to `last` on each axis. */
struct descent {
    const struct sieve *sieve;
    const uint64_t *target;
    sieve_accept *accept;
    void *context;
    size_t steps_left;
    uint64_t first[VALUES_MAX], last[VALUES_MAX];
    struct span variables[DESCRIPTION_MAX_VARIABLES];
};

static void add_rule(struct sieve *sieve, const struct expr *expr, int64_t limit)
{
    struct rule rule = { .expr = expr, .limit = limit };

    for (size_t i = 0; i < sieve->space->count; i++)
        rule.uses[i] = description_depends(sieve->description, expr, i, 1);
    sieve->rules = memory_grow(sieve->rules, sieve->rule_count, sizeof(rule));
    sieve->rules[sieve->rule_count++] = rule;
}

static void add_limit(struct sieve *sieve, const struct expr *expr, int64_t limit)
{
    if (expr && limit > 0)
        add_rule(sieve, expr, limit);
}

struct sieve *sieve_new(const struct description *description, const struct space *space,
                        const struct conditions *conditions)
{
    const struct run_spec *spec = description->run;
    const struct values *shape = conditions->shape;
    const int64_t size = (int64_t)precision_bytes(conditions->precision);
    struct sieve *sieve = memory_new(1, sizeof(*sieve));
    struct span *next = sieve->variables + description->param_count;

    sieve->description = description;
    sieve->space = space;
    for (size_t i = 0; i < shape->count; i++)
        *next++ = (struct span){ shape->numbers[i], shape->numbers[i] };
    *next = (struct span){ size, size };

    for (size_t i = 0; i < description->constraint_count; i++)
        if (!description->constraints[i].routines && !description->constraints[i].before_library)
            add_rule(sieve, description->constraints[i].rule, 0);
    for (size_t i = 0; i < spec->search_rule_count; i++)
        add_rule(sieve, spec->search_rules[i], 0);
    add_limit(sieve, description->work_group, conditions->limits.work_group);
    add_limit(sieve, description->local_bytes, conditions->limits.local_bytes);
    for (size_t i = 0; i < spec->multiples.count; i++)
        add_limit(sieve, spec->multiples.items[i].expr,
                  values_get(shape, spec->multiples.items[i].name, 0));
    return sieve;
}

void sieve_free(struct sieve *sieve)
{
    if (sieve)
        free(sieve->rules);
    free(sieve);
}

static void narrow(struct descent *descent, size_t at, uint64_t first, uint64_t last)
{
    const struct axis *axis = &descent->sieve->space->axes[at];
    const int64_t start = axis_value(axis, first), end = axis_value(axis, last);
    struct span span = { MIN(start, end), MAX(start, end) };

    for (uint64_t i = first; axis->listed && i < last; i++)
        span = (struct span){ MIN(span.low, axis->listed[i]), MAX(span.high, axis->listed[i]) };
    descent->first[at] = first;
    descent->last[at] = last;
    descent->variables[at] = span;
}

/* Of the rule's axes, or without a rule of all. -1 if each is down to one place. */
static int find_widest(const struct descent *descent, const struct rule *rule)
{
    uint64_t most = 0;
    int widest = -1;

    for (size_t i = 0; i < descent->sieve->space->count; i++) {
        if ((!rule || rule->uses[i]) && descent->last[i] - descent->first[i] > most) {
            most = descent->last[i] - descent->first[i];
            widest = (int)i;
        }
    }
    return widest;
}

/* Returns false if a rule holds nowhere in the part. Otherwise moves `*open` on to the first rule
 * that may not hold everywhere in it. */
static bool may_hold(struct descent *descent, size_t *open)
{
    const struct sieve *sieve = descent->sieve;
    const struct description *description = sieve->description;
    struct span *lets = descent->variables + description->variable_count - description->let_count;

    for (size_t i = 0; *open < sieve->rule_count && i < description->let_count; i++)
        lets[i] = expr_span(description->lets[i], descent->variables);
    for (size_t i = *open; i < sieve->rule_count; i++) {
        const struct rule *rule = &sieve->rules[i];
        const struct span span = expr_span(rule->expr, descent->variables);
        const bool always = rule->limit ? span.high <= rule->limit : span.low > 0 || span.high < 0;
        const bool never = rule->limit ? span.low > rule->limit : span.low == 0 && span.high == 0;

        /* A rule that is still in doubt at a single point fails to evaluate there. */
        if (never || (!always && find_widest(descent, rule) < 0))
            return false;
        if (always && i == *open)
            ++*open;
    }
    return true;
}

/* Settles one rule at a time, so that rules on different axes do not multiply each other's work. */
static enum sieve_result descend(struct descent *descent, size_t open)
{
    const struct sieve *sieve = descent->sieve;
    enum sieve_result result = SIEVE_EMPTY;
    uint64_t first, last, middle;
    int at;

    if (descent->steps_left == 0)
        return SIEVE_GAVE_UP;
    descent->steps_left--;
    if (!may_hold(descent, &open))
        return SIEVE_EMPTY;
    at = find_widest(descent, open < sieve->rule_count ? &sieve->rules[open] : NULL);
    if (at < 0)
        return descent->accept(descent->context, descent->first) ? SIEVE_FOUND : SIEVE_EMPTY;
    first = descent->first[at];
    last = descent->last[at];
    middle = first + (last - first) / 2;
    for (int turn = 0; turn < 2 && result == SIEVE_EMPTY; turn++) {
        if ((descent->target[at] <= middle) == (turn == 0))
            narrow(descent, (size_t)at, first, middle);
        else
            narrow(descent, (size_t)at, middle + 1, last);
        result = descend(descent, open);
    }
    narrow(descent, (size_t)at, first, last);
    return result;
}

enum sieve_result sieve_find(const struct sieve *sieve, const uint64_t *target, size_t steps,
                             sieve_accept *accept, void *context)
{
    struct descent descent = { sieve, target, accept, context, .steps_left = steps };

    for (size_t i = 0; i < COUNT_OF(descent.variables); i++)
        descent.variables[i] = sieve->variables[i];
    for (size_t i = 0; i < sieve->space->count; i++) {
        if (sieve->space->axes[i].count == 0)
            return SIEVE_EMPTY;
        narrow(&descent, i, 0, sieve->space->axes[i].count - 1);
    }
    return descend(&descent, 0);
}
