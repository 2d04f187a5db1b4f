#include "client/paramctl/commands/missing_fields.h"

#include <stdlib.h>
#include <string.h>

#include "tables/base/memory.h"
#include "tables/base/text.h"

enum {
    MAX_ERRORS = 100,
};

/* A field of a map. If it holds a list, `members` describes each item. */
struct outline {
    const char *name; /* "*" for every field */
    bool is_required;
    const char *unless;  /* a field that can stand in for it, or NULL */
    const char *or_else; /* another such field, or NULL */
    const struct outline *members;
};

#define REQUIRED(field) .name = (field), .is_required = true
#define OPTIONAL(field) .name = (field)
#define MEMBERS(...)                                                                               \
    .members = (const struct outline[])                                                            \
    {                                                                                              \
        __VA_ARGS__,                                                                               \
        {                                                                                          \
            0                                                                                      \
        }                                                                                          \
    }

/* clang-format off */
static const struct outline axis[] = {
    { REQUIRED("name") }, { REQUIRED("range"), .unless = "values" }, { 0 },
};

static const struct outline stage[] = {
    { REQUIRED("entry") }, { REQUIRED("arguments") }, { REQUIRED("grid") }, { REQUIRED("block") }, { 0 },
};

static const struct outline buffer[] = {
    { REQUIRED("direction") }, { REQUIRED("size"), .unless = "file", .or_else = "expected" }, { 0 },
};

static const struct outline run[] = {
    { REQUIRED("buffers"), .unless = "library", MEMBERS({ OPTIONAL("*"), .members = buffer }) },
    { OPTIONAL("scalars"), MEMBERS({ OPTIONAL("*"), MEMBERS({ REQUIRED("value") }) }) },
    { REQUIRED("launch"), .unless = "library", .members = stage },
    { OPTIONAL("library"), MEMBERS({ REQUIRED("routine") }) },
    { OPTIONAL("setup"), .members = stage },
    { OPTIONAL("reference"), MEMBERS({ OPTIONAL("launch"), .members = stage }) },
    { 0 },
};

static const struct outline description[] = {
    { REQUIRED("format") },
    { REQUIRED("kernel") },
    { REQUIRED("source"), .unless = "space" },
    { OPTIONAL("space"), .members = axis },
    { OPTIONAL("constraints"), MEMBERS({ REQUIRED("rule") }) },
    { OPTIONAL("run"), .members = run },
    { 0 },
};

static const struct outline row[] = {
    { REQUIRED("params") },
    { OPTIONAL("evidence"), MEMBERS({ REQUIRED("version") }, { REQUIRED("calls") }) },
    { 0 },
};

static const struct outline table_file[] = {
    { REQUIRED("format") },
    { REQUIRED("tables"), MEMBERS({ REQUIRED("kernel") }, { REQUIRED("rows"), .members = row },
                                  { OPTIONAL("space"), .members = axis }) },
    { 0 },
};
/* clang-format on */

static void visit_map(json_t *map, const struct outline *fields, const char *place, json_t *errors);

static void visit_field(json_t *value, const char *name, const struct outline *members,
                        const char *parent, json_t *errors)
{
    for (size_t i = 0; i < (json_is_array(value) ? json_array_size(value) : 1); i++) {
        char *place = json_is_array(value) ? memory_printf("%s: %s, item %zu", parent, name, i + 1)
                                           : memory_printf("%s: %s", parent, name);

        visit_map(json_array_get(value, i) ?: value, members, text_scrub(place), errors);
        free(place);
    }
}

static bool is_missing(const json_t *map, const struct outline *field)
{
    return field->is_required && !json_object_get(map, field->name) &&
           !json_object_get(map, field->unless) && !json_object_get(map, field->or_else);
}

static json_t *describe(const struct outline *field, const char *place)
{
    if (!field->unless || field->or_else)
        return json_sprintf("%s: \"%s\" is missing", place, field->name);
    return json_sprintf("%s: \"%s\" is missing (or give \"%s\")", place, field->name,
                        field->unless);
}

static void visit_map(json_t *map, const struct outline *fields, const char *place, json_t *errors)
{
    const char *name;
    json_t *value;

    if (!json_is_object(map) || json_array_size(errors) >= MAX_ERRORS)
        return;
    for (const struct outline *field = fields; field->name; field++) {
        if (is_missing(map, field))
            json_array_append_new(errors, describe(field, place));
        json_object_foreach(map, name, value)
            if (field->members && (strcmp(field->name, "*") == 0 || strcmp(field->name, name) == 0))
                visit_field(value, name, field->members, place, errors);
    }
}

void missing_fields_list(json_t *document, bool is_description, const char *path, json_t *errors)
{
    char *place = text_scrub(memory_printf("%s", path));

    visit_map(document, is_description ? description : table_file, place, errors);
    if (json_array_size(errors) >= MAX_ERRORS)
        json_array_append_new(errors, json_sprintf("%s: the rest was not looked at", place));
    free(place);
}
