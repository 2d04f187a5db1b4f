/* A run spec's buffers and scalars, and the launches that pass them to kernels. */
#include <string.h>

#include "tables/base/document.h"
#include "tables/description/entry_point.h"
#include "tables/description/run_spec.h"

static bool is_input(const struct run_spec_buffer *buffer)
{
    return buffer->direction == DIRECTION_IN || buffer->direction == DIRECTION_INOUT;
}

bool run_spec_has_inputs(const struct run_spec *spec)
{
    for (size_t i = 0; i < spec->buffer_count; i++)
        if (is_input(&spec->buffers[i]))
            return true;
    return false;
}

int run_spec_find_buffer(const struct run_spec *spec, const char *name)
{
    for (size_t i = 0; i < spec->buffer_count; i++)
        if (strcmp(spec->buffers[i].name, name) == 0)
            return (int)i;
    return -1;
}

const struct run_spec_scalar *run_spec_find_scalar(const struct run_spec *spec, const char *name)
{
    for (size_t i = 0; i < spec->scalar_count; i++)
        if (strcmp(spec->scalars[i].name, name) == 0)
            return &spec->scalars[i];
    return NULL;
}

static int check_new_name(const struct run_spec *spec, const struct description *description,
                          const char *name, struct fault *fault)
{
    if (run_spec_find_buffer(spec, name) >= 0 ||
        values_find(description->variables, description->variable_count, name) >= 0)
        return fault_set(fault, FAULT_BAD_FILE, "the name already means something else");
    return values_check_name(name, fault);
}

static int read_type(json_t *entry, enum precision *type, struct fault *fault)
{
    const char *name = document_text(entry, "type");

    if (!name)
        return 0;
    return precision_parse(name, type, fault) < 0 ? -1 : precision_check_runnable(*type, fault);
}

static int read_range(struct run_spec_buffer *buffer, json_t *range, struct fault *fault)
{
    if (!range)
        return 0;
    if (!is_input(buffer))
        return fault_set(fault, FAULT_BAD_FILE, "only an in or inout buffer has a \"range\"");
    if (buffer->below)
        return fault_set(fault, FAULT_BAD_FILE, "give either \"range\" or \"below\"");
    if (json_unpack(range, "[FF!]", &buffer->low, &buffer->high) < 0 || buffer->low > buffer->high)
        return fault_set(fault, FAULT_BAD_FILE,
                         "\"range\" is the lowest value and the highest, such as [0.5, 2]");
    buffer->has_range = true;
    return 0;
}

static int read_buffer(struct run_spec_buffer *buffer, struct description *description,
                       json_t *entry, struct fault *fault)
{
    static const struct field fields[] = {
        { "direction", FIELD_TEXT, true },
        { "size", FIELD_TEXT | FIELD_INTEGER, true },
        { "type", FIELD_TEXT, false },
        { "below", FIELD_TEXT | FIELD_INTEGER, false },
        { "rising", FIELD_FLAG, false },
        { "range", FIELD_LIST, false },
        { 0 },
    };
    static const char *const directions[] = { "in", "out", "inout", "scratch" };
    json_t *below = json_object_get(entry, "below");
    int direction;

    if (document_check_fields(entry, fields, fault) < 0 ||
        read_type(entry, &buffer->type, fault) < 0 ||
        description_parse_expr(description, json_object_get(entry, "size"), &buffer->size, fault) <
            0 ||
        (below && description_parse_expr(description, below, &buffer->below, fault) < 0))
        return -1;
    direction = values_find(directions, COUNT_OF(directions), document_text(entry, "direction"));
    if (direction < 0)
        return fault_set(fault, FAULT_BAD_FILE, "\"direction\" must be in, out, inout or scratch");
    buffer->direction = (enum direction)direction;
    buffer->rising = json_is_true(json_object_get(entry, "rising"));
    if (direction != DIRECTION_SCRATCH &&
        description_depends(description, buffer->size, 0, description->param_count))
        return fault_set(fault, FAULT_BAD_FILE,
                         "only a scratch buffer's size may depend on the parameters, since all "
                         "variants must solve the same problem");
    return read_range(buffer, json_object_get(entry, "range"), fault);
}

static int read_buffers(struct run_spec *spec, struct description *description, json_t *buffers,
                        struct fault *fault)
{
    bool has_output = false;
    const char *name;
    json_t *entry;

