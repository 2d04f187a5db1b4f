/* The kernel's arguments, as buffers, scalars and local memory. */
#include <string.h>

#include "tables/base/document.h"
#include "tables/base/text.h"
#include "tables/description/includes.h"
#include "tables/description/npy.h"
#include "tables/formats/rows.h"
#include "tables/formats/t1/t1.h"
#include "tables/formats/writers.h"
#include "tables/values/values.h"

struct t1_argument {
    const json_t *input;
    const char *name; /* in the description */
    enum precision type;
    long width; /* 4 for a float4 */
};

static int read_type(struct t1 *t1, struct t1_argument *argument)
{
    static const struct {
        const char *name;
        enum precision type;
    } types[] = {
        { "bool", PRECISION_U8 },      { "int8", PRECISION_I8 },       { "uint8", PRECISION_U8 },
        { "int16", PRECISION_I16 },    { "uint16", PRECISION_U16 },    { "int32", PRECISION_I32 },
        { "uint32", PRECISION_U32 },   { "int64", PRECISION_I64 },     { "uint64", PRECISION_U64 },
        { "int", PRECISION_I32 },      { "uint", PRECISION_U32 },      { "half", PRECISION_HALF },
        { "float", PRECISION_SINGLE }, { "double", PRECISION_DOUBLE },
    };
    static const char *const widths[] = { "", "2", "4", "8", "16" };
    const char *name = document_text(argument->input, "Type") ?: "";

    for (size_t i = 0; i < COUNT_OF(types); i++) {
        const size_t length = strlen(types[i].name);
        const int doublings = strncmp(name, types[i].name, length) == 0
                                  ? values_find(widths, COUNT_OF(widths), name + length)
                                  : -1;

        if (doublings >= 0) {
            argument->type = types[i].type;
            argument->width = 1L << doublings;
            return 0;
        }
    }
    return fault_set(t1->fault, FAULT_BAD_FILE, "paramd has no \"Type\" '%.40s'", name);
}

static const char *choose_name(struct t1 *t1, const json_t *input, size_t place, const json_t *run)
{
    const char *name = document_text(input, "Name") ?: "";
    struct fault ignored;
    AUTO_FREE char *numbered = NULL;

    if (values_check_name(name, &ignored) == 0 && python_parameter_name(name) == name &&
        !json_object_get(t1->scope.parameters, name) &&
        !json_object_get(json_object_get(run, "buffers"), name) &&
        !json_object_get(json_object_get(run, "scalars"), name))
        return name;
    numbered = memory_printf("argument_%zu", place + 1);
    return arena_string(&t1->arena, numbered);
}

/* In elements of the base type, times `factor`. */
static json_t *read_size(struct t1 *t1, const struct t1_argument *argument, long factor,
                         const struct python_scope *scope)
{
    json_auto_t *size =
        t1_expression(t1, json_object_get(argument->input, "Size"), scope, PYTHON_AS_SIZE);

    if (!size) {
        fault_add_context(t1->fault, "Size");
        return NULL;
    }
    if (argument->width * factor == 1)
        return json_incref(size);
    return json_sprintf("(%s) * %ld", json_string_value(size), argument->width * factor);
}

static int convert_scalar(struct t1 *t1, const struct t1_argument *argument, json_t *run)
{
    json_t *given = json_object_get(argument->input, "FillValue");
    const bool is_float = PRECISIONS_FLOATING & PRECISION_BIT(argument->type);
    json_auto_t *constant = is_float ? t1_evaluate(t1, given, t1->fixed) : NULL;
    json_t *value;

    if (argument->width > 1)
        return fault_set(t1->fault, FAULT_BAD_FILE, "paramd cannot pass a vector type by value");
    if (json_is_number(constant) || json_is_real(given))
        value = json_real(json_number_value(constant ?: given));
    else if (json_is_boolean(given))
        value = json_integer(json_is_true(given));
    else if (!(value = t1_expression(t1, given, &t1->scope,
                                     is_float ? PYTHON_AS_EXACT : PYTHON_AS_SIZE)))
        return fault_wrap(t1->fault, "FillValue");
    return json_object_set_new(
        rows_map_at(run, "scalars"), argument->name,
        json_pack("{ss so}", "type", precision_name(argument->type), "value", value));
}

