#include "tables/description/constraints.h"

#include <inttypes.h>
#include <string.h>

#include "tables/description/run_spec.h"

static int evaluate(const struct expr *expr, const int64_t *variables, int64_t *result,
                    struct fault *fault)
{
    if (!expr_evaluate(expr, variables, result))
        return fault_set(fault, FAULT_INVALID, "%s overflows or divides by zero", expr_text(expr));
    return 0;
}

static int bind_param(const struct description *description, const struct values *params,
                      size_t index, int64_t *variable, struct fault *fault)
{
    const char *name = description->variables[index];
    const struct values *from = params;
    int at = (int)index;

    /* Rows usually list their parameters in the description's order. */
    if (index >= params->count || strcmp(params->names[index], name) != 0)
        at = values_find(params->names, params->count, name);
    if (at < 0) {
        from = &description->absent;
        at = values_find(from->names, from->count, name);
    }
    if (at < 0)
        return fault_set(fault, FAULT_INVALID, "lacks the parameter %s", name);
    *variable = from->numbers[at];
    return 0;
}

int constraints_normalise(const struct description *description, const struct values *params,
                          struct values *normal, struct fault *fault)
{
    for (normal->count = 0; normal->count < description->param_count; normal->count++) {
        normal->names[normal->count] = description->variables[normal->count];
        if (bind_param(description, params, normal->count, &normal->numbers[normal->count], fault) <
            0)
            return -1;
    }
    return 0;
}

int constraints_bind(const struct description *description, const struct values *params,
                     const struct conditions *conditions,
                     int64_t variables[DESCRIPTION_MAX_VARIABLES], struct fault *fault)
{
    const struct values *assumed = &description->shape;
    const struct values *shape = conditions->shape ?: assumed;
    int64_t *next = variables;

    for (size_t i = 0; i < description->param_count; i++)
        if (bind_param(description, params, i, next++, fault) < 0)
            return -1;
    for (size_t i = 0; i < assumed->count; i++)
        *next++ = values_get(shape, assumed->names[i], assumed->numbers[i]);
    *next++ = (int64_t)precision_bytes(conditions->precision ?: description->default_precision);
    for (size_t i = 0; i < description->let_count; i++)
        if (evaluate(description->lets[i], variables, next++, fault) < 0)
            return -1;
    return 0;
}

static int check_rule(const struct constraint *constraint, const int64_t *variables,
                      const char *library_version, struct fault *fault)
{
    const char *since = constraint->before_library;
    const char *joint = constraint->why ? ": " : "", *why = constraint->why ?: "";
    int64_t holds;

    if (expr_evaluate(constraint->rule, variables, &holds) && holds)
        return 0;
    if (!since)
        return fault_set(fault, FAULT_INVALID, "breaks the constraint %s%s%s",
                         expr_text(constraint->rule), joint, why);
    if (library_version && strverscmp(library_version, since) >= 0)
        return 0;
    return fault_set(fault, FAULT_INVALID, "needs library version %s or later, not %.40s%s%s",
                     since, library_version ?: "an unknown one", joint, why);
}

static int check_limit(const struct expr *need, const int64_t *variables, int64_t limit,
                       const char *unit, struct fault *fault)
{
    int64_t needed;

    if (!need || limit == 0)
        return 0;
    if (evaluate(need, variables, &needed, fault) < 0)
        return -1;
    if (needed > limit)
        return fault_set(fault, FAULT_INVALID, "needs %" PRId64 " %s; the device allows %" PRId64,
                         needed, unit, limit);
    return 0;
}

int constraints_check_multiples(const struct description *description, const struct values *params,
                                const struct conditions *conditions, struct fault *fault)
{
    const struct run_spec *spec = description->run;
    int64_t variables[DESCRIPTION_MAX_VARIABLES], unit;

    if (!spec || spec->routine || spec->multiples.count == 0)
        return 0;
    if (constraints_bind(description, params, conditions, variables, fault) < 0)
        return -1;
    for (size_t i = 0; i < spec->multiples.count; i++) {
        const struct formula *multiple = &spec->multiples.items[i];

        if (evaluate(multiple->expr, variables, &unit, fault) < 0)
            return -1;
        if (unit < 1 || values_get(conditions->shape, multiple->name, 0) % unit != 0)
            return fault_set(fault, FAULT_INVALID, "needs %s to be a multiple of %" PRId64,
                             multiple->name, unit);
    }
    return 0;
}

int constraints_check(const struct description *description, const struct values *params,
                      const struct conditions *conditions, struct fault *fault)
{
    int64_t variables[DESCRIPTION_MAX_VARIABLES];

    if (constraints_bind(description, params, conditions, variables, fault) < 0)
        return -1;
    for (size_t i = 0; i < description->constraint_count; i++)
        if (!description->constraints[i].routines &&
            check_rule(&description->constraints[i], variables, conditions->library_version,
                       fault) < 0)
            return -1;
    if (check_limit(description->work_group, variables, conditions->limits.work_group,
                    "threads in a work-group", fault) < 0)
        return -1;
    return check_limit(description->local_bytes, variables, conditions->limits.local_bytes,
                       "bytes of local memory", fault);
}

/* Without a `kind`, whether it concerns all of the routine's calls. */
static bool concerns(const struct constraint *constraint, const struct routine *routine,
                     const struct call_kind *kind)
{
    if (constraint->layout &&
        (!kind || strcmp(constraint->layout, kind->is_row_major ? "row" : "col") != 0))
        return false;
    if (constraint->flags && (!kind || strcmp(constraint->flags, kind->flags) != 0))
        return false;
    for (size_t i = 0; i < json_array_size(constraint->routines); i++)
        if (routine_find(json_string_value(json_array_get(constraint->routines, i))) == routine)
            return true;
    return false;
}

bool constraint_is_for_whole_routines(const struct constraint *constraint)
{
    return constraint->routines && !constraint->layout && !constraint->flags;
}

int constraints_check_all_routines(const struct description *description,
                                   const struct values *params, const struct conditions *conditions,
                                   struct fault *fault)
{
    int64_t variables[DESCRIPTION_MAX_VARIABLES];

    if (constraints_bind(description, params, conditions, variables, fault) < 0)
        return -1;
    for (size_t i = 0; i < description->constraint_count; i++)
        if (constraint_is_for_whole_routines(&description->constraints[i]) &&
            check_rule(&description->constraints[i], variables, conditions->library_version,
                       fault) < 0)
            return fault_wrap(fault, "wrong in some routines");
    return 0;
}

int constraints_check_routine(const struct description *description, const struct values *params,
                              const struct conditions *conditions, const struct routine *routine,
                              const struct call_kind *kind, struct fault *fault)
{
    int64_t variables[DESCRIPTION_MAX_VARIABLES];

    if (constraints_bind(description, params, conditions, variables, fault) < 0)
        return -1;
    for (size_t i = 0; i < description->constraint_count; i++)
        if (concerns(&description->constraints[i], routine, kind) &&
            check_rule(&description->constraints[i], variables, conditions->library_version,
                       fault) < 0)
            return fault_wrap(fault, "wrong in %s", routine->name);
    return 0;
}
