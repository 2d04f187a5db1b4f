#include "proto/text.h"

#include <stdint.h>
#include <string.h>

/* The length of the character that starts at `bytes`, or 0 if none does. */
static size_t character_length(const unsigned char *bytes, size_t size)
{
    static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
    size_t length;
    uint32_t code;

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
    return code < least[length] || code > 0x10ffff || (code >> 11) == 0xd800 >> 11 ? 0 : length;
}

static size_t valid_prefix(const char *bytes, size_t size)
{
    size_t at = 0, length;

    while (at < size && (length = character_length((const unsigned char *)bytes + at, size - at)))
        at += length;
    return at;
}

bool text_is_valid(const char *bytes, size_t size)
{
    return valid_prefix(bytes, size) == size;
}

char *text_scrub(char *text)
{
    const size_t size = strlen(text);

    for (size_t at = 0; (at += valid_prefix(text + at, size - at)) < size;)
        text[at] = '?';
    return text;
}
