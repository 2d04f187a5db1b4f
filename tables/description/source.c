#include "tables/description/source.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "tables/base/document.h"
#include "tables/description/includes.h"

enum {
    MAX_FOLDERS = 32,
};

static int choose_language(struct kernel_source *source, const json_t *document,
                           struct fault *fault)
{
    static const char *const cuda_suffixes[] = { ".cu", ".cuh" };
    const char *language = document_text(document, "language");
    const char *suffix = strrchr(source->path, '.') ?: "";

    if (!language)
        source->is_cuda = values_find(cuda_suffixes, COUNT_OF(cuda_suffixes), suffix) >= 0;
    else if (strcmp(language, "cuda") == 0)
        source->is_cuda = true;
    else if (strcmp(language, "opencl") != 0)
        return fault_set(fault, FAULT_BAD_FILE, "\"language\" must be \"cuda\" or \"opencl\"");
    return 0;
}

static const char *folder_of(const char *path, struct arena *arena)
{
    return dirname(arena_copy(arena, path, strlen(path) + 1, 1));
}

const char *source_expand_folder(struct description *description, const char *folder)
{
    const char *rest = strchrnul(folder, '/'), *value;
    AUTO_FREE char *variable = NULL, *path = NULL;

    if (folder[0] != '$')
        return description_locate(description, folder);
    variable = memory_check(strndup(folder + 1, (size_t)(rest - folder - 1)));
    value = getenv(variable);
    if (!value || !*value)
        return NULL;
    path = memory_printf("%s%s", value, rest);
    return arena_string(&description->arena, path);
}

static int list_folders(struct kernel_source *source, struct description *description,
                        struct fault *fault)
{
    json_t *list = json_object_get(description->document, "include"), *entry;
    const char **next;
    size_t i;

    if (json_array_size(list) > MAX_FOLDERS)
        return fault_set(fault, FAULT_BAD_FILE, "\"include\" lists at most %d folders",
                         MAX_FOLDERS);
    source->folders = next =
        arena_new(&description->arena, json_array_size(list) + 3, sizeof(*next));
    *next++ = folder_of(source->path, &description->arena);
    *next++ = folder_of(description->path, &description->arena);
    json_array_foreach(list, i, entry) {
        if (!json_is_string(entry))
            return fault_set(fault, FAULT_BAD_FILE, "\"include\" must list folders in quotes");
        *next = source_expand_folder(description, json_string_value(entry));
        next += *next != NULL;
    }
    return 0;
}

/* The files that are found count towards the version. */
struct survey {
    struct kernel_source *source;
    map_key *version;
};

static bool note_include(void *context, const struct included *file)
{
    const struct survey *survey = context;

    survey->source->has_includes = true;
    if (file->text)
        *survey->version = key_add_text(*survey->version, file->text);
    return false;
}

int source_load(const struct kernel_source **out, struct description *description, const char *name,
                const char *text, struct fault *fault)
{
    struct kernel_source *source = arena_new(&description->arena, 1, sizeof(*source));
    AUTO_FREE char *read = NULL;

    source->path = description_locate(description, name);
    if (choose_language(source, description->document, fault) < 0 ||
        list_folders(source, description, fault) < 0)
        return -1;
    if (!text && document_read_text(source->path, &read, fault) < 0)
        return fault_wrap(fault, "source %s", name);
    source->text = arena_string(&description->arena, text ?: read);
    description->version = key_add_bytes(description->version, source->text, strlen(source->text));
    includes_walk(description, source, INCLUDES_OWN, note_include,
                  &(struct survey){ source, &description->version });
    *out = source;
    return 0;
}
