#include "tables/formats/t1/t1.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "tables/base/document.h"
#include "tables/description/load.h"
#include "tables/description/valid_variants.h"
#include "tables/formats/rows.h"

void t1_note(struct t1 *t1, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    json_array_append_new(t1->notes, json_vsprintf(format, args));
    va_end(args);
}

const char *t1_locate(struct t1 *t1, const char *name)
{
    const int folder = name[0] == '/' ? 0 : (int)(strrchr(t1->path, '/') + 1 - t1->path);
    AUTO_FREE char *path = memory_printf("%.*s%s", folder, t1->path, name);

    return arena_string(&t1->arena, path);
}

json_t *t1_expression(struct t1 *t1, const json_t *value, const struct python_scope *scope,
                      enum python_use use)
{
    const char *text = json_string_value(value), *translated = NULL;
    const struct python *node;

    if (json_is_integer(value))
        return json_sprintf("%lld", json_integer_value(value));
    if (!text) {
        fault_describe(t1->fault, FAULT_BAD_FILE,
                       "expected an integer, or an expression in quotes");
        return NULL;
    }
    node = python_parse(text, &t1->arena, t1->fault);
    if (node)
        translated = python_translate(node, scope, use, &t1->arena, t1->fault);
    if (!translated)
        fault_add_context(t1->fault, "in '%.200s'", text);
    return json_string(translated);
}

json_t *t1_evaluate(struct t1 *t1, json_t *value, json_t *constants)
{
    const struct python *node;

    if (!json_is_string(value))
        return json_incref(value);
    node = python_parse(json_string_value(value), &t1->arena, t1->fault);
    return node ? python_evaluate(node, constants, t1->fault) : NULL;
}

static int convert_parameter(struct t1 *t1, const json_t *parameter)
{
    const char *name = document_text(parameter, "Name"), *own_name;
    json_auto_t *values = NULL;

    if (!name || !json_object_get(parameter, "Values"))
        return fault_set(t1->fault, FAULT_BAD_FILE, "it needs a \"Name\" and \"Values\"");
    values = t1_evaluate(t1, json_object_get(parameter, "Values"), t1->scope.constants);
    if (!values)
        return fault_wrap(t1->fault, "the values of %s", name);
    if (json_array_size(values) == 0)
        return fault_set(t1->fault, FAULT_BAD_FILE, "%s needs a list of values", name);
    own_name = python_parameter_name(name);
    json_object_set(t1->scope.parameters, name, values);
    if (json_array_size(values) == 1)
        json_object_set(t1->fixed, name, json_array_get(values, 0));
    return json_array_append_new(rows_list_at(t1->description, "space"),
                                 json_pack("{ss ss* sO}", "name", own_name, "macro",
                                           own_name == name ? NULL : name, "values", values));
}

static int convert_space(struct t1 *t1, const json_t *space)
{
    json_t *each;
    size_t i;

    if (json_array_size(json_object_get(space, "TuningParameters")) == 0)
        return fault_set(t1->fault, FAULT_BAD_FILE, "\"TuningParameters\" is missing or empty");
    json_array_foreach(json_object_get(space, "TuningParameters"), i, each)
        if (convert_parameter(t1, each) < 0)
            return fault_wrap(t1->fault, "parameter %zu", i + 1);
    json_array_foreach(json_object_get(space, "Conditions"), i, each)
        if (json_array_append_new(rows_list_at(t1->description, "constraints"),
                                  t1_expression(t1, json_object_get(each, "Expression") ?: each,
                                                &t1->scope, PYTHON_AS_CONDITION)) < 0)
            return fault_wrap(t1->fault, "condition %zu", i + 1);
    return 0;
}

/* Kernel Tuner looks in the folder above too. A file for CUDA may name HIP's copy of the source. */
static const char *find_source(struct t1 *t1, const char *name)
{
    AUTO_FREE char *above = memory_printf("../%s", name);
    const char *path = t1_locate(t1, name), *suffix;
    char *original;

    if (access(path, F_OK) < 0 && access(t1_locate(t1, above), F_OK) == 0)
        path = t1_locate(t1, above);
    suffix = strrchr(path, '.');
    if (!t1->is_cuda || !suffix || strcmp(suffix, ".hip") != 0)
        return path;
    original = arena_copy(&t1->arena, path, strlen(path) + 1, 1);
    original[suffix - path] = '\0';
    if (access(original, F_OK) < 0)
        return path;
    t1_note(t1, "the language is CUDA, so the source is %s and not its copy for HIP", original);
    return original;
}

