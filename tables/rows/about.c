#include "tables/rows/about.h"

#include <string.h>

#include "tables/base/document.h"

const char *const provenance_names[PROVENANCE_COUNT] = {
    [PROVENANCE_STATED] = "table", [PROVENANCE_PINNED] = "pinned",
    [PROVENANCE_TUNED] = "tuned",  [PROVENANCE_IMPORTED] = "imported",
    [PROVENANCE_GUESS] = "guess",
};

/* People write "sources" and "tuners" in an "about" too, so only an importer's form counts: a map
 * of maps that each name a file. */
static bool names_files(json_t *parts, const char *field)
{
    const char *name;
    json_t *part;

    json_object_foreach(parts, name, part)
        if (!document_text(part, field))
            return false;
    return json_object_size(parts) > 0;
}

bool provenance_is_database(const json_t *document)
{
    return names_files(json_object_get(json_object_get(document, "about"), "sources"), "path");
}

bool provenance_is_import_path(const char *path)
{
    return strstr(path, "/10-exports/") || strstr(path, "/20-tuners/") ||
           strstr(path, "/imported/clblast/");
}

static bool has_tuner_results(const json_t *about)
{
    json_t *results = json_object_get(about, "tuners");
    const json_t *first = json_object_iter_value(json_object_iter(results));

    return names_files(results, "source") && json_is_number(json_object_get(first, "ms")) &&
           json_is_object(json_object_get(first, "params"));
}

enum provenance provenance_of(const json_t *about, bool is_in_database)
{
    const char *origin = document_text(about, "origin") ?: "";

    for (enum provenance each = PROVENANCE_PINNED; each < PROVENANCE_COUNT; each++)
        if (strcmp(origin, provenance_names[each]) == 0)
            return each;

    /* paramd 0.2 marked neither its imported rows nor its exported guesses. */
    if (is_in_database || (!*origin && has_tuner_results(about)))
        return PROVENANCE_IMPORTED;
    if (strcmp(origin, provenance_names[PROVENANCE_STATED]) == 0 &&
        strcmp(document_text(about, "match") ?: "device", "device") != 0)
        return PROVENANCE_GUESS;
    if (strcmp(origin, provenance_names[PROVENANCE_STATED]) == 0 &&
        provenance_is_import_path(document_text(about, "source") ?: ""))
        return PROVENANCE_IMPORTED;
    return PROVENANCE_STATED;
}

/* An "about" is free in form, so a "shape" that is no map of integers is no error. */
static const struct values *read_shape(json_t *json, struct arena *arena)
{
    static const struct values none;
    struct values shape;
    struct fault ignored;

    if (!json_is_object(json) || values_from_json(&shape, json, &ignored) < 0)
        return &none;
    for (size_t i = 0; i < shape.count; i++)
        shape.names[i] = arena_string(arena, shape.names[i]);
    return arena_copy(arena, &shape, 1, sizeof(shape));
}

const struct about *about_read(const json_t *json, const char *text, bool is_in_database,
                               struct arena *arena)
{
    const char *runner = document_text(json, "runner") ?: "";
    struct about about = {
        .text = arena_string(arena, text),
        .source = arena_string(arena, document_text(json, "source")),
        .provenance = provenance_of(json, is_in_database),
        .version = arena_string(arena, document_text(json, "version")) ?: "",
        .shape = read_shape(json_object_get(json, "shape"), arena),
        .ms = document_number(json, "ms"),
        .speedup = document_number(json, "speedup"),
    };

    if (strcmp(runner, "library") == 0)
        about.runner = TIMED_ON_LIBRARY;
    else if (strcmp(runner, "builtin") == 0)
        about.runner = TIMED_ON_OWN_SOURCE;
    return arena_copy(arena, &about, 1, sizeof(about));
}
