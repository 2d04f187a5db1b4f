#include "kernels/workload/subspace.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tables/description/run_spec.h"

enum {
    MOST_OPENINGS = 24,
};

void subspace_rows(const struct subspace *subspace, const struct point *point, struct row_set *rows)
{
    const int64_t *next = point->values;

    *rows = subspace->rows;
    for (size_t i = 0; i < rows->count; i++)
        for (size_t j = 0; subspace->varied[i] && j < rows->rows[i].params.count; j++)
            rows->rows[i].params.numbers[j] = *next++;
}

/* False unless `rows` has every parameter that the subspace varies. */
static bool read_point(const struct subspace *subspace, const struct row_set *rows,
                       struct point *point)
{
    int64_t *next = point->values;

    for (size_t i = 0; i < subspace->rows.count; i++) {
        const struct values *params = row_set_find(rows, subspace->rows.rows[i].kernel);
        struct fault ignored;
        struct values normal;

        if (!subspace->varied[i])
            continue;
        if (!params || constraints_normalise(subspace->varied[i], params, &normal, &ignored) < 0)
            return false;
        for (size_t j = 0; j < subspace->rows.rows[i].params.count; j++)
            *next++ = values_get(&normal, subspace->rows.rows[i].params.names[j], 0);
    }
    return true;
}

static bool bind_row(const struct subspace *subspace, const struct description *description,
                     const struct values *params, int64_t variables[DESCRIPTION_MAX_VARIABLES])
{
    const struct conditions conditions =
        workload_conditions(subspace->workload, subspace->group->kind.precision);
    struct fault ignored;

    return constraints_bind(description, params, &conditions, variables, &ignored) == 0;
}

bool subspace_serves(const struct subspace *subspace, const struct row_set *rows,
                     const struct routine_call *call)
{
    const struct description *description =
        workload_description(subspace->workload, rows->rows->kernel);
    const struct routine *routine = call->kind.routine;
    int64_t variables[DESCRIPTION_MAX_VARIABLES], unit;

    if (!workload_allows(subspace->workload, rows, &call->kind))
        return false;
    if (!description->run || description->run->multiples.count == 0)
        return true;
    if (!bind_row(subspace, description, &rows->rows->params, variables))
        return false;
    for (size_t i = 0; i < description->run->multiples.count; i++) {
        const struct formula *multiple = &description->run->multiples.items[i];
        const int at = values_find(routine->sizes, routine_size_count(routine), multiple->name);

        if (at >= 0 && (!expr_evaluate(multiple->expr, variables, &unit) || unit < 1 ||
                        call->sizes[at] % unit != 0))
            return false;
    }
    return true;
}

static bool has_failed_before(const struct subspace *subspace, const struct kernel_row *row)
{
    const struct workload_order *order = subspace->workload->order;

    for (const struct known_rows *known = order->known.items;
         known < order->known.items + order->known.count; known++)
        if (known->role == KNOWN_FAILED && known->precision == subspace->group->kind.precision &&
            strcmp(known->rows.rows->kernel, row->kernel) == 0 &&
            values_contain(&row->params, &known->rows.rows->params))
            return true;
    return false;
}

static bool has_failed_row(const struct subspace *subspace, const struct row_set *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        if (has_failed_before(subspace, &rows->rows[i]))
            return true;
    return false;
}

static bool keeps_search_rules(const struct subspace *subspace, const struct row_set *rows)
{
    int64_t variables[DESCRIPTION_MAX_VARIABLES];

    for (size_t i = 0; i < rows->count; i++) {
        const struct run_spec *spec = subspace->varied[i] ? subspace->varied[i]->run : NULL;

        if (!spec || spec->search_rule_count == 0)
            continue;
        if (!bind_row(subspace, subspace->varied[i], &rows->rows[i].params, variables) ||
            !run_spec_keeps_search_rules(spec, variables))
            return false;
    }
    return true;
}

static map_key identify(void *context, const struct point *point)
{
    const struct call_search *search = context;
    const struct subspace *subspace = search->subspace;
    struct row_set rows;
    map_key key;

    subspace_rows(subspace, point, &rows);
    if (!keeps_search_rules(subspace, &rows) ||
        !subspace_serves(subspace, &rows, &search->call->call) || has_failed_row(subspace, &rows))
        return 0;
    key = row_set_key(&rows);
    return map_get(&subspace->taken, key) ? 0 : key;
}

/* False if it was taken before. */
static bool take(struct subspace *subspace, const struct point *point)
{
    struct row_set rows;

    subspace_rows(subspace, point, &rows);
    return !map_put(&subspace->taken, row_set_key(&rows), subspace);
}

/* Rows from elsewhere need not keep to the space or to the search's rules. */
static void add_opening(struct subspace *subspace, const struct row_set *known)
{
    struct point point = { 0 };
    bool serves_any = false;
    struct row_set rows;

    if (subspace->opening_count == MOST_OPENINGS || !read_point(subspace, known, &point))
        return;
    subspace_rows(subspace, &point, &rows);
    for (size_t i = 0; i < subspace->search_count; i++)
        serves_any |= subspace_serves(subspace, &rows, &subspace->searches[i].call->call);
    if (!serves_any || has_failed_row(subspace, &rows) || !take(subspace, &point))
        return;
    subspace->openings = memory_grow(subspace->openings, subspace->opening_count, sizeof(point));
    subspace->openings[subspace->opening_count++] = point;
}