static int convert_source(struct t1 *t1)
{
    const char *language = document_text(t1->kernel, "Language") ?: "";
    const char *name = document_text(t1->kernel, "KernelFile"), *path;

    t1->is_cuda = strcasecmp(language, "CUDA") == 0;
    if (!t1->is_cuda && strcasecmp(language, "OpenCL") != 0)
        return fault_set(t1->fault, FAULT_BAD_FILE, "\"Language\" must be CUDA or OpenCL");
    if (!name || !document_text(t1->kernel, "KernelName"))
        return fault_set(t1->fault, FAULT_BAD_FILE,
                         "it needs a \"KernelFile\" and a \"KernelName\"");
    path = find_source(t1, name);
    if (document_read_text(path, &t1->source, t1->fault) < 0)
        return fault_wrap(t1->fault, "%s", path);
    json_object_set_new(t1->description, "source", json_string(path));
    return json_object_set_new(t1->description, "language",
                               json_string(t1->is_cuda ? "cuda" : "opencl"));
}

/* Folders become "include", so that they hold wherever the kernel is built. */
static int convert_options(struct t1 *t1, json_t *run)
{
    AUTO_FREE char *joined = NULL;
    size_t size, i;
    FILE *out = memory_check(open_memstream(&joined, &size));
    bool is_folder = false;
    json_t *option;
    int r = 0;

    json_array_foreach(json_object_get(t1->kernel, "CompilerOptions"), i, option) {
        const char *text = json_string_value(option) ?: "";

        if (!json_is_string(option))
            r = fault_set(t1->fault, FAULT_BAD_FILE,
                          "\"CompilerOptions\" must list options in quotes");
        if (strncmp(text, "-I", 2) == 0) {
            text += 2 + strspn(text + 2, " ");
            is_folder = true;
        }
        if (is_folder && *text)
            json_array_append_new(rows_list_at(t1->description, "include"),
                                  json_string(t1_locate(t1, text)));
        else if (*text)
            fprintf(out, "%s%s", ftell(out) ? " " : "", text);
        is_folder &= !*text;
    }
    fclose(out);
    if (size > 0)
        json_object_set_new(run, "options",
                            json_pack("{ss}", t1->is_cuda ? "cuda" : "opencl", joined));
    return r;
}

/* Unless a parameter has that name. */
static void define_sizes(json_t *defines, const json_t *launch, const char *extent)
{
    for (size_t i = 0; i < json_array_size(json_object_get(launch, extent)); i++) {
        AUTO_FREE char *name = memory_printf("%s_size_%c", extent, "xyz"[i]);

        if (!json_object_get(defines, name))
            json_object_set(defines, name, json_array_get(json_object_get(launch, extent), i));
    }
}

/* Kernel Tuner, whose files have a ProblemSize, defines its own name and the launch's sizes. */
static json_t *list_defines(const struct t1 *t1, const json_t *launch)
{
    json_t *defines = json_object(), *values;
    const char *name;

    json_object_foreach(t1->scope.parameters, name, values)
        json_object_set_new(defines, name, json_string(python_parameter_name(name)));
    if (!json_object_get(t1->kernel, "ProblemSize"))
        return defines;
    define_sizes(defines, launch, "block");
    define_sizes(defines, launch, "grid");
    json_object_set_new(defines, "kernel_tuner", json_integer(1));
    return defines;
}

static uint64_t place_of_default(const struct axis *axis, const json_t *parameter)
{
    struct fault ignored;
    int64_t number;

    if (!json_object_get(parameter, "Default") ||
        axis_number(axis, json_object_get(parameter, "Default"), &number, &ignored) < 0)
        return 0;
    for (uint64_t place = 0; place < axis->count; place++)
        if (axis_value(axis, place) == number)
            return place;
    return 0;
}

/* T1 names no plain kernel. So the defaults serve as the reference, or else a valid variant near
 * them. */
static int choose_reference(struct t1 *t1, const json_t *space, json_t *run)
{
    const json_t *parameters = json_object_get(space, "TuningParameters");
    json_auto_t *params = json_object();
    uint64_t places[VALUES_MAX] = { 0 };
    struct description *rules;
    bool is_found;

    if (description_restore(&rules, t1->output_path, t1->description, "", t1->fault) < 0)
        return -1;
    for (size_t i = 0; i < rules->param_count; i++)
        places[i] = place_of_default(&rules->space.axes[i], json_array_get(parameters, i));
    is_found = valid_variants_find(rules, places);
    for (size_t i = 0; is_found && i < rules->param_count; i++) {
        const struct axis *axis = &rules->space.axes[i];

        json_object_set_new(params, axis->name,
                            axis_value_to_json(axis, axis_value(axis, places[i])));
    }
    description_free(rules);
    if (!is_found)
        return fault_set(t1->fault, FAULT_BAD_FILE,
                         "no variant was found that keeps the conditions");
    return json_object_set_new(run, "reference", json_pack("{sO}", "params", params));
}

