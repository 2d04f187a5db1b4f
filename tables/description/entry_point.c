#include "tables/description/entry_point.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tables/base/document.h"

enum {
    MAX_INCLUDED_FILES = 64,
};

struct hunt {
    const char *name;
    size_t length;
    json_t *options;   /* each back end's, as text */
    struct map opened; /* the included files */
};

static size_t word_length(const char *text)
{
    size_t length = 0;

    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

/* A backslash carries a literal or a // comment over the next character, even a line's end. */
static const char *skip_until(const char *at, char end)
{
    for (; *at && *at != end && *at != '\n'; at++)
        if (at[0] == '\\' && at[1])
            at += at[1] == '\r' && at[2] == '\n' ? 2 : 1;
    return *at ? at + 1 : at;
}

/* Returns the start of the next token, comment or literal. */
static const char *skip_token(const char *at)
{
    if (strncmp(at, "/*", 2) == 0) {
        const char *end = strstr(at + 2, "*/");

        return end ? end + 2 : strchr(at, '\0');
    }
    if (strncmp(at, "//", 2) == 0)
        return skip_until(at, '\n');
    if (*at == '"' || *at == '\'')
        return skip_until(at + 1, *at);
    return at + (word_length(at) ?: 1);
}

static bool may_be_in_text(struct hunt *hunt, const char *text, const char *path);

/* A file that cannot be read here may still be one that the compiler finds. */
static bool may_be_in_file(struct hunt *hunt, const char *path, const struct stat *status)
{
    struct fault unreadable;
    bool may_be;
    size_t size;
    char *text;

    if (map_put(&hunt->opened, key_of_file(status), hunt))
        return false;
    if (hunt->opened.count > MAX_INCLUDED_FILES ||
        document_read_text(path, &text, &size, &unreadable) < 0)
        return true;
    may_be = may_be_in_text(hunt, text, path);
    free(text);
    return may_be;
}

/* Sets `is_found` if the folder has the file. */
static bool may_be_in_folder(struct hunt *hunt, const char *folder, size_t length, const char *name,
                             bool *is_found)
{
    char *path = memory_printf("%.*s/%s", name[0] == '/' ? 0 : (int)length, folder, name);
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    const bool may_be = exists && may_be_in_file(hunt, path, &status);

    *is_found |= exists;
    free(path);
    return may_be;
}

/* `operand` follows "#include" in the file at `path`. */
static bool may_be_included(struct hunt *hunt, const char *operand, const char *path)
{
    const char *slash = strrchr(path, '/'), *backend;
    bool is_found = false, may_be;
    json_t *options;
    char *name;

    if (*operand != '"' && *operand != '<')
        return true;
    name = memory_check(strndup(operand + 1, strcspn(operand + 1, "\">\n")));
    may_be = may_be_in_folder(hunt, slash ? path : ".", slash ? (size_t)(slash - path) : 1, name,
                              &is_found);
    json_object_foreach(hunt->options, backend, options) {
        for (const char *at = json_string_value(options) ?: ""; (at = strstr(at, "-I"));) {
            at += 2 + strspn(at + 2, " ");
            may_be = may_be || may_be_in_folder(hunt, at, strcspn(at, " "), name, &is_found);
        }
    }
    free(name);
    return may_be || !is_found;
}

static bool may_be_in_text(struct hunt *hunt, const char *text, const char *path)
{
    for (const char *at = text; *at; at = skip_token(at)) {
        const char *directive = *at == '#' ? at + 1 + strspn(at + 1, " \t") : "";

        if (*directive == '#') /* a macro that pastes names together */
            return true;
        if (word_length(at) == hunt->length && strncmp(at, hunt->name, hunt->length) == 0)
            return true;
        if (strncmp(directive, "include", strlen("include")) != 0)
            continue;
        directive += word_length(directive);
        if (may_be_included(hunt, directive + strspn(directive, " \t"), path))
            return true;
    }
    return false;
}

static bool may_be_in_options(const struct hunt *hunt)
{
    const char *backend;
    json_t *options;

    json_object_foreach(hunt->options, backend, options) {
        const char *text = json_string_value(options) ?: "";

        if (strstr(text, "-include") || memmem(text, strlen(text), hunt->name, hunt->length))
            return true;
    }
    return false;
}

bool entry_point_is_absent(const struct description *description, const char *entry)
{
    const json_t *run = json_object_get(description->document, "run");
    struct hunt hunt = { .name = entry, .options = json_object_get(run, "options") };
    bool may_be;

    /* In C++'s "space::name<float>", it is "name" that the source must have. */
    while (strncmp(hunt.name + word_length(hunt.name), "::", 2) == 0)
        hunt.name += word_length(hunt.name) + 2;
    hunt.length = word_length(hunt.name);
    if (hunt.length == 0)
        return true;
    may_be = may_be_in_options(&hunt) ||
             may_be_in_text(&hunt, description->source, description->source_path);
    map_free(&hunt.opened);
    return !may_be;
}
