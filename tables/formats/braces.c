#include "tables/formats/braces.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tables/base/text.h"

enum {
    MAX_NESTING = 16,
    MAX_QUOTED = 40,
};

struct braces braces_start(const char *text, struct fault *fault)
{
    return (struct braces){ .at = text, .line = 1, .fault = fault };
}

void braces_end(struct braces *reader)
{
    arena_free(&reader->arena);
}

static void advance(struct braces *reader, const char *to)
{
    for (; reader->at < to; reader->at++)
        reader->line += *reader->at == '\n';
}

static void skip_line(struct braces *reader)
{
    reader->at += strcspn(reader->at, "\r\n");
}

/* Returns the first character that is neither space nor comment. */
static char peek(struct braces *reader)
{
    for (;;) {
        advance(reader, reader->at + strspn(reader->at, " \t\r\n\f\v"));
        if (strncmp(reader->at, "//", 2) == 0) {
            skip_line(reader);
        } else if (strncmp(reader->at, "/*", 2) == 0) {
            const char *end = strstr(reader->at + 2, "*/");

            reader->is_mid_statement |= !end;
            advance(reader, end ? end + 2 : strchr(reader->at, '\0'));
        } else {
            return *reader->at;
        }
    }
}

static bool accept(struct braces *reader, char wanted)
{
    if (peek(reader) != wanted)
        return false;
    reader->at++;
    return true;
}

static const char *read_word(struct braces *reader)
{
    const char *start;

    do {
        peek(reader);
        start = reader->at;
        reader->at += text_word_length(start);
    } while (strncmp(reader->at, "::", 2) == 0 && (reader->at += 2));
    return memcpy(arena_new(&reader->arena, (size_t)(reader->at - start) + 1, 1), start,
                  (size_t)(reader->at - start));
}

/* The closing quote, or the end of the line if there is none. */
static const char *find_closing_quote(const char *opening)
{
    const char *at = opening + 1;

    while (*at && *at != *opening && *at != '\n')
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return at;
}

/* Outside an initialiser anything goes, since it is not ours to judge. */
static void skip_other_token(struct braces *reader)
{
    const char first = *reader->at;

    if (first == '"' || first == '\'')
        advance(reader, find_closing_quote(reader->at));
    advance(reader, reader->at + (*reader->at != '\0'));
    reader->depth += (first == '{') - (first == '}');
    reader->is_mid_statement = !strchr("{};", first);
}

bool braces_next(struct braces *reader, struct declaration *declaration)
{
    static const struct declaration none = { "", "", 0, false };

    *declaration = none;
    for (char next; (next = peek(reader));) {
        if (next == '#') {
            skip_line(reader);
        } else if (text_word_length(reader->at)) {
            const char *type = declaration->is_assigned ? "" : declaration->name;

            *declaration = (struct declaration){ type, read_word(reader), 0, false };
            reader->is_mid_statement = true;
        } else {
            skip_other_token(reader);
            declaration->line = reader->line;
            if (next == '{')
                return true;
            if (next == '=')
                declaration->is_assigned = true;
            else if (next != '[' && next != ']')
                *declaration = none;
        }
    }
    return false;
}

int braces_check_complete(const struct braces *reader)
{
    if (reader->depth > 0 || reader->is_mid_statement)
        return brace_refuse(reader, reader->fault, "the file ends early; is it cut short?");
    return 0;
}

static int refuse_unexpected(struct braces *reader, const char *expected)
{
    if (!peek(reader))
        return brace_refuse(reader, reader->fault,
                            "the file ends inside a table; is it cut short?");
    return brace_refuse(reader, reader->fault, "expected %s, not '%.*s'", expected,
                        (int)MIN(strcspn(reader->at, " \t\r\n"), MAX_QUOTED), reader->at);
}

/* Moves past the escape sequence at `*at`, which follows a backslash. Zero if it is unknown. */
static char unescape(const char **at)
{
    unsigned code = 0;

    if (strchr("\"'\\?", **at))
        return *(*at)++;
    for (int digits = 0; digits < 3 && **at >= '0' && **at <= '7'; digits++)
        code = code * 8 + (unsigned)(*(*at)++ - '0');
    return (char)code;
}