static void name_kernel(struct t1 *t1)
{
    AUTO_FREE char *name = memory_printf("t1/%.100s", basename(t1->path));

    *strchrnul(name, '.') = '\0';
    for (char *at = strchr(name, '/') + 1; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '-')
            *at = '_';
    json_object_update_new(t1->description,
                           json_pack("{si ss}", "format", DESCRIPTION_FORMAT, "kernel", name));
}

/* Tools add fields of their own, and write null for none. So only `fields` are looked at. */
static int check_types(struct t1 *t1, const json_t *object, const struct field *fields)
{
    json_auto_t *known = json_object();

    for (const struct field *field = fields; field->name; field++)
        if (!json_is_null(json_object_get(object, field->name)))
            json_object_set(known, field->name, json_object_get(object, field->name));
    return document_check_fields(known, fields, t1->fault);
}

/* A field of another type would read as empty. */
static int check_input(struct t1 *t1, const json_t *space)
{
    static const struct field space_fields[] = { { "Conditions", .types = FIELD_LIST }, { 0 } };
    static const struct field kernel_fields[] = {
        { "CompilerOptions", .types = FIELD_LIST },
        { "LocalSize", .types = FIELD_MAP },
        { "GlobalSize", .types = FIELD_MAP },
        { "GlobalSizeType", .types = FIELD_TEXT },
        { "GridDivX", .types = FIELD_LIST },
        { "GridDivY", .types = FIELD_LIST },
        { "GridDivZ", .types = FIELD_LIST },
        { "ReferenceArguments", .types = FIELD_LIST },
        { 0 },
    };

    if (!json_is_object(space) || !json_is_object(t1->kernel))
        return fault_set(t1->fault, FAULT_BAD_FILE,
                         "a T1 file needs \"ConfigurationSpace\" and \"KernelSpecification\"");
    return check_types(t1, space, space_fields) ?: check_types(t1, t1->kernel, kernel_fields);
}

static int convert(struct t1 *t1)
{
    const json_t *space = json_object_get(t1->input, "ConfigurationSpace");
    json_auto_t *run = json_object();
    json_auto_t *launch = json_pack("{ss*}", "entry", document_text(t1->kernel, "KernelName"));
    struct description *loaded;

    if (check_input(t1, space) < 0)
        return -1;
    name_kernel(t1);
    if (convert_source(t1) < 0 || convert_space(t1, space) < 0 ||
        t1_convert_arguments(t1, run, launch) < 0 || t1_convert_geometry(t1, launch) < 0 ||
        choose_reference(t1, space, run) < 0 || convert_options(t1, run) < 0)
        return -1;
    json_object_set_new(run, "defines", list_defines(t1, launch));
    json_object_set(run, "launch", launch);
    json_object_set(t1->description, "run", run);
    if (description_restore(&loaded, t1->output_path, t1->description, t1->source, t1->fault) < 0)
        return -1;
    description_free(loaded);
    return 0;
}

int t1_convert(struct t1 *t1, struct fault *fault)
{
    json_auto_t *constants = json_object(), *parameters = json_object(), *fixed = NULL;
    json_t *problem;
    int r;

    t1->kernel = json_object_get(t1->input, "KernelSpecification");
    problem = json_object_get(t1->kernel, "ProblemSize");
    if (problem)
        json_object_set_new(constants, "ProblemSize",
                            json_is_array(problem) ? json_incref(problem)
                                                   : json_pack("[O]", problem));
    t1->scope = (struct python_scope){ constants, parameters };
    fixed = json_copy(constants);
    t1->fixed = fixed;
    t1->fault = fault;
    r = convert(t1);
    free(t1->source);
    arena_free(&t1->arena);
    return r;
}

bool t1_is_file(const char *path)
{
    struct fault ignored;
    AUTO_FREE char *text = NULL;

    if (document_read_text(path, &text, &ignored) < 0)
        return false;
    return strstr(text, "\"ConfigurationSpace\"") || strstr(text, "\"KernelSpecification\"");
}
