#include "tables/description/load.h"

#include <string.h>

#include "tables/base/document.h"
#include "tables/calls/routine.h"
#include "tables/description/installed.h"
#include "tables/description/run_spec.h"
#include "tables/description/source.h"
#include "tables/description/space_labels.h"

static const struct field constraint_fields[] = {
    { "rule", .types = FIELD_TEXT, .required = true },
    { "why", .types = FIELD_TEXT },
    { "before_library", .types = FIELD_TEXT },
    { "routines", .types = FIELD_LIST },
    { "layout", .types = FIELD_TEXT },
    { "flags", .types = FIELD_TEXT },
    { 0 },
};

const struct field description_file_fields[] = {
    { "format", .types = FIELD_INTEGER, .required = true },
    { "kernel", .types = FIELD_TEXT, .required = true },
    { "routine", .types = FIELD_TEXT },
    { "summary", .types = FIELD_TEXT },
    { "credit", .types = FIELD_TEXT },
    { "precisions", .types = FIELD_LIST },
    { "source", .types = FIELD_TEXT },
    { "language", .types = FIELD_TEXT },
    { "include", .types = FIELD_LIST },
    { "space", .types = FIELD_LIST, .members = space_axis_fields },
    { "shape", .types = FIELD_MAP },
    { "exact", .types = FIELD_LIST },
    { "absent", .types = FIELD_MAP },
    { "let", .types = FIELD_MAP },
    { "constraints", .types = FIELD_LIST, .members = constraint_fields },
    { "work_group", .types = FIELD_TEXT | FIELD_INTEGER },
    { "local_bytes", .types = FIELD_TEXT | FIELD_INTEGER },
    { "run", .types = FIELD_MAP, .members = run_spec_fields },
    { "installed", .types = FIELD_LIST },
    { 0 },
};

static int read_precisions(struct description *description, struct fault *fault)
{
    json_t *list = json_object_get(description->document, "precisions"), *name;
    size_t i;

    description->default_precision = PRECISION_SINGLE;
    json_array_foreach(list, i, name) {
        enum precision precision;

        if (!json_is_string(name))
            return fault_set(fault, FAULT_BAD_FILE, "\"precisions\" must hold names in quotes");
        if (precision_parse(json_string_value(name), &precision, fault) < 0)
            return fault_wrap(fault, "precisions");
        if (json_object_get(description->document, "run") &&
            precision_check_runnable(precision, fault) < 0)
            return fault_wrap(fault, "precisions");
        if (i == 0)
            description->default_precision = precision;
        description->precisions |= PRECISION_BIT(precision);
    }
    description->precisions |= PRECISION_BIT(description->default_precision);
    return 0;
}

static int read_source(struct description *description, const char *text, struct fault *fault)
{
    const char *name = document_text(description->document, "source");

    if (!name)
        return 0;
    if (source_load(&description->source, description, name, text, fault) < 0)
        return -1;
    if (space_add_source(&description->space, description->source->text, &description->arena,
                         fault) < 0)
        return fault_wrap(fault, "source %s", name);
    return 0;
}

static int declare(struct description *description, const char *name, struct fault *fault)
{
    if (values_check_name(name, fault) < 0)
        return -1;
    if (values_find(description->variables, description->variable_count, name) >= 0)
        return fault_set(fault, FAULT_BAD_FILE,
                         "'%s' has two meanings; parameters, shape axes, \"let\" values and "
                         "'size' each need a name of their own",
                         name);
    description->variables[description->variable_count++] = name;
    return 0;
}

static int declare_inputs(struct description *description, struct fault *fault)
{
    json_t *document = description->document;

    if (space_labels_read(&description->space, json_object_get(document, "absent"),
                          &description->absent, fault) < 0)
        return fault_wrap(fault, "absent");
    if (values_from_json(&description->shape, json_object_get(document, "shape"), fault) < 0)
        return fault_wrap(fault, "shape");
    if (description->shape.count > SHAPE_MAX_AXES)
        return fault_set(fault, FAULT_BAD_FILE, "a shape has at most %d axes", SHAPE_MAX_AXES);
    if (description->space.count == 0)
        return fault_set(fault, FAULT_BAD_FILE,
                         "no parameters: give a \"space\", or a \"source\" with %%RANGE%% or "
                         "%%VALUES%% lines");

    description->param_count = description->space.count;
    for (size_t i = 0; i < description->param_count; i++)
        if (declare(description, description->space.axes[i].name, fault) < 0)
            return -1;
    for (size_t i = 0; i < description->shape.count; i++)
        if (declare(description, description->shape.names[i], fault) < 0)
            return -1;
    return declare(description, "size", fault);
}

static int read_exact(struct description *description, struct fault *fault)
{
    const struct values *shape = &description->shape;
    json_t *name;
    size_t i;

    json_array_foreach(json_object_get(description->document, "exact"), i, name) {
        if (values_find(shape->names, shape->count, json_string_value(name) ?: "") < 0)
            return fault_set(fault, FAULT_BAD_FILE, "\"exact\" must list axes of \"shape\"");
        values_set(&description->exact, json_string_value(name), 1);
    }
    return 0;
}

static int read_lets(struct description *description, struct fault *fault)
{
    json_t *lets = json_object_get(description->document, "let"), *value;
    const char *name;

    if (json_object_size(lets) > DESCRIPTION_MAX_LETS)
        return fault_set(fault, FAULT_BAD_FILE, "\"let\" holds at most %d values",
                         DESCRIPTION_MAX_LETS);
    json_object_foreach(lets, name, value) {
        const struct expr **slot = &description->lets[description->let_count++];

        if (description_parse_expr(description, value, slot, fault) < 0 ||
            declare(description, name, fault) < 0)
            return fault_wrap(fault, "let %s", name);
    }
    return 0;
}

