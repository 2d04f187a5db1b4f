/* A run spec's buffers and scalars. */
#include <string.h>

#include "tables/base/document.h"
#include "tables/description/run_spec.h"

bool run_spec_has_inputs(const struct run_spec *spec)
{
    for (size_t i = 0; i < spec->buffer_count; i++)
        if (run_spec_buffer_is_input(&spec->buffers[i]))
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
    if (!run_spec_buffer_is_input(buffer))
        return fault_set(fault, FAULT_BAD_FILE, "only an in or inout buffer has a \"range\"");
    if (buffer->below)
        return fault_set(fault, FAULT_BAD_FILE, "give either \"range\" or \"below\"");
    if (json_unpack(range, "[FF!]", &buffer->low, &buffer->high) < 0 || buffer->low > buffer->high)
        return fault_set(fault, FAULT_BAD_FILE,
                         "\"range\" is the lowest value and the highest, such as [0.5, 2]");
    buffer->has_range = true;
    return 0;
}

/* A file of integers gives the buffer its type. Floats are converted to the precision being run. */
static int read_file(const struct npy **out, struct run_spec_buffer *buffer,
                     struct description *description, const char *name, struct fault *fault)
{
    struct npy npy;

    if (!name)
        return 0;
    if (npy_open(&npy, description_locate(description, name), fault) < 0)
        return fault_wrap(fault, "%s", name);
    description->version = key_add_number(description->version, npy.digest);
    if (!buffer->type && !(PRECISIONS_FLOATING & PRECISION_BIT(npy.type)))
        buffer->type = npy.type;
    *out = arena_copy(&description->arena, &npy, 1, sizeof(npy));
    return 0;
}

static int read_contents(struct run_spec_buffer *buffer, struct description *description,
                         json_t *entry, struct fault *fault)
{
    const char *file = document_text(entry, "file"), *expected = document_text(entry, "expected");
    const bool is_shaped = buffer->below || buffer->rising || buffer->has_range;

    buffer->has_fill = json_object_get(entry, "fill") || json_object_get(entry, "step");
    buffer->fill = document_number(entry, "fill");
    buffer->step = document_number(entry, "step");
    buffer->symbol = document_text(entry, "symbol");
    if ((file || buffer->has_fill) && !run_spec_buffer_is_input(buffer))
        return fault_set(fault, FAULT_BAD_FILE,
                         "only an in or inout buffer has a \"file\" or a \"fill\"");
    if (!!file + buffer->has_fill + is_shaped > 1)
        return fault_set(fault, FAULT_BAD_FILE,
                         "give only one of \"file\", \"fill\" and the fields for random values");
    if (expected && !run_spec_buffer_is_output(buffer))
        return fault_set(fault, FAULT_BAD_FILE, "only an out or inout buffer has an \"expected\"");
    if (buffer->symbol && buffer->direction != DIRECTION_IN)
        return fault_set(fault, FAULT_BAD_FILE, "only an in buffer has a \"symbol\"");
    if (read_file(&buffer->file, buffer, description, file, fault) < 0)
        return -1;
    return read_file(&buffer->expected, buffer, description, expected, fault);
}

static int read_size(struct run_spec_buffer *buffer, struct description *description,
                     const json_t *size, struct fault *fault)
{
    const struct npy *file = buffer->file ?: buffer->expected;
    json_auto_t *count = file ? json_integer((json_int_t)file->count) : NULL;

    if (description_parse_expr(description, size ?: count, &buffer->size, fault) < 0)
        return -1;
    if (buffer->direction != DIRECTION_SCRATCH &&
        description_depends(description, buffer->size, 0, description->param_count))
        return fault_set(fault, FAULT_BAD_FILE,
                         "only a scratch buffer's size may depend on the parameters, since all "
                         "variants must solve the same problem");
    return 0;
}

const struct field run_spec_buffer_fields[] = {
    { "direction", .types = FIELD_TEXT, .required = true },
    { "size", .types = FIELD_TEXT | FIELD_INTEGER, .required = true,
      .unless = { "file", "expected" } },
    { "type", .types = FIELD_TEXT },
    { "below", .types = FIELD_TEXT | FIELD_INTEGER },
    { "rising", .types = FIELD_FLAG },
    { "range", .types = FIELD_LIST },
    { "fill", .types = FIELD_NUMBER },
    { "step", .types = FIELD_NUMBER },
    { "file", .types = FIELD_TEXT },
    { "expected", .types = FIELD_TEXT },
    { "symbol", .types = FIELD_TEXT },
    { 0 },
};

static int read_buffer(struct run_spec_buffer *buffer, struct description *description,
                       json_t *entry, struct fault *fault)
{
    static const char *const directions[] = { "in", "out", "inout", "scratch" };
    json_t *below = json_object_get(entry, "below");
    int direction;

    if (document_check_fields(entry, run_spec_buffer_fields, fault) < 0 ||
        read_type(entry, &buffer->type, fault) < 0 ||
        (below && description_parse_expr(description, below, &buffer->below, fault) < 0))
        return -1;
    direction = values_find(directions, COUNT_OF(directions), document_text(entry, "direction"));
    if (direction < 0)
        return fault_set(fault, FAULT_BAD_FILE, "\"direction\" must be in, out, inout or scratch");
    buffer->direction = (enum direction)direction;
    buffer->rising = document_flag(entry, "rising");
    if (read_range(buffer, json_object_get(entry, "range"), fault) < 0 ||
        read_contents(buffer, description, entry, fault) < 0)
        return -1;
    return read_size(buffer, description, json_object_get(entry, "size"), fault);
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
        has_output |= run_spec_buffer_is_output(&buffer);
        spec->buffers[spec->buffer_count++] = buffer;
    }
    if (!has_output)
        return fault_set(fault, FAULT_BAD_FILE, "nothing to check: no buffer is out or inout");
    return 0;
}

const struct field run_spec_scalar_fields[] = {
    { "value", .types = FIELD_NUMBER | FIELD_TEXT, .required = true },
    { "imaginary", .types = FIELD_NUMBER },
    { "type", .types = FIELD_TEXT },
    { 0 },
};

static int read_scalar(struct run_spec_scalar *scalar, struct description *description,
                       json_t *entry, struct fault *fault)
{
    json_t *value = json_object_get(entry, "value");

    if (document_check_fields(entry, run_spec_scalar_fields, fault) < 0 ||
        read_type(entry, &scalar->type, fault) < 0)
        return -1;
    scalar->real = json_number_value(value);
    scalar->imaginary = document_number(entry, "imaginary");
    if (json_is_real(value))
        return 0;
    if (description_parse_value(description, value, &scalar->expr, &scalar->axis, fault) < 0)
        return -1;
    if (scalar->axis && scalar->axis->kind == AXIS_TEXT)
        return fault_set(fault, FAULT_BAD_FILE, "%s is text, and so no argument",
                         scalar->axis->name);
    return 0;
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
