#include "tables/description/space.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tables/base/document.h"
#include "tables/base/text.h"

enum {
    MAX_LISTED = 1024,
};

static const char blanks[] = " \t\r";

/* Reads decimal integers joined by `joint`. Returns how many, or -1. */
static int parse_integers(const char *text, char joint, int64_t *numbers, int capacity)
{
    for (int count = 0; count < capacity; text++) {
        char *end;

        errno = 0;
        numbers[count++] = strtoll(text, &end, 10);
        if (end == text || errno)
            return -1;
        text = end + strspn(end, blanks);
        if (*text != joint)
            return *text ? -1 : count;
    }
    return -1;
}

static int parse_range(struct axis *axis, const char *text, struct fault *fault)
{
    int64_t fields[3];
    __int128 span, count;

    if (parse_integers(text, ':', fields, 3) != 3)
        return fault_set(fault, FAULT_BAD_FILE,
                         "'%.100s' is not start:end:step in decimal, with nothing after it", text);
    axis->start = fields[0];
    axis->end = fields[1];
    axis->step = fields[2];
    if (axis->step == 0)
        return fault_set(fault, FAULT_BAD_FILE, "the step of '%.100s' is zero", text);

    /* As in CUB, the values stop short of end + 1, whichever way they run. */
    span = ((__int128)axis->end + 1 - axis->start) * (axis->step > 0 ? 1 : -1);
    count = span > 0 ? (span - 1) / (axis->step > 0 ? axis->step : -(__int128)axis->step) + 1 : 0;
    if (count > INT64_MAX)
        return fault_set(fault, FAULT_BAD_FILE, "'%.100s' has 2^63 values or more", text);
    axis->count = (uint64_t)count;
    return 0;
}

static int parse_list(struct axis *axis, const char *text, struct arena *arena, struct fault *fault)
{
    int64_t numbers[MAX_LISTED];
    const int count = parse_integers(text, ',', numbers, MAX_LISTED);

    if (count < 0)
        return fault_set(fault, FAULT_BAD_FILE,
                         "'%.100s' is not a list of up to %d integers, such as 1,2,4", text,
                         MAX_LISTED);
    axis->count = (uint64_t)count;
    axis->listed = arena_copy(arena, numbers, axis->count, sizeof(*numbers));
    return 0;
}

static int add_axis(struct space *space, struct axis axis, struct arena *arena, struct fault *fault)
{
    if (values_check_name(axis.name, fault) < 0 || values_check_name(axis.macro, fault) < 0)
        return -1;
    if (space_find(space, axis.name) || space_find(space, axis.macro))
        return fault_set(fault, FAULT_BAD_FILE, "%s is declared twice",
                         space_find(space, axis.name) ? axis.name : axis.macro);
    if (space->count == VALUES_MAX)
        return fault_set(fault, FAULT_BAD_FILE, "a space has at most %d parameters", VALUES_MAX);
    axis.name = arena_string(arena, axis.name);
    axis.macro = arena_string(arena, axis.macro);
    space->axes[space->count++] = axis;
    return 0;
}

static int add_declaration(struct space *space, char *fields, bool is_range, struct arena *arena,
                           struct fault *fault)
{
    struct axis axis = { 0 };
    char *rest = NULL;

    axis.macro = strtok_r(fields, blanks, &rest);
    axis.name = strtok_r(NULL, blanks, &rest);
    if (!axis.macro || !axis.name || !rest[strspn(rest, blanks)])
        return fault_set(fault, FAULT_BAD_FILE, "expected a macro, a short name and %s",
                         is_range ? "start:end:step" : "a list of values");
    if ((is_range ? parse_range(&axis, rest, fault) : parse_list(&axis, rest, arena, fault)) < 0)
        return -1;
    return add_axis(space, axis, arena, fault);
}

static void make_blanks_spaces(char *text)
{
    while (*text) {
        const size_t length = text_blank_length(text);

        memset(text, ' ', length);
        text += length ?: 1;
    }
}

/* Whether `word` is the first word of a comment, or of a line in one. Elsewhere it is prose. */
static bool opens_comment(const char *line, const char *word)
{
    while (word > line && word[-1] == ' ')
        word--;
    return word == line || strchr("/*!#", word[-1]);
}

/* A sentence may start with a marker too, but has no values. CUB's own form is never a sentence. */
static bool is_declaration(const char *line, const char *marker, const char *fields)
{
    if (marker - line >= 3 && strncmp(marker - 3, "// ", 3) == 0 && *fields == ' ')
        return true;
    return opens_comment(line, marker) &&
           (strpbrk(fields, "0123456789") || strchr(fields, ':') != strrchr(fields, ':'));
}

