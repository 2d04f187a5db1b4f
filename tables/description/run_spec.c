#include "tables/description/run_spec.h"

#include <string.h>

#include "tables/base/document.h"

const char *const backend_names[BACKEND_COUNT] = { "opencl", "cuda" };

static const struct field library_fields[] = {
    { "routine", .types = FIELD_TEXT, .required = true },
    { "other_rows", .types = FIELD_MAP },
    { "several_kernels", .types = FIELD_FLAG },
    { 0 },
};

const struct field run_spec_fields[] = {
    { "buffers", .types = FIELD_MAP, .required = true, .unless = { "library" },
      .named = run_spec_buffer_fields },
    { "scalars", .types = FIELD_MAP, .named = run_spec_scalar_fields },
    { "launch", .types = FIELD_MAP | FIELD_LIST, .required = true, .unless = { "library" },
      .members = run_spec_stage_fields },
    { "setup", .types = FIELD_MAP | FIELD_LIST, .members = run_spec_stage_fields },
    { "defines", .types = FIELD_MAP },
    { "backends", .types = FIELD_LIST },
    { "options", .types = FIELD_MAP },
    { "library", .types = FIELD_MAP, .members = library_fields },
    { "reference", .types = FIELD_MAP, .members = run_spec_reference_fields },
    { "tolerance", .types = FIELD_NUMBER },
    { "tests", .types = FIELD_LIST },
    { "multiple_of", .types = FIELD_MAP },
    { "cpu_shape", .types = FIELD_MAP },
    { "bytes", .types = FIELD_TEXT | FIELD_INTEGER },
    { "flops", .types = FIELD_TEXT | FIELD_INTEGER },
    { "search", .types = FIELD_LIST },
    { "cuda_only", .types = FIELD_LIST },
    { 0 },
};

/* Without "buffers", the library's routine is simply called at the shape. */
static const struct field call_fields[] = {
    { "library", .types = FIELD_MAP, .required = true },
    { "multiple_of", .types = FIELD_MAP },
    { "cpu_shape", .types = FIELD_MAP },
    { "bytes", .types = FIELD_TEXT | FIELD_INTEGER },
    { "flops", .types = FIELD_TEXT | FIELD_INTEGER },
    { 0 },
};

struct reader {
    struct run_spec *spec;
    struct description *description;
    json_t *run;
    struct fault *fault;
};

/* For sizes, where a label has no meaning. */
static int read_formulas(struct reader *reader, struct formulas *formulas, json_t *map)
{
    if (run_spec_parse_formulas(formulas, reader->description, map, reader->fault) < 0)
        return -1;
    for (size_t i = 0; i < formulas->count; i++)
        if (formulas->items[i].axis)
            return fault_set(reader->fault, FAULT_BAD_FILE, "%s: %s is not an integer",
                             formulas->items[i].name, formulas->items[i].axis->name);
    return 0;
}

static bool depends_on_shape(const struct description *description, const struct formulas *defines)
{
    for (size_t i = 0; i < defines->count; i++)
        if (description_depends(description, defines->items[i].expr, description->param_count,
                                description->shape.count))
            return true;
    return false;
}

/* Without "defines", each parameter is passed as its macro. */
static int read_defines(struct reader *reader)
{
    struct description *description = reader->description;
    struct run_spec *spec = reader->spec;
    json_auto_t *macros = json_object();

    for (size_t i = 0; i < description->param_count; i++)
        json_object_set_new(macros, description->space.axes[i].macro,
                            json_string(description->space.axes[i].name));
    if (run_spec_parse_formulas(&spec->defines, description,
                                json_object_get(reader->run, "defines") ?: macros,
                                reader->fault) < 0)
        return fault_wrap(reader->fault, "defines");
    spec->compiled_for_shape = depends_on_shape(description, &spec->defines);
    for (size_t i = 0; i < spec->launch.count; i++)
        spec->compiled_for_shape |= depends_on_shape(description, &spec->launch.stages[i].defines);
    return 0;
}

