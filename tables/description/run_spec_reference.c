/* What a run spec's outputs are compared with. */
#include <string.h>

#include "tables/base/document.h"
#include "tables/description/constraints.h"
#include "tables/description/run_spec.h"
#include "tables/description/source.h"
#include "tables/description/space_labels.h"

static bool has_kernel(const struct run_spec_launch *launch, const struct run_spec_stage *stage)
{
    for (const struct run_spec_stage *each = launch->stages; each < launch->stages + launch->count;
         each++)
        if (strcmp(each->entry, stage->entry) == 0 &&
            strcmp(each->source->path, stage->source->path) == 0)
            return true;
    return false;
}

static bool has_all_kernels(const struct run_spec_launch *launch,
                            const struct run_spec_launch *other)
{
    for (size_t i = 0; i < other->count; i++)
        if (!has_kernel(launch, &other->stages[i]))
            return false;
    return true;
}

static int read_trusted(struct run_spec *spec, const struct description *description,
                        const json_t *reference, struct fault *fault)
{
    json_t *params = json_object_get(reference, "params"), *name;
    size_t i;

    if (space_labels_read(&description->space, params, &spec->trusted, fault) < 0 ||
        (params &&
         constraints_check(description, &spec->trusted, &(struct conditions){ 0 }, fault) < 0))
        return fault_wrap(fault, "params");
    json_array_foreach(json_object_get(reference, "keeps"), i, name) {
        const int at = values_find(description->variables, description->param_count,
                                   json_string_value(name) ?: "");

        if (at < 0)
            return fault_set(fault, FAULT_BAD_FILE, "\"keeps\" must list parameters");
        spec->keeps[at] = true;
    }
    return 0;
}

const struct field run_spec_reference_fields[] = {
    { "function", .types = FIELD_TEXT },
    { "launch", .types = FIELD_MAP | FIELD_LIST, .members = run_spec_stage_fields },
    { "source", .types = FIELD_TEXT },
    { "params", .types = FIELD_MAP },
    { "keeps", .types = FIELD_LIST },
    { 0 },
};

static int read_reference(struct run_spec *spec, struct description *description, json_t *reference,
                          struct fault *fault)
{
    json_t *launch = json_object_get(reference, "launch");
    const char *other_source = document_text(reference, "source");
    const struct kernel_source *source = spec->source;

    if (document_check_fields(reference, run_spec_reference_fields, fault) < 0)
        return -1;
    spec->reference_function = document_text(reference, "function");
    if (!spec->reference_function == !(launch || json_object_get(reference, "params")))
        return fault_set(fault, FAULT_BAD_FILE,
                         "give the \"launch\" of a plain kernel, or trusted \"params\"");
    if (spec->reference_function && json_object_get(reference, "keeps"))
        return fault_set(fault, FAULT_BAD_FILE, "a function \"keeps\" nothing");
    if (other_source && !launch)
        return fault_set(fault, FAULT_BAD_FILE, "a \"source\" needs a \"launch\"");
    if (!launch && !spec->reference_function)
        spec->reference_launch = spec->launch;
    if (read_trusted(spec, description, reference, fault) < 0 ||
        (other_source && source_load(&source, description, other_source, NULL, fault) < 0) ||
        run_spec_parse_launch(&spec->reference_launch, spec, description, source, launch, fault) <
            0)
        return -1;
    spec->reference_is_variant =
        !spec->reference_function && has_all_kernels(&spec->launch, &spec->reference_launch);
    return 0;
}

static const char *find_random_input(const struct run_spec *spec)
{
    for (size_t i = 0; i < spec->buffer_count; i++) {
        const struct run_spec_buffer *buffer = &spec->buffers[i];

        if (run_spec_buffer_is_input(buffer) && !buffer->file && !buffer->has_fill &&
            !run_spec_launch_takes(&spec->setup, i))
            return buffer->name;
    }
    return NULL;
}

static int check_output(const struct run_spec *spec, const struct run_spec_buffer *output,
                        bool has_reference, struct fault *fault)
{
    if (!output->expected && !has_reference)
        return fault_set(fault, FAULT_BAD_FILE,
                         "\"reference\" is missing, and the buffer %s has no \"expected\"",
                         output->name);
    if (output->expected && spec->reference_function)
        return fault_set(fault, FAULT_BAD_FILE, "give a reference function or \"expected\" files");
    if (output->expected && find_random_input(spec))
        return fault_set(fault, FAULT_BAD_FILE,
                         "the buffer %s has an \"expected\", but the input %s is random; give it a "
                         "\"file\" or a \"fill\"",
                         output->name, find_random_input(spec));
    return 0;
}

int run_spec_parse_reference(struct run_spec *spec, struct description *description, json_t *run,
                             struct fault *fault)
{
    json_t *reference = json_object_get(run, "reference");

    if (reference && read_reference(spec, description, reference, fault) < 0)
        return fault_wrap(fault, "reference");
    for (size_t i = 0; i < spec->buffer_count; i++)
        if (run_spec_buffer_is_output(&spec->buffers[i]) &&
            check_output(spec, &spec->buffers[i], reference != NULL, fault) < 0)
            return -1;
    return 0;
}