static int read_text(struct braces *reader, struct brace *item)
{
    const char *at = reader->at + 1, *end = find_closing_quote(reader->at);
    char *text = arena_new(&reader->arena, (size_t)(end - at) + 1, 1);
    size_t length = 0;

    advance(reader, end);
    if (*end != '"')
        return *end ? brace_refuse(item, reader->fault, "a closing quote is missing")
                    : refuse_unexpected(reader, "a quote");
    reader->at++;
    while (at < end) {
        text[length] = *at++;
        if (text[length] == '\\' && !(text[length] = unescape(&at)))
            return brace_refuse(item, reader->fault, "the text has an unknown escape sequence");
        length++;
    }
    if (!text_is_valid(text, length))
        return brace_refuse(item, reader->fault, "the text is not UTF-8");
    item->kind = BRACE_TEXT;
    item->text = text;
    return 0;
}

/* Older CLBlast tables write sizes as 512*512*512. */
static int read_product(struct braces *reader, struct brace *item)
{
    item->kind = BRACE_NUMBER;
    item->number = 1;
    do {
        long long factor;
        char *end;

        peek(reader);
        errno = 0;
        factor = strtoll(reader->at, &end, 0);
        if (end == reader->at || text_word_length(end) || *end == '.')
            return refuse_unexpected(reader, "an integer");
        if (errno || __builtin_mul_overflow(item->number, factor, &item->number))
            return brace_refuse(reader, reader->fault, "the number does not fit 64 bits");
        reader->at = end;
    } while (accept(reader, '*'));
    return 0;
}

static int read_list(struct braces *reader, struct brace *list, int nesting);

static int read_item(struct braces *reader, struct brace *item, int nesting)
{
    const char first = peek(reader);

    *item = (struct brace){ .line = reader->line };
    if (first == '"')
        return read_text(reader, item);
    if (isdigit((unsigned char)first) || first == '-')
        return read_product(reader, item);
    if (text_word_length(reader->at)) {
        item->kind = BRACE_WORD;
        item->text = read_word(reader);
    }
    /* A word before a list is its type, as in Params{1, 64}. */
    if (accept(reader, '{'))
        return read_list(reader, item, nesting + 1);
    return item->text ? 0 : refuse_unexpected(reader, "a value");
}

/* Texts may lack the comma between them: one CLBlast commit lists its names that way. */
static int read_separator(struct braces *reader, const struct brace *last)
{
    if (accept(reader, ',') || peek(reader) == '}' ||
        (last->kind == BRACE_TEXT && peek(reader) == '"'))
        return 0;
    return refuse_unexpected(reader, "',' or '}'");
}

static int read_list(struct braces *reader, struct brace *list, int nesting)
{
    AUTO_FREE struct brace *items = NULL;
    size_t count = 0;
    int r = 0;

    if (nesting > MAX_NESTING)
        return brace_refuse(reader, reader->fault, "braces nest over %d deep", MAX_NESTING);
    for (; r == 0 && !accept(reader, '}'); count++) {
        items = memory_grow(items, count, sizeof(*items));
        r = read_item(reader, &items[count], nesting) ?: read_separator(reader, &items[count]);
    }
    list->kind = BRACE_LIST;
    list->items = arena_copy(&reader->arena, items, count, sizeof(*items));
    list->count = count;
    return r;
}

int braces_read(struct braces *reader, struct brace *list)
{
    *list = (struct brace){ .line = reader->line };
    if (read_list(reader, list, 0) < 0)
        return -1;
    reader->depth--;
    return accept(reader, ';') ? 0 : refuse_unexpected(reader, "';'");
}

bool brace_is(const struct brace *list, const char *kinds)
{
    if (list->kind != BRACE_LIST || list->count != strlen(kinds))
        return false;
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].kind != (enum brace_kind)kinds[i])
            return false;
    return true;
}

bool brace_is_list_of(const struct brace *list, enum brace_kind kind)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].kind != kind)
            return false;
    return list->kind == BRACE_LIST;
}
