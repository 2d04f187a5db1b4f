#include "tables/base/text.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

#include "tables/base/memory.h"

struct code_range {
    uint32_t first, last;
};

/* The length of the character that starts at `text`, or 0 if none does. */
static size_t decode(const char *text, size_t size, uint32_t *out)
{
    static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
    const unsigned char *bytes = (const unsigned char *)text;
    size_t length;
    uint32_t code;

    *out = bytes[0];
    if (bytes[0] < 0x80)
        return bytes[0] != 0;
    length = (size_t)__builtin_clz(~((unsigned)bytes[0] << 24));
    if (length < 2 || length > 4 || length > size)
        return 0;
    code = bytes[0] & 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    *out = code;
    return code < least[length] || code > 0x10ffff || (code >> 11) == 0xd800 >> 11 ? 0 : length;
}

static bool is_plain_ascii(const char bytes[8])
{
    uint64_t word;

    memcpy(&word, bytes, sizeof(word));
    /* The subtraction sets a high bit if any byte is zero. */
    return !((word | (word - UINT64_C(0x0101010101010101))) & UINT64_C(0x8080808080808080));
}

static size_t valid_prefix(const char *bytes, size_t size)
{
    size_t at = 0, length;
    uint32_t code;

    while (size - at >= 8 && is_plain_ascii(bytes + at))
        at += 8;
    while (at < size && (length = decode(bytes + at, size - at, &code)))
        at += length;
    return at;
}

bool text_is_valid(const char *bytes, size_t size)
{
    return valid_prefix(bytes, size) == size;
}

void text_scrub_bytes(char *bytes, size_t size)
{
    for (size_t at = 0; (at += valid_prefix(bytes + at, size - at)) < size;)
        bytes[at] = '?';
}

char *text_scrub(char *text)
{
    text_scrub_bytes(text, strlen(text));
    return text;
}

/* The length of the first character if it is in one of the ranges, else 0. */
static size_t length_if_among(const char *text, const struct code_range *ranges, size_t count)
{
    uint32_t code;
    const size_t length = decode(text, SIZE_MAX, &code); /* it stops at the terminator */

    for (size_t i = 0; i < count; i++)
        if (code >= ranges[i].first && code <= ranges[i].last)
            return length;
    return 0;
}

/* Controls, line separators, and the invisible characters that reorder or hide text. */
size_t text_control_length(const char *text)
{
    static const struct code_range controls[] = {
        { 0x01, 0x1f },     { 0x7f, 0x9f },     { 0xad, 0xad },       { 0x61c, 0x61c },
        { 0x180e, 0x180e }, { 0x200b, 0x200f }, { 0x2028, 0x202e },   { 0x2060, 0x206f },
        { 0xfeff, 0xfeff }, { 0xfff9, 0xfffb }, { 0xe0000, 0xe007f },
    };

    return length_if_among(text, controls, COUNT_OF(controls));
}

char *text_make_printable(char *text)
{
    char *to = text;

    for (const char *from = text_scrub(text); *from;) {
        const size_t control = text_control_length(from);

        *to++ = (char)(control ? '?' : *from);
        from += control ?: 1;
    }
    *to = '\0';
    return text;
}

size_t text_blank_length(const char *text)
{
    static const struct code_range spaces[] = {
        { ' ', ' ' },       { 0xa0, 0xa0 },     { 0x1680, 0x1680 }, { 0x2000, 0x200a },
        { 0x202f, 0x202f }, { 0x205f, 0x205f }, { 0x3000, 0x3000 }, { 0xfe00, 0xfe0f },
    };

    if (*text > ' ' && *text < 0x7f)
        return 0;
    return length_if_among(text, spaces, COUNT_OF(spaces)) ?: text_control_length(text);
}

size_t text_dash_length(const char *text)
{
    static const struct code_range dashes[] = { { 0x2010, 0x2015 }, { 0x2212, 0x2212 } };

    return length_if_among(text, dashes, COUNT_OF(dashes));
}

bool text_is_blank(const char *text)
{
    for (size_t length; (length = text_blank_length(text));)
        text += length;
    return !*text;
}

bool text_is_plain_word(const char *text)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+-/:";

    return *text && !text[strspn(text, plain)];
}

size_t text_word_length(const char *text)
{
    size_t length = 0;

    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}
