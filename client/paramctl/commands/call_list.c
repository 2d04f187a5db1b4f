#include "client/paramctl/commands/call_list.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "client/paramctl/command.h"
#include "proto/frame.h"
#include "tables/autotune/question.h"
#include "tables/base/document.h"
#include "tables/base/memory.h"

enum {
    MAX_VALUE_BYTES = 16 * 1024 * 1024, /* a line, or JSON that is parsed at once */
    OTHER_ARGUMENT_BYTES = 1024,        /* the list must fit one request with them */
};

static const double MAX_COUNT = 1e18;

/* What a table's heading has said. */
struct columns {
    const char *separators;
    size_t count_at; /* the place of the column "count", or 0 */
    char *heading;   /* or NULL */
};

/* `counts` maps each call's text to how often it is made. */
static int add_call(json_t *counts, const char *typed, double count, struct fault *fault)
{
    char text[CALL_TEXT_BYTES];
    struct routine_call call;

    if (routine_call_parse(&call, typed, fault) < 0)
        return -1;
    routine_call_format(&call, text);
    return json_object_set_new(counts, text,
                               json_real(MIN(document_number(counts, text) + count, MAX_COUNT)));
}

static int add_value(json_t *counts, const json_t *value, struct fault *fault)
{
    const char *text = json_string_value(value) ?: document_text(value, "call");
    const json_t *count = json_object_get(value, "count");

    /* The output of `usage` has Triton's kernels too. Only their own programs can tune those. */
    if (autotune_is_kernel_name(document_text(value, "kernel")))
        return 0;
    if (!text)
        return fault_set(fault, FAULT_BAD_FILE, "expected an object with a \"call\"");
    if (count && !(json_number_value(count) >= 1))
        return fault_set(fault, FAULT_BAD_FILE, "\"count\" must be a number, 1 or more");
    return add_call(counts, text, count ? json_number_value(count) : 1, fault);
}

static int refuse_long(const char *what, struct fault *fault)
{
    return fault_set(fault, FAULT_BAD_FILE, "%s is over the limit of %d MiB", what,
                     MAX_VALUE_BYTES >> 20);
}

/* Both leave `*at` after what they read, or at the place of the fault. */
static int read_json(json_t *counts, char **at, const char *end, struct fault *fault)
{
    const size_t room = MIN((size_t)(end - *at), MAX_VALUE_BYTES);
    json_error_t error;
    json_auto_t *value = json_loadb(*at, room, JSON_DISABLE_EOF_CHECK, &error);

    if (!value && room == MAX_VALUE_BYTES && (size_t)error.position == room)
        return refuse_long("a JSON value", fault);
    if (value && !json_is_array(value) && add_value(counts, value, fault) < 0)
        return -1;
    for (size_t i = 0; i < json_array_size(value); i++)
        if (add_value(counts, json_array_get(value, i), fault) < 0)
            return fault_wrap(fault, "item %zu", i + 1);
    *at += error.position;
    return value ? 0 : fault_set(fault, FAULT_BAD_FILE, "not valid JSON: %s", error.text);
}

/* Blanks may be repeated to line the columns up. Between other separators a cell may be empty. */
static char *next_cell(const struct columns *columns, char **rest)
{
    if (*rest)
        *rest += strspn(*rest, " ");
    return strsep(rest, columns->separators);
}

static bool is_cell(const char *cell, const char *name)
{
    const char *start = cell + strspn(cell, " \"");

    return strncasecmp(start, name, strlen(name)) == 0 && strchr(" \"", start[strlen(name)]);
}