/* Sets the buffer's `field` to a .npy file that has the raw file's bytes. */
static int convert_raw(struct t1 *t1, const struct t1_argument *argument, const json_t *from,
                       const char *field, json_t *buffer)
{
    const char *raw = t1_locate(t1, document_text(from, "DataSource") ?: "");
    const int stem = (int)(strrchr(t1->output_path, '.') - t1->output_path);
    AUTO_FREE char *path =
        memory_printf("%.*s.%s.%s.npy", stem, t1->output_path, argument->name, field);
    AUTO_FREE char *bytes = NULL;
    size_t size;
    int r = npy_wrap(raw, argument->type, &bytes, &size, t1->fault);

    if (r < 0)
        fault_add_context(t1->fault, "%s", raw);
    else
        r = write_atomically(path, bytes, size, t1->fault);
    json_object_set_new(buffer, field, json_string(basename(path)));
    return r < 0 ? -1 : 0;
}

/* 0 if there is none. */
static int read_fill_value(struct t1 *t1, const struct t1_argument *argument, double *value)
{
    json_t *given = json_object_get(argument->input, "FillValue") ?: json_null();
    json_auto_t *constant = t1_evaluate(t1, given, t1->fixed);

    if (!constant)
        return -1;
    if (!json_is_number(constant) && !json_is_boolean(constant) && !json_is_null(constant))
        return fault_set(t1->fault, FAULT_BAD_FILE, "expected a number");
    *value = json_is_true(constant) ? 1 : json_number_value(constant);
    return 0;
}

static int convert_fill(struct t1 *t1, const struct t1_argument *argument, json_t *buffer)
{
    const char *kind = document_text(argument->input, "FillType") ?: "Constant";
    double value;

    if (strcmp(kind, "BinaryRaw") == 0)
        return convert_raw(t1, argument, argument->input, "file", buffer);
    if (strcmp(kind, "Constant") != 0 && strcmp(kind, "Random") != 0) {
        t1_note(t1, "%s gets random values, not its %.40s; give it a \"file\" if its values matter",
                argument->name, kind);
        return 0;
    }
    if (read_fill_value(t1, argument, &value) < 0)
        return fault_wrap(t1->fault, "FillValue");
    if (strcmp(kind, "Constant") == 0)
        json_object_set_new(buffer, "fill", json_real(value));
    else if (value > 0)
        json_object_set_new(buffer, "range", json_pack("[i f]", 0, value));
    return 0;
}

static int convert_expected(struct t1 *t1, const struct t1_argument *argument, json_t *buffer)
{
    json_t *reference;
    size_t i;

    json_array_foreach(json_object_get(t1->kernel, "ReferenceArguments"), i, reference) {
        if (!document_has_text(reference, "TargetName",
                               document_text(argument->input, "Name") ?: "?"))
            continue;
        if (document_has_text(reference, "FillType", "BinaryRaw"))
            return convert_raw(t1, argument, reference, "expected", buffer);
        t1_note(t1, "%s is compared with the default variant's, as its reference is no raw file",
                argument->name);
    }
    return 0;
}

/* Whether a statement that has __constant__ goes on to the name. */
static bool declares_constant(const char *source, const char *name)
{
    bool is_constant = false;

    for (const char *at = source; *at; at = includes_skip_token(at)) {
        const size_t length = text_word_length(at);

        if (is_constant && length == strlen(name) && strncmp(at, name, length) == 0)
            return true;
        if (*at == ';' || strncmp(at, "__constant__", strlen("__constant__")) == 0)
            is_constant = *at != ';';
    }
    return false;
}

static const char *find_symbol(const struct t1 *t1, const json_t *input)
{
    const char *name = document_text(input, "Name");

    if (document_has_text(input, "MemoryType", "Symbol") ||
        (name && document_has_text(input, "MemType", "Constant") &&
         declares_constant(t1->source, name)))
        return name;
    return NULL;
}

/* Files that were only ever replayed from recordings give such inputs the size 1. */
static void widen_placeholder(struct t1 *t1, const struct t1_argument *argument, json_t *buffer)
{
    const json_t *problem = json_object_get(t1->scope.constants, "ProblemSize");
    double count = 1;

    for (size_t i = 0; i < json_array_size(problem); i++)
        count *= json_number_value(json_array_get(problem, i));
    if (!document_has_text(buffer, "size", "1") ||
        !document_has_text(argument->input, "FillType", "Random") ||
        json_object_get(buffer, "symbol") || count <= 1)
        return;
    json_object_set_new(buffer, "size", json_sprintf("%.0f", count));
    t1_note(t1,
            "%s has the size 1, which looks like a placeholder, so it gets the problem's size; "
            "give it its real \"size\", \"type\" and values",
            argument->name);
}