static size_t marker_length(const char *text, const char *marker)
{
    return strncasecmp(text, marker, strlen(marker)) == 0 ? strlen(marker) : 0;
}

/* `line` ends where its comment does. */
static int add_comment(struct space *space, char *line, struct arena *arena, struct fault *fault)
{
    for (char *at = strchr(line, '%'); at; at = strchr(at + 1, '%')) {
        const size_t range = marker_length(at, "%RANGE%");
        const size_t length = range ?: marker_length(at, "%VALUES%");

        if (length && is_declaration(line, at, at + length))
            return add_declaration(space, at + length, range > 0, arena, fault);
    }
    return 0;
}

static int add_line(struct space *space, char *line, struct arena *arena, struct fault *fault)
{
    if (!strchr(line, '%'))
        return 0;
    make_blanks_spaces(line);
    for (char *end; (end = strstr(line, "*/")); line = end + strlen("*/")) {
        *end = '\0';
        if (add_comment(space, line, arena, fault) < 0)
            return -1;
    }
    return add_comment(space, line, arena, fault);
}

int space_add_source(struct space *space, const char *text, struct arena *arena,
                     struct fault *fault)
{
    AUTO_FREE char *copy = memory_check(strdup(text));
    char *rest = copy;

    for (size_t number = 1; rest; number++)
        if (add_line(space, strsep(&rest, "\n"), arena, fault) < 0)
            return fault_wrap(fault, "line %zu", number);
    return 0;
}

const struct field space_axis_fields[] = {
    { "name", .types = FIELD_TEXT, .required = true },
    { "macro", .types = FIELD_TEXT },
    { "range", .types = FIELD_TEXT, .required = true, .unless = { "values" } },
    { "values", .types = FIELD_LIST },
    { 0 },
};

static int add_entry(struct space *space, json_t *entry, struct arena *arena, struct fault *fault)
{
    const char *range = document_text(entry, "range");
    json_t *list = json_object_get(entry, "values");
    struct axis axis = { .name = document_text(entry, "name") };

    if (document_check_fields(entry, space_axis_fields, fault) < 0)
        return -1;
    if (!range == !list)
        return fault_set(fault, FAULT_BAD_FILE, "give either \"range\" or \"values\"");
    if ((range ? parse_range(&axis, range, fault) : axis_read_values(&axis, list, arena, fault)) <
        0)
        return -1;
    axis.macro = document_text(entry, "macro") ?: axis.name;
    return add_axis(space, axis, arena, fault);
}

int space_add_json(struct space *space, json_t *list, struct arena *arena, struct fault *fault)
{
    json_t *entry;
    size_t i;

    json_array_foreach(list, i, entry)
        if (add_entry(space, entry, arena, fault) < 0)
            return fault_wrap(fault, "space, entry %zu", i + 1);
    return 0;
}

static json_t *axis_to_json(const struct axis *axis)
{
    json_t *entry = json_pack("{ss ss}", "name", axis->name, "macro", axis->macro), *list;

    if (!axis->listed) {
        json_object_set_new(entry, "range",
                            json_sprintf("%lld:%lld:%lld", (long long)axis->start,
                                         (long long)axis->end, (long long)axis->step));
        return entry;
    }
    list = json_array();
    for (uint64_t i = 0; i < axis->count; i++)
        json_array_append_new(list, axis_value_to_json(axis, axis->listed[i]));
    json_object_set_new(entry, "values", list);
    return entry;
}

json_t *space_to_json(const struct space *space)
{
    json_t *list = json_array();

    for (size_t i = 0; i < space->count; i++)
        json_array_append_new(list, axis_to_json(&space->axes[i]));
    return list;
}

const struct axis *space_find(const struct space *space, const char *name)
{
    for (size_t i = 0; space && i < space->count; i++)
        if (strcmp(space->axes[i].name, name) == 0 || strcmp(space->axes[i].macro, name) == 0)
            return &space->axes[i];
    return NULL;
}

char *space_count_variants(const struct space *space)
{
    unsigned char digits[VALUES_MAX * 19 + 1] = { 1 }; /* least first; 2^63 has 19 */
    size_t length = 1;
    char *text;

    for (size_t i = 0; i < space->count; i++) {
        unsigned __int128 carry = 0;
        size_t at;

        for (at = 0; at < length || carry; at++) {
            carry += (unsigned __int128)digits[at] * space->axes[i].count;
            digits[at] = (unsigned char)(carry % 10);
            carry /= 10;
        }
        length = at;
    }
    while (length > 1 && digits[length - 1] == 0)
        length--;
    text = memory_new(length + 1, 1);
    for (size_t at = 0; at < length; at++)
        text[at] = (char)('0' + digits[length - 1 - at]);
    return text;
}