/* Sizes are read by their order, so another order would be taken for other calls. */
static int read_heading(struct columns *columns, char *line, struct fault *fault)
{
    static const char *const sizes[] = { "m", "n", "k" };
    size_t last_size = 0, at = 0;

    free(columns->heading);
    *columns = (struct columns){ .separators = strpbrk(line, ",;\t") ? ",;\t" : " ",
                                 .heading = memory_check(strdup(line)) };
    for (const char *cell; (cell = next_cell(columns, &line)); at++) {
        if (is_cell(cell, "count"))
            columns->count_at = at;
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            if (!is_cell(cell, sizes[i]))
                continue;
            if (i < last_size)
                return fault_set(fault, FAULT_BAD_FILE, "the sizes must be in the order m, n, k");
            last_size = i;
        }
    }
    return 0;
}

/* Blanks out the line's count, if it has one, so that only the call is left. */
static int take_count(const struct columns *columns, char *line, double *count, struct fault *fault)
{
    AUTO_FREE char *copy = memory_check(strdup(line));
    char *rest = copy, *cell = NULL, *end;

    for (size_t at = 0; at <= columns->count_at; at++)
        cell = next_cell(columns, &rest);
    if (cell) {
        *count = strtod(cell + strspn(cell, " \""), &end);
        memset(line + (cell - copy), ' ', strlen(cell));
    }
    if (!cell || !(*count >= 1) || end[strspn(end, " \"")])
        return fault_set(fault, FAULT_BAD_FILE, "the count must be a number, 1 or more");
    return 0;
}

static bool is_part_of_call(const char *name)
{
    static const char *const parts[] = { "routine", "precision", "layout", "flags", "call",
                                         "count",   "m",         "n",      "k" };

    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (is_cell(name, parts[i]))
            return true;
    return false;
}

/* Names the column that most likely kept a line from being read: the last that is no part of a
 * call, or else the first empty one. */
static void blame_column(const struct columns *columns, char *line, struct fault *fault)
{
    AUTO_FREE char *heading = memory_check(strdup(columns->heading));
    char *names = heading;
    const char *name, *cell, *extra = NULL, *empty = NULL;

    while ((name = next_cell(columns, &names)) && (cell = next_cell(columns, &line))) {
        const bool is_empty = !cell[strspn(cell, " \"")];

        if (!is_empty && !is_part_of_call(name))
            extra = name;
        else if (is_empty && !empty && is_part_of_call(name) && !is_cell(name, "count"))
            empty = name;
    }
    if (extra)
        fault_add_context(fault, "the column '%.40s' seems to be no part of a call", extra);
    else if (empty)
        fault_add_context(fault, "the column '%.40s' is empty", empty);
}

static int read_row(json_t *counts, const struct columns *columns, char *line, struct fault *fault)
{
    double count = 1;

    if (columns->count_at > 0 && take_count(columns, line, &count, fault) < 0)
        return -1;
    if (add_call(counts, line, count, fault) == 0)
        return 0;
    if (columns->heading && strchr(columns->separators, ','))
        blame_column(columns, line, fault);
    return -1;
}

static int read_line(json_t *counts, struct columns *columns, char **at, struct fault *fault)
{
    AUTO_FREE char *line = NULL;
    int r = 0;

    if (strcspn(*at, "\r\n") > MAX_VALUE_BYTES)
        return refuse_long("the line", fault);
    line = memory_check(strndup(*at, strcspn(*at, "#\r\n")));
    if (strncasecmp(line + (*line == '"'), "routine", strlen("routine")) == 0)
        r = read_heading(columns, line, fault);
    else if (strcasestr(line, "routine"))
        r = fault_set(fault, FAULT_BAD_FILE, "the first column must be the routine");
    else if (line[strspn(line, " \t,;\"")])
        r = read_row(counts, columns, line, fault);
    *at += strcspn(*at, "\r\n");
    return r;
}