static bool has_such_calls(const struct routine *routine, const char *layout, const char *flags)
{
    if (layout &&
        (!routine->has_layout || (strcmp(layout, "row") != 0 && strcmp(layout, "col") != 0)))
        return false;
    if (flags && strlen(flags) != routine_flag_count(routine))
        return false;
    for (size_t i = 0; flags && flags[i]; i++)
        if (!strchr(routine->flags[i], flags[i]))
            return false;
    return true;
}

static int read_scope(json_t *entry, struct constraint *constraint, struct fault *fault)
{
    constraint->routines = json_object_get(entry, "routines");
    constraint->layout = document_text(entry, "layout");
    constraint->flags = document_text(entry, "flags");
    if (!constraint->routines && (constraint->layout || constraint->flags))
        return fault_set(fault, FAULT_BAD_FILE, "\"layout\" and \"flags\" need \"routines\"");
    for (size_t i = 0; i < json_array_size(constraint->routines); i++) {
        const char *name = json_string_value(json_array_get(constraint->routines, i)) ?: "";
        const struct routine *routine = routine_find(name);

        if (!routine)
            return fault_set(fault, FAULT_BAD_FILE, "\"routines\": unknown routine '%.64s'", name);
        if (!has_such_calls(routine, constraint->layout, constraint->flags))
            return fault_set(fault, FAULT_BAD_FILE,
                             "%s has no calls with this \"layout\" and these \"flags\"",
                             routine->name);
    }
    return 0;
}

static int read_constraint(struct description *description, json_t *entry,
                           struct constraint *constraint, struct fault *fault)
{
    if (json_is_object(entry) && document_check_fields(entry, constraint_fields, fault) < 0)
        return -1;
    if (read_scope(entry, constraint, fault) < 0)
        return -1;
    constraint->why = document_text(entry, "why");
    constraint->before_library = document_text(entry, "before_library");
    return description_parse_expr(description, json_object_get(entry, "rule") ?: entry,
                                  &constraint->rule, fault);
}

static int read_constraints(struct description *description, struct fault *fault)
{
    json_t *list = json_object_get(description->document, "constraints"), *entry;
    size_t i;

    description->constraint_count = json_array_size(list);
    description->constraints =
        arena_new(&description->arena, description->constraint_count, sizeof(struct constraint));
    json_array_foreach(list, i, entry)
        if (read_constraint(description, entry, &description->constraints[i], fault) < 0)
            return fault_wrap(fault, "constraint %zu", i + 1);
    return 0;
}

static int read_need(struct description *description, const char *name, const struct expr **need,
                     struct fault *fault)
{
    const json_t *value = json_object_get(description->document, name);

    if (value && description_parse_expr(description, value, need, fault) < 0)
        return fault_wrap(fault, "%s", name);
    return 0;
}

static int add_to_version(const char *bytes, size_t size, void *version)
{
    *(map_key *)version = key_add_bytes(*(map_key *)version, bytes, size);
    return 0;
}

/* `source` is the text of the source, or NULL to read it. */
static int read_description(struct description *description, const char *source,
                            struct fault *fault)
{
    json_t *document = description->document, *run = json_object_get(document, "run");

    if (document_check_format(document, DESCRIPTION_FORMAT, fault) < 0 ||
        document_check_fields(document, description_file_fields, fault) < 0)
        return -1;
    description->kernel = document_text(document, "kernel");
    description->routine = document_text(document, "routine");
    description->summary = document_text(document, "summary");
    description->version = KEY_START;
    json_dump_callback(document, add_to_version, &description->version, JSON_COMPACT);

    if (description_check_kernel_name(description->kernel, fault) < 0 ||
        read_precisions(description, fault) < 0 || read_source(description, source, fault) < 0 ||
        space_add_json(&description->space, json_object_get(document, "space"), &description->arena,
                       fault) < 0 ||
        declare_inputs(description, fault) < 0 || read_exact(description, fault) < 0 ||
        read_lets(description, fault) < 0 || read_constraints(description, fault) < 0 ||
        read_need(description, "work_group", &description->work_group, fault) < 0 ||
        read_need(description, "local_bytes", &description->local_bytes, fault) < 0)
        return -1;
    if (run && run_spec_parse(&description->run, description, description->source, run, fault) < 0)
        return fault_wrap(fault, "run");
    return installed_read(description, fault);
}

static int refuse(struct description *description, const char *path, struct fault *fault)
{
    description_free(description);
    fault->code = FAULT_BAD_FILE;
    return fault_wrap(fault, "%s", path);
}

int description_load(struct description **out, const char *path, struct fault *fault)
{
    struct description *description = memory_new(1, sizeof(*description));

    description->path = arena_string(&description->arena, path);
    if (document_read(path, &description->document, fault) < 0 ||
        read_description(description, NULL, fault) < 0)
        return refuse(description, path, fault);
    *out = description;
    return 0;
}

int description_restore(struct description **out, const char *path, json_t *document,
                        const char *source, struct fault *fault)
{
    struct description *description = memory_new(1, sizeof(*description));

    description->path = arena_string(&description->arena, path);
    description->document = json_incref(document);
    if (read_description(description, source ?: "", fault) < 0)
        return refuse(description, path, fault);
    *out = description;
    return 0;
}