static int read_backends(struct reader *reader)
{
    static const struct field option_fields[] = {
        { "opencl", .types = FIELD_TEXT },
        { "cuda", .types = FIELD_TEXT },
        { 0 },
    };
    struct run_spec *spec = reader->spec;
    json_t *list = json_object_get(reader->run, "backends"), *name;
    json_t *options = json_object_get(reader->run, "options");
    size_t i;

    json_array_foreach(list, i, name) {
        const int kind = values_find(backend_names, BACKEND_COUNT, json_string_value(name) ?: "");

        if (kind < 0 || i >= BACKEND_COUNT)
            return fault_set(reader->fault, FAULT_BAD_FILE,
                             "\"backends\" lists \"opencl\", \"cuda\" or both");
        spec->backends[spec->backend_count++] = (enum backend_kind)kind;
    }
    if (spec->backend_count == 0)
        spec->backends[spec->backend_count++] =
            spec->source && spec->source->is_cuda ? BACKEND_CUDA : BACKEND_OPENCL;
    if (options && document_check_fields(options, option_fields, reader->fault) < 0)
        return fault_wrap(reader->fault, "options");
    for (i = 0; i < BACKEND_COUNT; i++)
        spec->options[i] = document_text(options, backend_names[i]) ?: "";
    return 0;
}

static int read_library(struct reader *reader)
{
    json_t *library = json_object_get(reader->run, "library"), *row;
    struct values values;
    const char *kernel;

    if (library && document_check_fields(library, library_fields, reader->fault) < 0)
        return fault_wrap(reader->fault, "library");
    reader->spec->routine = document_text(library, "routine");
    reader->spec->other_rows = json_object_get(library, "other_rows");
    reader->spec->several_kernels = document_flag(library, "several_kernels");
    json_object_foreach(reader->spec->other_rows, kernel, row)
        if (values_from_json(&values, row, reader->fault) < 0)
            return fault_wrap(reader->fault, "library: %s", kernel);
    return 0;
}

/* A map of sizes may name the shape's axes and, in a test, the "let" values. */
static int check_axes(struct reader *reader, json_t *sizes, bool is_test)
{
    const struct description *description = reader->description;
    const char *const *lets =
        description->variables + description->variable_count - description->let_count;
    const char *name;
    json_t *value;

    if (sizes && !json_is_object(sizes))
        return fault_set(reader->fault, FAULT_BAD_FILE, "expected a map in braces");
    json_object_foreach(sizes, name, value)
        if (values_find(description->shape.names, description->shape.count, name) < 0 &&
            (!is_test || values_find(lets, description->let_count, name) < 0))
            return fault_set(reader->fault, FAULT_BAD_FILE, "'%s' is not an axis of \"shape\"",
                             name);
    return 0;
}

static int read_tests(struct reader *reader)
{
    struct run_spec *spec = reader->spec;
    json_t *tests = json_object_get(reader->run, "tests"), *test;
    size_t i;

    /* The default is a test that changes nothing, so every output is checked at the timed shape. */
    spec->test_count = tests ? json_array_size(tests) : 1;
    if (spec->test_count == 0)
        return fault_set(reader->fault, FAULT_BAD_FILE, "\"tests\" must list at least one shape");
    spec->tests = arena_new(&reader->description->arena, spec->test_count, sizeof(*spec->tests));
    json_array_foreach(tests, i, test)
        if (check_axes(reader, test, true) < 0 || read_formulas(reader, &spec->tests[i], test) < 0)
            return fault_wrap(reader->fault, "test %zu", i + 1);
    return 0;
}

static int read_shapes(struct reader *reader)
{
    struct run_spec *spec = reader->spec;
    json_t *multiples = json_object_get(reader->run, "multiple_of");
    json_t *cpu_shape = json_object_get(reader->run, "cpu_shape");

    if (check_axes(reader, multiples, false) < 0 ||
        read_formulas(reader, &spec->multiples, multiples) < 0)
        return fault_wrap(reader->fault, "multiple_of");
    if (check_axes(reader, cpu_shape, false) < 0 ||
        values_from_json(&spec->cpu_shape, cpu_shape, reader->fault) < 0)
        return fault_wrap(reader->fault, "cpu_shape");
    return 0;
}

static int read_measures(struct reader *reader)
{
    json_t *bytes = json_object_get(reader->run, "bytes");
    json_t *flops = json_object_get(reader->run, "flops");
    struct run_spec *spec = reader->spec;

    spec->tolerance = document_number(reader->run, "tolerance");
    if (json_object_get(reader->run, "tolerance") && (spec->tolerance <= 0 || spec->tolerance >= 1))
        return fault_set(reader->fault, FAULT_BAD_FILE,
                         "\"tolerance\" is a relative error, above 0 and below 1");
    if (bytes && flops)
        return fault_set(reader->fault, FAULT_BAD_FILE,
                         "give the work of one run as either \"bytes\" or \"flops\"");
    if (!bytes && !flops)
        return 0;
    spec->work_is_flops = flops != NULL;
    if (description_parse_expr(reader->description, flops ? flops : bytes, &spec->work,
                               reader->fault) < 0)
        return fault_wrap(reader->fault, "%s", flops ? "flops" : "bytes");
    spec->work_varies =
        description_depends(reader->description, spec->work, 0, reader->description->param_count);
    if (spec->work_varies && spec->routine)
        return fault_set(reader->fault, FAULT_BAD_FILE,
                         "the work of a library's call must not depend on the parameters");
    return 0;
}