/* False if the kernel's parameters cannot be searched. */
static bool add_varied(struct subspace *subspace, const struct description *description)
{
    struct kernel_row *row = &subspace->rows.rows[subspace->rows.count];

    if (!description || description->space.count != description->param_count ||
        subspace->space.count + description->space.count > VALUES_MAX)
        return false;
    subspace->varied[subspace->rows.count++] = description;
    *row = (struct kernel_row){ .kernel = description->kernel };
    for (size_t i = 0; i < description->space.count; i++) {
        subspace->space.axes[subspace->space.count++] = description->space.axes[i];
        values_set(&row->params, description->space.axes[i].name, 0);
    }
    return true;
}

static struct subspace *start(struct workload *workload, const struct subspace *draft)
{
    struct subspace *subspace = memory_new(1, sizeof(*subspace));
    double weights[GROUP_MOST_STEERING];

    *subspace = *draft;
    subspace->search_count = group_count_steering(subspace->group);
    group_sample_weights(subspace->group, subspace->search_count, weights);
    for (size_t i = 0; i < subspace->search_count; i++) {
        struct call_search *search = &subspace->searches[i];

        *search = (struct call_search){ .subspace = subspace, .call = &subspace->group->calls[i] };
        search->weight = weights[i] * subspace->group->weight;
        search->model = search_new(&subspace->space, SEARCH_GUIDED,
                                   random_below(&workload->random, UINT64_MAX), identify, search);
    }
    return subspace;
}

static void report(struct subspace *subspace, const struct point *point, const double *gains)
{
    for (size_t i = 0; i < subspace->search_count; i++) {
        struct call_search *search = &subspace->searches[i];
        const double gain = gains ? gains[i] : 0;

        search_report(search->model, point, gain > 0 ? search->call->ms / gain : INFINITY);
        search->best_gain = fmax(search->best_gain, gain);
    }
}

struct subspace *subspace_for_kernel(struct workload *workload, struct call_group *group,
                                     const char *kernel)
{
    const struct description *description = workload_description(workload, kernel);
    const struct workload_order *order = workload->order;
    struct subspace draft = { .workload = workload, .group = group }, *subspace;
    struct fault ignored;

    if (!add_varied(&draft, description) ||
        (description->run &&
         run_spec_add_other_rows(description->run, group->kind.routine, &draft.rows, &ignored) < 0))
        return NULL;
    subspace = start(workload, &draft);
    /* Try the library's own row only beside other rows. Alone it is what the rest are compared
     * with. */
    if (subspace->rows.count > 1)
        add_opening(subspace, &group->own);
    /* Only a set's first row counts. Another may be a trivial one that was never meant to run. */
    for (const struct known_rows *known = order->known.items;
         known < order->known.items + order->known.count; known++)
        if (known->role != KNOWN_FAILED && known->precision == group->kind.precision &&
            strcmp(known->rows.rows->kernel, kernel) == 0)
            add_opening(subspace, &known->rows);
    return subspace;
}

struct subspace *subspace_for_helpers(struct workload *workload, struct call_group *group,
                                      const struct candidate *base)
{
    const struct routine *routine = group->kind.routine;
    struct subspace draft = { .workload = workload, .group = group, .rows = base->rows }, *subspace;
    struct point own = { 0 };

    for (const char *const *kernel = routine->kernels; *kernel; kernel++)
        if (!routine_has_main_kernel(routine, *kernel) && !row_set_find(&base->rows, *kernel))
            add_varied(&draft, workload_description(workload, *kernel));
    if (draft.space.count == 0)
        return NULL;
    subspace = start(workload, &draft);
    /* The base ran with the library's own helpers, so that trial has been made. */
    if (read_point(subspace, &group->own, &own) && take(subspace, &own))
        report(subspace, &own, base->gains);
    return subspace;
}

void subspace_free(struct subspace *subspace)
{
    for (size_t i = 0; i < subspace->search_count; i++)
        search_free(subspace->searches[i].model);
    map_free(&subspace->taken);
    free(subspace->openings);
    free(subspace);
}

bool subspace_propose(struct call_search *search, struct point *point)
{
    struct subspace *subspace = search->subspace;

    if (subspace->opened < subspace->opening_count) {
        *point = subspace->openings[subspace->opened++];
        return true;
    }
    search->is_exhausted = !search_propose(search->model, point);
    return !search->is_exhausted && take(subspace, point);
}

bool subspace_varies_helpers(const struct subspace *subspace)
{
    return !subspace->varied[0];
}

void subspace_conclude(struct subspace *subspace, const struct point *point, const double *gains)
{
    struct candidate *candidate;
    struct row_set rows;

    subspace->trials++;
    report(subspace, point, gains);
    if (!gains)
        return;
    subspace_rows(subspace, point, &rows);
    candidate = group_add_candidate(subspace->group, &rows);
    candidate->has_helpers = subspace_varies_helpers(subspace);
    memcpy(candidate->gains, gains, subspace->search_count * sizeof(*gains));
}

/* An opening is taken when it is planned, though it has not run. */
static bool drop_opening(struct subspace *subspace, const struct point *point)
{
    for (size_t i = subspace->opened; i < subspace->opening_count; i++) {
        if (memcmp(&subspace->openings[i], point, sizeof(*point)) != 0)
            continue;
        memmove(&subspace->openings[i], &subspace->openings[i + 1],
                (--subspace->opening_count - i) * sizeof(*point));
        return true;
    }
    return false;
}

bool subspace_adopt(struct subspace *subspace, const struct row_set *rows, const double *gains)
{
    struct point point = { 0 };
    struct row_set own;

    if (!read_point(subspace, rows, &point))
        return false;
    subspace_rows(subspace, &point, &own);
    if (row_set_key(&own) != row_set_key(rows) || has_failed_row(subspace, &own) ||
        (!take(subspace, &point) && !drop_opening(subspace, &point)))
        return false;
    subspace_conclude(subspace, &point, gains);
    return true;
}