static int read_calls(json_t *counts, char *text, size_t size, struct fault *fault)
{
    static const char bom[] = "\xef\xbb\xbf";
    char *at = text + (strncmp(text, bom, strlen(bom)) == 0 ? strlen(bom) : 0);
    struct columns columns = { 0 };
    size_t line = 1;
    int r = 0;

    if (strlen(text) != size)
        return fault_set(fault, FAULT_BAD_FILE, "is not UTF-8 text");
    while (r == 0 && *(at += strspn(at, " \t\r\n")))
        r = *at == '{' || *at == '[' ? read_json(counts, &at, text + size, fault)
                                     : read_line(counts, &columns, &at, fault);
    free(columns.heading);
    if (r == 0)
        return 0;
    for (const char *each = text; each < at; each++)
        line += *each == '\n' || (*each == '\r' && each[1] != '\n');
    return fault_wrap(fault, "line %zu", line);
}

static int read_stream(json_t *counts, FILE *in, struct fault *fault)
{
    size_t size = 0, room = BUFSIZ;
    AUTO_FREE char *text = NULL;

    for (; !feof(in) && !ferror(in) && size <= CALL_LIST_MAX_BYTES;
         room = MIN(2 * room, CALL_LIST_MAX_BYTES + 1)) {
        text = memory_check(realloc(text, room + 1));
        size += fread(text + size, 1, room - size, in);
        text[size] = '\0';
    }
    if (ferror(in))
        return fault_set(fault, FAULT_BAD_FILE, "%m");
    if (size > CALL_LIST_MAX_BYTES)
        return fault_set(fault, FAULT_BAD_FILE, "is over the limit of %d MiB",
                         CALL_LIST_MAX_BYTES >> 20);
    return text ? read_calls(counts, text, size, fault) : 0;
}

/* As a MessagePack list of the two, at most. */
static size_t packed_bytes(const char *text, int64_t count)
{
    return 1 + (strlen(text) < 32 ? 1 : 2) + strlen(text) + (count < 128 ? 1 : 9);
}

struct counted_call *call_list_sort(json_t *counts)
{
    struct counted_call *calls = memory_new(json_object_size(counts), sizeof(*calls));
    struct fault ignored;
    const char *typed;
    size_t found = 0;
    json_t *count;

    json_object_foreach(counts, typed, count) {
        routine_call_parse(&calls[found].call, typed, &ignored);
        calls[found++].count = (int64_t)json_number_value(count);
    }
    counted_calls_sort(calls, found);
    return calls;
}

json_t *call_list_costliest(json_t *counts, size_t most)
{
    AUTO_FREE struct counted_call *calls = call_list_sort(counts);
    const size_t found = json_object_size(counts);
    size_t room = FRAME_REQUEST_BYTES - OTHER_ARGUMENT_BYTES;
    json_t *list = json_array();
    char text[CALL_TEXT_BYTES];

    for (size_t i = 0; i < MIN(found, most) && room > 2 * (size_t)CALL_TEXT_BYTES; i++) {
        json_array_append_new(list, json_pack("[sI]", routine_call_format(&calls[i].call, text),
                                              (json_int_t)calls[i].count));
        room -= packed_bytes(text, calls[i].count);
    }
    if (json_array_size(list) < found)
        note("taking the costliest %zu of %zu calls", json_array_size(list), found);
    return list;
}

static int name_source(const char *path, struct fault *fault)
{
    fault->code = FAULT_BAD_FILE;
    return fault_wrap(fault, "%s", strcmp(path, "-") == 0 ? "standard input" : path);
}

int call_list_add(json_t *counts, const char *path, struct fault *fault)
{
    FILE *in = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    const int r = in ? read_stream(counts, in, fault) : fault_set(fault, FAULT_BAD_FILE, "%m");

    if (in && in != stdin)
        fclose(in);
    return r < 0 ? name_source(path, fault) : 0;
}

int call_list_read(const char *path, json_t **calls, struct fault *fault)
{
    json_auto_t *counts = json_object();

    if (call_list_add(counts, path, fault) < 0)
        return -1;
    if (json_object_size(counts) == 0) {
        fault_describe(fault, FAULT_BAD_FILE, "holds no calls");
        return name_source(path, fault);
    }
    *calls = call_list_costliest(counts, WORKLOAD_MAX_CALLS);
    return 0;
}
