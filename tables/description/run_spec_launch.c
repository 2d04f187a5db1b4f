/* The launches that pass a run spec's buffers and scalars to kernels. */
#include "tables/base/document.h"
#include "tables/description/entry_point.h"
#include "tables/description/run_spec.h"
#include "tables/description/source.h"

bool run_spec_launch_takes(const struct run_spec_launch *launch, size_t buffer)
{
    for (size_t s = 0; s < launch->count; s++)
        for (size_t i = 0; i < launch->stages[s].argument_count; i++)
            if (launch->stages[s].arguments[i].buffer == (int)buffer)
                return true;
    return false;
}

int run_spec_parse_formulas(struct formulas *formulas, struct description *description, json_t *map,
                            struct fault *fault)
{
    const char *name;
    json_t *value;

    formulas->items =
        arena_new(&description->arena, json_object_size(map), sizeof(*formulas->items));
    json_object_foreach(map, name, value) {
        struct formula *formula = &formulas->items[formulas->count++];

        formula->name = arena_string(&description->arena, name);
        if (values_check_name(name, fault) < 0 ||
            description_parse_value(description, value, &formula->expr, &formula->axis, fault) < 0)
            return fault_wrap(fault, "%s", name);
    }
    return 0;
}

static int read_local(struct run_spec_argument *argument, struct description *description,
                      json_t *entry, struct fault *fault)
{
    static const struct field fields[] = {
        { "local", .types = FIELD_TEXT | FIELD_INTEGER, .required = true }, { 0 }
    };

    *argument = (struct run_spec_argument){ .buffer = -1, .is_local = true };
    if (document_check_fields(entry, fields, fault) < 0)
        return -1;
    return description_parse_expr(description, json_object_get(entry, "local"),
                                  &argument->scalar.expr, fault);
}

static int read_argument(struct run_spec_argument *argument, const struct run_spec *spec,
                         struct description *description, json_t *value, struct fault *fault)
{
    const char *name = json_string_value(value) ?: "";
    const struct run_spec_scalar *scalar = run_spec_find_scalar(spec, name);

    if (json_is_object(value))
        return read_local(argument, description, value, fault);
    argument->buffer = run_spec_find_buffer(spec, name);
    argument->scalar = scalar ? *scalar : (struct run_spec_scalar){ .type = PRECISION_I32 };
    if (scalar || argument->buffer >= 0)
        return 0;
    return description_parse_expr(description, value, &argument->scalar.expr, fault);
}

static int read_extent(const struct expr **extent, struct description *description, json_t *entry,
                       const char *field, struct fault *fault)
{
    json_t *list = json_object_get(entry, field), *value;
    size_t i;

    if (json_array_size(list) < 1 || json_array_size(list) > RUN_SPEC_DIMENSIONS)
        return fault_set(fault, FAULT_BAD_FILE, "\"%s\" must list one to three sizes", field);
    json_array_foreach(list, i, value)
        if (description_parse_expr(description, value, &extent[i], fault) < 0)
            return fault_wrap(fault, "%s", field);
    return 0;
}

/* What the stage's program is built from. */
static int read_program(struct run_spec_stage *stage, struct description *description,
                        json_t *entry, struct fault *fault)
{
    const char *source = document_text(entry, "source");

    if (source && source_load(&stage->source, description, source, NULL, fault) < 0)
        return -1;
    if (!stage->source)
        return fault_set(fault, FAULT_BAD_FILE, "a \"launch\" needs a \"source\"");
    stage->entry = document_text(entry, "entry");
    if (entry_point_is_absent(description, stage->source, stage->entry))
        return fault_set(fault, FAULT_BAD_FILE, "the source has no kernel '%s'", stage->entry);
    if (run_spec_parse_formulas(&stage->defines, description, json_object_get(entry, "defines"),
                                fault) < 0)
        return fault_wrap(fault, "defines");
    return 0;
}

const struct field run_spec_stage_fields[] = {
    { "entry", .types = FIELD_TEXT, .required = true },
    { "arguments", .types = FIELD_LIST, .required = true },
    { "grid", .types = FIELD_LIST, .required = true },
    { "block", .types = FIELD_LIST, .required = true },
    { "shared", .types = FIELD_TEXT | FIELD_INTEGER },
    { "defines", .types = FIELD_MAP },
    { "source", .types = FIELD_TEXT },
    { 0 },
};

static int read_stage(struct run_spec_stage *stage, const struct run_spec *spec,
                      struct description *description, json_t *entry, struct fault *fault)
{
    json_t *arguments = json_object_get(entry, "arguments"), *value;
    const json_t *shared = json_object_get(entry, "shared");
    size_t i;

    if (document_check_fields(entry, run_spec_stage_fields, fault) < 0 ||
        read_program(stage, description, entry, fault) < 0)
        return -1;
    if (shared && description_parse_expr(description, shared, &stage->shared, fault) < 0)
        return fault_wrap(fault, "shared");
    stage->argument_count = json_array_size(arguments);
    if (stage->argument_count > RUN_SPEC_MAX_ARGUMENTS)
        return fault_set(fault, FAULT_BAD_FILE, "more than %d arguments", RUN_SPEC_MAX_ARGUMENTS);
    stage->arguments =
        arena_new(&description->arena, stage->argument_count, sizeof(*stage->arguments));
    json_array_foreach(arguments, i, value)
        if (read_argument(&stage->arguments[i], spec, description, value, fault) < 0)
            return fault_wrap(fault, "argument %zu", i + 1);
    if (read_extent(stage->grid, description, entry, "grid", fault) < 0)
        return -1;
    return read_extent(stage->block, description, entry, "block", fault);
}

int run_spec_parse_launch(struct run_spec_launch *launch, const struct run_spec *spec,
                          struct description *description, const struct kernel_source *source,
                          json_t *value, struct fault *fault)
{
    if (!value)
        return 0;
    launch->count = json_is_array(value) ? json_array_size(value) : 1;
    if (launch->count < 1 || launch->count > RUN_SPEC_MAX_STAGES)
        return fault_set(fault, FAULT_BAD_FILE, "a launch has one to %d stages",
                         RUN_SPEC_MAX_STAGES);
    launch->stages = arena_new(&description->arena, launch->count, sizeof(*launch->stages));
    for (size_t i = 0; i < launch->count; i++) {
        launch->stages[i].source = source;
        if (read_stage(&launch->stages[i], spec, description, json_array_get(value, i) ?: value,
                       fault) < 0)
            return json_is_array(value) ? fault_wrap(fault, "launch, stage %zu", i + 1)
                                        : fault_wrap(fault, "launch");
    }
    return 0;
}