static int read_search(struct reader *reader)
{
    struct description *description = reader->description;
    struct run_spec *spec = reader->spec;
    json_t *rules = json_object_get(reader->run, "search"), *value;
    size_t i;

    spec->search_rule_count = json_array_size(rules);
    spec->search_rules =
        arena_new(&description->arena, spec->search_rule_count, sizeof(*spec->search_rules));
    json_array_foreach(rules, i, value)
        if (description_parse_expr(description, value, &spec->search_rules[i], reader->fault) < 0)
            return fault_wrap(reader->fault, "search, rule %zu", i + 1);
    json_array_foreach(json_object_get(reader->run, "cuda_only"), i, value) {
        const int at = values_find(description->variables, description->param_count,
                                   json_string_value(value) ?: "");

        if (at < 0)
            return fault_set(reader->fault, FAULT_BAD_FILE, "\"cuda_only\" must list parameters");
        spec->cuda_only[at] = true;
    }
    return 0;
}

static int read_call(struct reader *reader)
{
    if (document_check_fields(reader->run, call_fields, reader->fault) < 0)
        return fault_wrap(reader->fault, "without \"buffers\"");
    reader->spec->is_plain_call = true;
    return read_library(reader) ?: read_shapes(reader) ?: read_measures(reader);
}

static int read_problem(struct reader *reader)
{
    struct description *description = reader->description;
    struct run_spec *spec = reader->spec;
    struct fault *fault = reader->fault;
    json_t *run = reader->run;

    if (document_check_fields(run, run_spec_fields, fault) < 0 ||
        run_spec_parse_operands(spec, description, run, fault) < 0 ||
        run_spec_parse_launch(&spec->launch, spec, description, spec->source,
                              json_object_get(run, "launch"), fault) < 0 ||
        read_library(reader) < 0 || read_defines(reader) < 0 || read_backends(reader) < 0 ||
        read_tests(reader) < 0 || read_shapes(reader) < 0 || read_measures(reader) < 0 ||
        read_search(reader) < 0)
        return -1;
    if (run_spec_parse_launch(&spec->setup, spec, description, spec->source,
                              json_object_get(run, "setup"), fault) < 0)
        return fault_wrap(fault, "setup");
    return run_spec_parse_reference(spec, description, run, fault);
}

int run_spec_parse(const struct run_spec **out, struct description *description,
                   const struct kernel_source *source, json_t *run, struct fault *fault)
{
    struct run_spec *spec = arena_new(&description->arena, 1, sizeof(*spec));
    struct reader reader = { spec, description, run, fault };
    const bool is_call = json_object_get(run, "library") && !json_object_get(run, "buffers");

    spec->source = source;
    if ((is_call ? read_call(&reader) : read_problem(&reader)) < 0)
        return -1;
    *out = spec;
    return 0;
}

bool run_spec_is_tunable(const struct run_spec *spec)
{
    return spec && !spec->is_plain_call;
}

void run_spec_shape(const struct description *description, bool on_cpu, const struct values *given,
                    struct values *shape)
{
    *shape = description->shape;
    for (size_t i = 0; i < shape->count; i++) {
        if (on_cpu && description->run)
            shape->numbers[i] =
                values_get(&description->run->cpu_shape, shape->names[i], shape->numbers[i]);
        shape->numbers[i] = values_get(given, shape->names[i], shape->numbers[i]);
    }
}

bool run_spec_keeps_search_rules(const struct run_spec *spec, const int64_t *variables)
{
    int64_t holds;

    for (size_t i = 0; i < spec->search_rule_count; i++)
        if (!expr_evaluate(spec->search_rules[i], variables, &holds) || !holds)
            return false;
    return true;
}

int run_spec_add_other_rows(const struct run_spec *spec, const struct routine *routine,
                            struct row_set *rows, struct fault *fault)
{
    for (const char *const *kernel = routine->kernels; *kernel && rows->count < ROUTINE_MAX_KERNELS;
         kernel++) {
        json_t *params = json_object_get(spec->other_rows, strchr(*kernel, '/') + 1);
        struct kernel_row *row = &rows->rows[rows->count];

        if (!params || row_set_find(rows, *kernel))
            continue;
        if (values_from_json(&row->params, params, fault) < 0)
            return -1;
        row->kernel = *kernel;
        rows->count++;
    }
    return 0;
}