static int convert_buffer(struct t1 *t1, const struct t1_argument *argument, json_t *run)
{
    const char *symbol = find_symbol(t1, argument->input);
    const bool is_input = symbol || (document_has_text(argument->input, "AccessType", "ReadOnly") &&
                                     !document_integer(argument->input, "Output"));
    const struct python_scope sizes = { t1->fixed, t1->scope.parameters };
    json_t *size = read_size(t1, argument, 1, &sizes), *buffer;

    if (!size)
        return -1;
    buffer = json_pack("{ss ss so ss*}", "direction", is_input ? "in" : "inout", "type",
                       precision_name(argument->type), "size", size, "symbol", symbol);
    json_object_set_new(rows_map_at(run, "buffers"), argument->name, buffer);
    if (is_input)
        widen_placeholder(t1, argument, buffer);
    return convert_fill(t1, argument, buffer) ?: convert_expected(t1, argument, buffer);
}

/* CUDA has one dynamic block of shared memory, and no argument for it. */
static void add_shared(json_t *launch, const json_t *bytes)
{
    const char *before = document_text(launch, "shared"), *more = json_string_value(bytes);

    if (strcmp(more, "0") != 0)
        json_object_set_new(launch, "shared",
                            before ? json_sprintf("(%s) + (%s)", before, more) : json_string(more));
}

static int convert_local(struct t1 *t1, const struct t1_argument *argument, json_t *launch)
{
    json_auto_t *bytes = read_size(t1, argument, (long)precision_bytes(argument->type), &t1->scope);

    if (!bytes)
        return -1;
    if (t1->is_cuda)
        add_shared(launch, bytes);
    else
        json_array_append_new(json_object_get(launch, "arguments"),
                              json_pack("{sO}", "local", bytes));
    return 0;
}

static int convert_argument(struct t1 *t1, struct t1_argument *argument, json_t *run,
                            json_t *launch)
{
    static const char *const kinds[] = { "Scalar", "Vector", "Local", "Symbol" };
    const char *kind = document_text(argument->input, "MemoryType") ?: "";

    if (values_find(kinds, COUNT_OF(kinds), kind) < 0)
        return fault_set(t1->fault, FAULT_BAD_FILE,
                         "\"MemoryType\" must be Scalar, Vector, Local or Symbol");
    if (read_type(t1, argument) < 0)
        return -1;
    if (strcmp(kind, "Local") == 0)
        return convert_local(t1, argument, launch);
    if (strcmp(kind, "Symbol") != 0)
        json_array_append_new(json_object_get(launch, "arguments"), json_string(argument->name));
    return (strcmp(kind, "Scalar") == 0 ? convert_scalar : convert_buffer)(t1, argument, run);
}

/* A reference for no argument would leave its output checked only against the default variant's. */
static int check_targets(struct t1 *t1, const json_t *inputs)
{
    json_t *reference;
    size_t i;

    json_array_foreach(json_object_get(t1->kernel, "ReferenceArguments"), i, reference) {
        const char *target = document_text(reference, "TargetName");
        bool is_found = false;

        for (size_t at = 0; target && at < json_array_size(inputs); at++)
            is_found |= document_has_text(json_array_get(inputs, at), "Name", target);
        if (!is_found)
            return fault_set(t1->fault, FAULT_BAD_FILE,
                             "reference %zu: its \"TargetName\" '%.64s' is no argument's name",
                             i + 1, target ?: "");
    }
    return 0;
}

int t1_convert_arguments(struct t1 *t1, json_t *run, json_t *launch)
{
    const json_t *inputs = json_object_get(t1->kernel, "Arguments");
    const json_t *shared = json_object_get(t1->kernel, "SharedMemory");
    json_auto_t *bytes = NULL;

    if (json_array_size(inputs) == 0)
        return fault_set(t1->fault, FAULT_BAD_FILE,
                         "it lists no \"Arguments\", so the kernel cannot be run");
    if (check_targets(t1, inputs) < 0)
        return -1;
    json_object_set_new(launch, "arguments", json_array());
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        struct t1_argument argument = { .input = json_array_get(inputs, i) };

        argument.name = choose_name(t1, argument.input, i, run);
        if (convert_argument(t1, &argument, run, launch) < 0)
            return fault_wrap(t1->fault, "argument %zu", i + 1);
    }
    if (!shared || json_is_null(shared))
        return 0;
    bytes = t1_expression(t1, shared, &t1->scope, PYTHON_AS_SIZE);
    if (!bytes)
        return fault_wrap(t1->fault, "SharedMemory");
    add_shared(launch, bytes);
    return 0;
}
