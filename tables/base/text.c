#include "tables/base/text.h"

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

    while (size - at >= 8 && is_plain_ascii(bytes + at))
        at += 8;
    while (at < size && (length = character_length((const unsigned char *)bytes + at, size - at)))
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
