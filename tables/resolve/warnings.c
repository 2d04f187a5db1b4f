#include "tables/resolve/warnings.h"

static void set_field(json_t **fields, const char *name, json_t *value)
{
    if (!*fields)
        *fields = json_object();
    json_object_set_new(*fields, name, value);
}

static void warn(json_t **fields, const struct fault *warning)
{
    if (!json_object_get(*fields, "warnings"))
        set_field(fields, "warnings", json_array());
    json_array_append_new(json_object_get(*fields, "warnings"),
                          json_string_nocheck(warning->message));
}

static void add_evidence(const struct evidence *evidence, json_t **fields)
{
    struct fault warning;

    set_field(fields, "evidence", evidence_summary_to_json(evidence));
    if (evidence->summary.lost == 0)
        return;
    fault_describe(&warning, FAULT_INVALID,
                   "it lost to the library's own choice at %zu of %zu calls, at worst with %.2g "
                   "times the speed",
                   evidence->summary.lost, evidence->summary.calls, evidence->summary.worst);
    warn(fields, &warning);
}

static void warn_of_routines(const struct answer *answer, const struct constraint *constraint,
                             json_t **fields)
{
    const struct conditions conditions = { .precision = answer->precision };
    int64_t variables[DESCRIPTION_MAX_VARIABLES], holds;
    struct fault warning;
    json_t *routine;
    size_t i;

    if (constraints_bind(answer->kernel->description, &answer->params, &conditions, variables,
                         &warning) < 0 ||
        (expr_evaluate(constraint->rule, variables, &holds) && holds))
        return;
    fault_describe(&warning, FAULT_INVALID, "it gives wrong results in");
    json_array_foreach(constraint->routines, i, routine)
        fault_append(&warning, "%s %s", i ? "," : "", json_string_value(routine));
    if (constraint->why)
        fault_append(&warning, ": %s", constraint->why);
    warn(fields, &warning);
}

void warnings_add(const struct answer *answer, json_t **fields)
{
    const struct description *description = answer->kernel->description;
    struct fault warning;

    if (answer->row->evidence)
        add_evidence(answer->row->evidence, fields);
    if (description && row_is_from_stand_in(description, answer->row)) {
        fault_describe(
            &warning, FAULT_INVALID,
            "it was tuned on paramd's stand-in, which is no evidence about %s's own kernel",
            description->stands_in_for);
        warn(fields, &warning);
    }
    /* A rule for one layout or flag is explained where it matters, in the answer for such a call.
     */
    for (size_t i = 0; description && i < description->constraint_count; i++)
        if (constraint_is_for_whole_routines(&description->constraints[i]))
            warn_of_routines(answer, &description->constraints[i], fields);
}
