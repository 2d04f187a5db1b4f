#include "kernels/workload/course.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tables/description/run_spec.h"

enum {
    MOST_OPENINGS = 24,
};

void course_rows(const struct course *course, const struct point *point, struct row_set *rows)
{
    const int64_t *next = point->values;

    *rows = course->rows;
    for (size_t i = 0; i < rows->count; i++)
        for (size_t j = 0; course->varied[i] && j < rows->rows[i].params.count; j++)
            rows->rows[i].params.numbers[j] = *next++;
}

/* False unless `rows` has every parameter that the course varies. */
static bool read_point(const struct course *course, const struct row_set *rows, struct point *point)
{
    int64_t *next = point->values;

    for (size_t i = 0; i < course->rows.count; i++) {
        const struct values *params = row_set_find(rows, course->rows.rows[i].kernel);
        struct fault ignored;
        struct values normal;

        if (!course->varied[i])
            continue;
        if (!params || constraints_normalise(course->varied[i], params, &normal, &ignored) < 0)
            return false;
        for (size_t j = 0; j < course->rows.rows[i].params.count; j++)
            *next++ = values_get(&normal, course->rows.rows[i].params.names[j], 0);
    }
    return true;
}

static bool bind_row(const struct course *course, const struct description *description,
                     const struct values *params, int64_t variables[DESCRIPTION_MAX_VARIABLES])
{
    const struct conditions conditions =
        workload_conditions(course->workload, course->group->kind.precision);
    struct fault ignored;

    return constraints_bind(description, params, &conditions, variables, &ignored) == 0;
}