    if (json_object_size(buffers) > RUN_SPEC_MAX_BUFFERS)
        return fault_set(fault, FAULT_BAD_FILE, "more than %d buffers", RUN_SPEC_MAX_BUFFERS);
    json_object_foreach(buffers, name, entry) {
        struct run_spec_buffer buffer = { .name = name };

        if (check_new_name(spec, description, name, fault) < 0 ||
            read_buffer(&buffer, description, entry, fault) < 0)
            return fault_wrap(fault, "buffer %s", name);
        has_output |= buffer.direction == DIRECTION_OUT || buffer.direction == DIRECTION_INOUT;
        spec->buffers[spec->buffer_count++] = buffer;
    }
    if (!has_output)
        return fault_set(fault, FAULT_BAD_FILE, "nothing to check: no buffer is out or inout");
    return 0;
}

static int read_scalar(struct run_spec_scalar *scalar, struct description *description,
                       json_t *entry, struct fault *fault)
{
    static const struct field fields[] = {
        { "value", FIELD_NUMBER | FIELD_TEXT, true },
        { "imaginary", FIELD_NUMBER, false },
        { "type", FIELD_TEXT, false },
        { 0 },
    };
    json_t *value = json_object_get(entry, "value");

    if (document_check_fields(entry, fields, fault) < 0 ||
        read_type(entry, &scalar->type, fault) < 0)
        return -1;
    scalar->real = json_number_value(value);
    scalar->imaginary = document_number(entry, "imaginary");
    return json_is_real(value) ? 0
                               : description_parse_expr(description, value, &scalar->expr, fault);
}

int run_spec_parse_operands(struct run_spec *spec, struct description *description, json_t *run,
                            struct fault *fault)
{
    json_t *scalars = json_object_get(run, "scalars"), *entry;
    const char *name;

    if (read_buffers(spec, description, json_object_get(run, "buffers"), fault) < 0)
        return -1;
    spec->scalars =
        arena_new(&description->arena, json_object_size(scalars), sizeof(*spec->scalars));
    json_object_foreach(scalars, name, entry) {
        struct run_spec_scalar *scalar = &spec->scalars[spec->scalar_count++];

        scalar->name = name;
        if (check_new_name(spec, description, name, fault) < 0 ||
            read_scalar(scalar, description, entry, fault) < 0)
            return fault_wrap(fault, "scalar %s", name);
    }
    return 0;
}

static int read_argument(struct run_spec_argument *argument, const struct run_spec *spec,
                         struct description *description, json_t *value, struct fault *fault)
{
    const char *name = json_string_value(value) ?: "";
    const struct run_spec_scalar *scalar = run_spec_find_scalar(spec, name);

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

static int read_stage(struct run_spec_stage *stage, const struct run_spec *spec,
                      struct description *description, json_t *entry, struct fault *fault)
{
    static const struct field fields[] = {
        { "entry", FIELD_TEXT, true },
        { "arguments", FIELD_LIST, true },
        { "grid", FIELD_LIST, true },
        { "block", FIELD_LIST, true },
        { 0 },
    };
    json_t *arguments = json_object_get(entry, "arguments"), *value;
    size_t i;

    if (document_check_fields(entry, fields, fault) < 0)
        return -1;
    stage->entry = document_text(entry, "entry");
    if (entry_point_is_absent(description, stage->entry))
        return fault_set(fault, FAULT_BAD_FILE, "the source has no kernel '%s'", stage->entry);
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
                          struct description *description, json_t *value, struct fault *fault)
{
    if (!value)
        return 0;
    if (!description->source)
        return fault_set(fault, FAULT_BAD_FILE, "a \"launch\" needs a \"source\"");
    launch->count = json_is_array(value) ? json_array_size(value) : 1;
    if (launch->count < 1 || launch->count > RUN_SPEC_MAX_STAGES)
        return fault_set(fault, FAULT_BAD_FILE, "a launch has one to %d stages",
                         RUN_SPEC_MAX_STAGES);
    launch->stages = arena_new(&description->arena, launch->count, sizeof(*launch->stages));
    for (size_t i = 0; i < launch->count; i++)
        if (read_stage(&launch->stages[i], spec, description, json_array_get(value, i) ?: value,
                       fault) < 0)
            return json_is_array(value) ? fault_wrap(fault, "launch, stage %zu", i + 1)
                                        : fault_wrap(fault, "launch");
    return 0;
}
