#include "tables/description/includes.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tables/base/document.h"
#include "tables/base/text.h"

enum {
    MAX_DEPTH = 200, /* as in GCC */
};

struct walk {
    const struct description *description;
    const struct kernel_source *source;
    enum include_scope scope;
    include_visitor *visit;
    void *context;
    struct map opened;
    int depth;
};

/* A backslash carries a literal or a // comment over the next character, even a line's end. */
static const char *skip_until(const char *at, char end)
{
    for (; *at && *at != end && *at != '\n'; at++)
        if (at[0] == '\\' && at[1])
            at += at[1] == '\r' && at[2] == '\n' ? 2 : 1;
    return *at ? at + 1 : at;
}

const char *includes_skip_token(const char *at)
{
    if (strncmp(at, "/*", 2) == 0) {
        const char *end = strstr(at + 2, "*/");

        return end ? end + 2 : strchr(at, '\0');
    }
    if (strncmp(at, "//", 2) == 0)
        return skip_until(at, '\n');
    if (*at == '"' || *at == '\'')
        return skip_until(at + 1, *at);
    return at + (text_word_length(at) ?: 1);
}

/* The caller frees the path. NULL if the folder has no such file. */
static char *find_in_folder(const char *folder, size_t length, const char *name)
{
    char *path = memory_printf("%.*s/%s", (int)length, folder, name);
    struct stat status;

    if (stat(path, &status) == 0 && !S_ISDIR(status.st_mode))
        return path;
    free(path);
    return NULL;
}

static char *find_beside(const char *path, const char *name)
{
    const char *slash = strrchr(path, '/');

    return slash ? find_in_folder(path, (size_t)(slash - path), name)
                 : find_in_folder(".", 1, name);
}

static char *find_by_options(const struct description *description, const char *name)
{
    const json_t *run = json_object_get(description->document, "run");
    const char *backend;
    json_t *options;
    char *path = NULL;

    if (name[0] == '/')
        return find_in_folder("", 0, name);
    json_object_foreach(json_object_get(run, "options"), backend, options) {
        for (const char *at = json_string_value(options) ?: ""; !path && (at = strstr(at, "-I"));) {
            at += 2 + strspn(at + 2, " ");
            path = find_in_folder(at, strcspn(at, " "), name);
        }
    }
    return path;
}

static char *find_in_own_folders(const struct kernel_source *source, const char *name)
{
    char *path = NULL;

    for (const char *const *folder = source->folders; *folder && !path; folder++)
        path = find_in_folder(*folder, strlen(*folder), name);
    return path;
}

static bool walk_text(struct walk *walk, const char *text, const char *path);

static bool walk_file(struct walk *walk, const char *name, const char *path)
{
    struct stat status = { 0 };
    struct fault unreadable;
    AUTO_FREE char *text = NULL;
    bool has_ended;

    if (path && stat(path, &status) == 0 && map_put(&walk->opened, key_of_file(&status), walk))
        return false;
    if (path && walk->depth < MAX_DEPTH)
        document_read_text(path, &text, &unreadable);
    walk->depth++;
    has_ended = walk->visit(walk->context, &(struct included){ name, text }) ||
                (text && walk_text(walk, text, path));
    walk->depth--;
    return has_ended;
}

/* In the compiler's order. It gets the source itself as text, so `includer` is NULL for that. */
static bool walk_include(struct walk *walk, const char *operand, const char *includer)
{
    AUTO_FREE char *name = NULL, *path = NULL;
    bool is_own = true;

    if (*operand != '"' && *operand != '<')
        return walk_file(walk, "", NULL);
    name = memory_check(strndup(operand + 1, strcspn(operand + 1, "\">\n")));
    if (includer && *operand == '"')
        path = find_beside(includer, name);
    if (!path) {
        path = find_by_options(walk->description, name);
        is_own = !path;
    }
    if (!path)
        path = find_in_own_folders(walk->source, name);
    return (is_own || walk->scope == INCLUDES_ALL) && walk_file(walk, name, path);
}

static bool walk_text(struct walk *walk, const char *text, const char *path)
{
    for (const char *at = text; *at; at = includes_skip_token(at)) {
        const char *directive = *at == '#' ? at + 1 + strspn(at + 1, " \t") : "";

        if (strncmp(directive, "include", strlen("include")) != 0)
            continue;
        directive += text_word_length(directive);
        if (walk_include(walk, directive + strspn(directive, " \t"), path))
            return true;
    }
    return false;
}

bool includes_walk(const struct description *description, const struct kernel_source *source,
                   enum include_scope scope, include_visitor *visit, void *context)
{
    struct walk walk = { description, source, scope, visit, .context = context };
    const bool has_ended = walk_text(&walk, source->text, NULL);

    map_free(&walk.opened);
    return has_ended;
}