bool course_serves(const struct course *course, const struct row_set *rows,
                   const struct routine_call *call)
{
    const struct description *description =
        workload_description(course->workload, rows->rows->kernel);
    const struct routine *routine = call->kind.routine;
    int64_t variables[DESCRIPTION_MAX_VARIABLES], unit;

    if (!workload_allows(course->workload, rows, &call->kind))
        return false;
    if (!description->run || description->run->multiples.count == 0)
        return true;
    if (!bind_row(course, description, &rows->rows->params, variables))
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

static bool has_failed_before(const struct course *course, const struct kernel_row *row)
{
    const struct workload_order *order = course->workload->order;

    for (const struct known_rows *known = order->known.items;
         known < order->known.items + order->known.count; known++)
        if (known->role == KNOWN_FAILED && known->precision == course->group->kind.precision &&
            strcmp(known->rows.rows->kernel, row->kernel) == 0 &&
            values_contain(&row->params, &known->rows.rows->params))
            return true;
    return false;
}

static bool has_failed_row(const struct course *course, const struct row_set *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        if (has_failed_before(course, &rows->rows[i]))
            return true;
    return false;
}

static bool keeps_search_rules(const struct course *course, const struct row_set *rows)
{
    int64_t variables[DESCRIPTION_MAX_VARIABLES];

    for (size_t i = 0; i < rows->count; i++) {
        const struct run_spec *spec = course->varied[i] ? course->varied[i]->run : NULL;

        if (!spec || spec->search_rule_count == 0)
            continue;
        if (!bind_row(course, course->varied[i], &rows->rows[i].params, variables) ||
            !run_spec_keeps_search_rules(spec, variables))
            return false;
    }
    return true;
}

static map_key identify(void *context, const struct point *point)
{
    const struct focus *focus = context;
    const struct course *course = focus->course;
    struct row_set rows;
    map_key key;

    course_rows(course, point, &rows);
    if (!keeps_search_rules(course, &rows) || !course_serves(course, &rows, &focus->call->call) ||
        has_failed_row(course, &rows))
        return 0;
    key = row_set_key(&rows);
    return map_get(&course->taken, key) ? 0 : key;
}

/* False if it was taken before. */
static bool take(struct course *course, const struct point *point)
{
    struct row_set rows;

    course_rows(course, point, &rows);
    return !map_put(&course->taken, row_set_key(&rows), course);
}

/* Rows from elsewhere need not keep to the space or to the search's rules. */
static void add_opening(struct course *course, const struct row_set *known)
{
    struct point point = { 0 };
    bool serves_any = false;
    struct row_set rows;

    if (course->opening_count == MOST_OPENINGS || !read_point(course, known, &point))
        return;
    course_rows(course, &point, &rows);
    for (size_t i = 0; i < course->focus_count; i++)
        serves_any |= course_serves(course, &rows, &course->focuses[i].call->call);
    if (!serves_any || has_failed_row(course, &rows) || !take(course, &point))
        return;
    course->openings = memory_grow(course->openings, course->opening_count, sizeof(point));
    course->openings[course->opening_count++] = point;
}

/* False if the kernel's parameters cannot be searched. */
static bool add_varied(struct course *course, const struct description *description)
{
    struct kernel_row *row = &course->rows.rows[course->rows.count];

    if (!description || description->space.count != description->param_count ||
        course->space.count + description->space.count > VALUES_MAX)
        return false;
    course->varied[course->rows.count++] = description;
    *row = (struct kernel_row){ .kernel = description->kernel };
    for (size_t i = 0; i < description->space.count; i++) {
        course->space.axes[course->space.count++] = description->space.axes[i];
        values_set(&row->params, description->space.axes[i].name, 0);
    }
    return true;
}

static struct course *start(struct workload *workload, const struct course *draft)
{
    struct course *course = memory_new(1, sizeof(*course));
    double weights[GROUP_MOST_STEERING];

    *course = *draft;
    course->focus_count = group_count_steering(course->group);
    group_sample_weights(course->group, course->focus_count, weights);
    for (size_t i = 0; i < course->focus_count; i++) {
        struct focus *focus = &course->focuses[i];

        *focus = (struct focus){ .course = course, .call = &course->group->calls[i] };
        focus->weight = weights[i] * course->group->weight;
        focus->search = search_new(&course->space, SEARCH_GUIDED,
                                   random_below(&workload->random, UINT64_MAX), identify, focus);
    }
    return course;
}

static void report(struct course *course, const struct point *point, const double *gains)
{
    for (size_t i = 0; i < course->focus_count; i++) {
        struct focus *focus = &course->focuses[i];
        const double gain = gains ? gains[i] : 0;

        search_report(focus->search, point, gain > 0 ? focus->call->ms / gain : INFINITY);
        focus->best_gain = fmax(focus->best_gain, gain);
    }
}

struct course *course_for_kernel(struct workload *workload, struct call_group *group,
                                 const char *kernel)
{
    const struct description *description = workload_description(workload, kernel);
    const struct workload_order *order = workload->order;
    struct course draft = { .workload = workload, .group = group }, *course;
    struct fault ignored;

    if (!add_varied(&draft, description) ||
        (description->run &&
         run_spec_add_other_rows(description->run, group->kind.routine, &draft.rows, &ignored) < 0))
        return NULL;
    course = start(workload, &draft);
    /* With nothing else in the set, that would be the library's own choice all over again. */
    if (course->rows.count > 1)
        add_opening(course, &group->own);
    /* Only a set's first row counts. Another may be a trivial one that was never meant to run. */
    for (const struct known_rows *known = order->known.items;
         known < order->known.items + order->known.count; known++)
        if (known->role != KNOWN_FAILED && known->precision == group->kind.precision &&
            strcmp(known->rows.rows->kernel, kernel) == 0)
            add_opening(course, &known->rows);
    return course;
}

struct course *course_for_helpers(struct workload *workload, struct call_group *group,
                                  const struct entrant *base)
{
    const struct routine *routine = group->kind.routine;
    struct course draft = { .workload = workload, .group = group, .rows = base->rows }, *course;
    struct point own = { 0 };

    for (const char *const *kernel = routine->kernels; *kernel; kernel++)
        if (!routine_has_main_kernel(routine, *kernel) && !row_set_find(&base->rows, *kernel))
            add_varied(&draft, workload_description(workload, *kernel));
    if (draft.space.count == 0)
        return NULL;
    course = start(workload, &draft);
    /* The base ran with the library's own helpers, so that trial has been made. */
    if (read_point(course, &group->own, &own) && take(course, &own))
        report(course, &own, base->gains);
    return course;
}

void course_free(struct course *course)
{
    for (size_t i = 0; i < course->focus_count; i++)
        search_free(course->focuses[i].search);
    map_free(&course->taken);
    free(course->openings);
    free(course);
}

bool course_propose(struct focus *focus, struct point *point)
{
    struct course *course = focus->course;

    if (course->opened < course->opening_count) {
        *point = course->openings[course->opened++];
        return true;
    }
    focus->is_exhausted = !search_propose(focus->search, point);
    return !focus->is_exhausted && take(course, point);
}

bool course_varies_helpers(const struct course *course)
{
    return !course->varied[0];
}

void course_conclude(struct course *course, const struct point *point, const double *gains)
{
    struct entrant *entrant;
    struct row_set rows;

    course->trials++;
    report(course, point, gains);
    if (!gains)
        return;
    course_rows(course, point, &rows);
    entrant = group_add_entrant(course->group, &rows);
    entrant->has_helpers = course_varies_helpers(course);
    memcpy(entrant->gains, gains, course->focus_count * sizeof(*gains));
}

/* An opening is taken when it is planned, though it has not run. */
static bool drop_opening(struct course *course, const struct point *point)
{
    for (size_t i = course->opened; i < course->opening_count; i++) {
        if (memcmp(&course->openings[i], point, sizeof(*point)) != 0)
            continue;
        memmove(&course->openings[i], &course->openings[i + 1],
                (--course->opening_count - i) * sizeof(*point));
        return true;
    }
    return false;
}

bool course_adopt(struct course *course, const struct row_set *rows, const double *gains)
{
    struct point point = { 0 };
    struct row_set own;

    if (!read_point(course, rows, &point))
        return false;
    course_rows(course, &point, &own);
    if (row_set_key(&own) != row_set_key(rows) || has_failed_row(course, &own) ||
        (!take(course, &point) && !drop_opening(course, &point)))
        return false;
    course_conclude(course, &point, gains);
    return true;
}
