#include "tables/description/installed.h"

#include <stdlib.h>
#include <string.h>

#include "tables/base/document.h"
#include "tables/description/run_spec.h"
#include "tables/description/source.h"

struct folders {
    const char **paths;
    size_t count;
};

int installed_add_folder(const char *folder, struct fault *fault)
{
    const char *others = getenv(INSTALLED_PATH_VARIABLE);
    AUTO_FREE char *absolute = realpath(folder, NULL), *joined = NULL;

    if (!absolute)
        return fault_set(fault, FAULT_BAD_REQUEST, "%s: %m", folder);
    joined = memory_printf("%s:%s", absolute, others ?: "");
    if (strchr(absolute, ':'))
        return fault_set(fault, FAULT_BAD_REQUEST, "%s: the path may not hold a colon", absolute);
    setenv(INSTALLED_PATH_VARIABLE, joined, true);
    return 0;
}

static void add_folder(struct folders *folders, const char *path)
{
    if (!path)
        return;
    folders->paths = memory_grow(folders->paths, folders->count, sizeof(*folders->paths));
    folders->paths[folders->count++] = path;
}

static void list_chosen_folders(struct folders *folders, struct arena *arena)
{
    const char *variable = getenv(INSTALLED_PATH_VARIABLE) ?: "";
    char *rest = arena_copy(arena, variable, strlen(variable) + 1, 1);

    for (const char *path; (path = strtok_r(rest, ":", &rest));)
        add_folder(folders, path);
}

/* Only the listed headers count towards the version. All that they include may be megabytes. */
static bool read_headers(const char *folder, const json_t *headers, map_key *version)
{
    map_key key = *version;

    for (size_t i = 0; i < json_array_size(headers); i++) {
        AUTO_FREE char *path =
            memory_printf("%s/%s", folder, json_string_value(json_array_get(headers, i)));
        struct fault ignored;
        AUTO_FREE char *text = NULL;

        if (document_read_text(path, &text, &ignored) < 0)
            return false;
        key = key_add_text(key, text);
    }
    *version = key;
    return true;
}

/* Gives the folder that has the headers and then the user's own, or NULL. */
static const char *const *find_headers(struct description *description, const json_t *entry)
{
    const json_t *usual = json_object_get(entry, "folders");
    struct folders folders = { 0 };
    const char **found = NULL;
    size_t chosen;

    list_chosen_folders(&folders, &description->arena);
    chosen = folders.count;
    for (size_t i = 0; i < json_array_size(usual); i++)
        add_folder(&folders,
                   source_expand_folder(description, json_string_value(json_array_get(usual, i))));
    for (size_t i = 0; i < folders.count && !found; i++) {
        if (!read_headers(folders.paths[i], json_object_get(entry, "headers"),
                          &description->version))
            continue;
        found = arena_new(&description->arena, chosen + 2, sizeof(*found));
        found[0] = folders.paths[i];
        memcpy(found + 1, folders.paths, chosen * sizeof(*found));
    }
    free(folders.paths);
    return found;
}

static bool lists_texts(const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!json_is_string(json_array_get(list, i)))
            return false;
    return json_array_size(list) > 0;
}

static int read_entry(struct description *description, json_t *entry, struct fault *fault)
{
    static const struct field fields[] = {
        { "library", .types = FIELD_TEXT, .required = true },
        { "headers", .types = FIELD_LIST, .required = true },
        { "folders", .types = FIELD_LIST, .required = true },
        { "source", .types = FIELD_TEXT, .required = true },
        { "run", .types = FIELD_MAP, .required = true },
        { "scouted", .types = FIELD_FLAG },
        { 0 },
    };
    struct installed_kernel kernel = { .is_scouted = document_flag(entry, "scouted") };
    json_auto_t *run = json_copy(json_object_get(description->document, "run"));
    const struct kernel_source *source;

    if (document_check_fields(entry, fields, fault) < 0)
        return -1;
    if (!lists_texts(json_object_get(entry, "headers")) ||
        !lists_texts(json_object_get(entry, "folders")))
        return fault_set(fault, FAULT_BAD_FILE, "\"headers\" and \"folders\" must list paths");
    /* The spec borrows from the fields' values, which the document keeps. */
    json_object_update(run, json_object_get(entry, "run"));
    if (source_load(&source, description, document_text(entry, "source"), NULL, fault) < 0 ||
        run_spec_parse(&kernel.run, description, source, run, fault) < 0)
        return -1;
    description->stands_in_for = document_text(entry, "library");
    if (!description->installed && (kernel.folders = find_headers(description, entry)))
        description->installed = arena_copy(&description->arena, &kernel, 1, sizeof(kernel));
    return 0;
}

int installed_read(struct description *description, struct fault *fault)
{
    json_t *entry;
    size_t i;

    json_array_foreach(json_object_get(description->document, "installed"), i, entry) {
        if (!description->run || description->run->routine)
            return fault_set(fault, FAULT_BAD_FILE,
                             "\"installed\" needs a \"run\" that has no \"library\"");
        if (read_entry(description, entry, fault) < 0)
            return fault_wrap(fault, "installed, entry %zu", i + 1);
    }
    return 0;
}
