#include "tables/base/packed.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tables/base/document.h"
#include "tables/base/memory.h"

enum {
    LARGEST_PARSED_AT_ONCE = 8 * 1024 * 1024,
    ROWS_DEPTH = 4,    /* {"tables": [{"rows": [ */
    RECORDS_DEPTH = 3, /* {"triton": {"records": [ */
};

/* Copies a document's text to an outline, in which each item is replaced by its number. It only
 * counts brackets: jansson judges the syntax, of the outline now and of each item later. */
struct splitter {
    const char *at, *end;
    size_t depth;
    const char *names[ROWS_DEPTH]; /* the last string at each depth */
    FILE *outline;
    json_t *items;
};

/* A packed item is a string that starts with NUL, which no parsed string can. */
json_t *packed_new(const char *text, size_t size)
{
    char *marked = malloc(size + 1);
    json_t *item;

    if (!marked)
        return NULL;
    marked[0] = '\0';
    memcpy(marked + 1, text, size);
    item = json_stringn_nocheck(marked, size + 1);
    free(marked);
    return item;
}

const char *packed_text(const json_t *item)
{
    const char *marked = json_string_value(item);

    return json_string_length(item) > 0 && marked[0] == '\0' ? marked + 1 : NULL;
}

int packed_open(json_t *item, json_t **parsed, struct fault *fault)
{
    if (packed_text(item))
        return document_parse(packed_text(item), json_string_length(item) - 1, parsed, fault);
    *parsed = json_incref(item);
    return 0;
}

json_t *packed_open_valid(json_t *item)
{
    json_t *parsed = NULL;
    struct fault only_for_memory;

    packed_open(item, &parsed, &only_for_memory);
    return memory_check(parsed);
}

/* Moves past one byte, or past a whole string. */
static void step(struct splitter *splitter)
{
    const char *start = splitter->at++;

    if (*start == '{' || *start == '[')
        splitter->depth++;
    if (*start == '}' || *start == ']')
        splitter->depth--;
    if (*start != '"')
        return;
    if (splitter->depth < ROWS_DEPTH)
        splitter->names[splitter->depth] = start;
    while (splitter->at < splitter->end && *splitter->at++ != '"')
        splitter->at += splitter->at[-1] == '\\' && splitter->at < splitter->end;
}

static bool is_named(const char *string, const char *quoted)
{
    return string && strncmp(string, quoted, strlen(quoted)) == 0;
}

static bool is_at_item(const struct splitter *splitter)
{
    const char *const *names = splitter->names;

    if (*splitter->at != '{')
        return false;
    if (splitter->depth == ROWS_DEPTH)
        return is_named(names[1], "\"tables\"") && is_named(names[3], "\"rows\"");
    return splitter->depth == RECORDS_DEPTH && is_named(names[1], "\"triton\"") &&
           is_named(names[2], "\"records\"");
}

/* The outline keeps the item's line ends, so that an error in it has the file's line number. */
static int take_item(struct splitter *splitter)
{
    const char *start = splitter->at;
    const size_t depth = splitter->depth;

    fprintf(splitter->outline, " %zu ", json_array_size(splitter->items));
    do {
        if (*splitter->at == '\n')
            fputc('\n', splitter->outline);
        step(splitter);
    } while (splitter->at < splitter->end && splitter->depth > depth);
    return json_array_append_new(splitter->items,
                                 packed_new(start, (size_t)(splitter->at - start)));
}

static int split(struct splitter *splitter, struct fault *fault)
{
    for (size_t size = 0; splitter->at < splitter->end;) {
        const char *start = splitter->at;

        if (is_at_item(splitter)) {
            if (take_item(splitter) < 0)
                return fault_set(fault, FAULT_SYSTEM, "out of memory while reading it");
            continue;
        }
        step(splitter);
        size += (size_t)(splitter->at - start);
        if (size > DOCUMENT_MAX_BYTES)
            return fault_set(fault, FAULT_BAD_FILE,
                             "larger than the limit of %d MiB: only rows and records may go beyond "
                             "that",
                             DOCUMENT_MAX_BYTES >> 20);
        fwrite_unlocked(start, 1, (size_t)(splitter->at - start), splitter->outline);
    }
    return 0;
}

/* Puts the items from `next` on in place of their numbers. Returns the next one after those. */
static size_t fill_list(json_t *list, const json_t *items, size_t next)
{
    json_t *number;
    size_t i;

    json_array_foreach(list, i, number)
        if (json_is_integer(number) && (size_t)json_integer_value(number) == next)
            json_array_set(list, i, json_array_get(items, next++));
    return next;
}

static void fill_outline(json_t *document, const json_t *items)
{
    json_t *value, *table;
    size_t i, next = 0;
    const char *name;

    json_object_foreach(document, name, value) {
        if (strcmp(name, "triton") == 0)
            next = fill_list(json_object_get(value, "records"), items, next);
        if (strcmp(name, "tables") == 0)
            json_array_foreach(value, i, table)
                next = fill_list(json_object_get(table, "rows"), items, next);
    }
}

int packed_parse(const char *text, size_t size, json_t **document, struct fault *fault)
{
    struct splitter splitter = { .at = text, .end = text + size };
    json_auto_t *items = NULL;
    AUTO_FREE char *outline = NULL;
    int r;

    if (size <= LARGEST_PARSED_AT_ONCE)
        return document_parse(text, size, document, fault);
    splitter.items = items = json_array();
    splitter.outline = memory_check(open_memstream(&outline, &size));
    r = split(&splitter, fault);
    fclose(splitter.outline);
    r = r ?: document_parse(outline, size, document, fault);
    if (r == 0)
        fill_outline(*document, items);
    return r;
}

int packed_read(const char *path, json_t **document, struct fault *fault)
{
    AUTO_FREE char *text = NULL;
    size_t size;

    if (document_read_up_to(path, PACKED_MAX_BYTES, &text, &size, fault) < 0)
        return -1;
    return packed_parse(text, size, document, fault);
}
