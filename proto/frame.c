#include "proto/frame.h"

#include <stdbool.h>

enum counted {
    COUNTS_BYTES,
    COUNTS_ITEMS,
    COUNTS_PAIRS,
};

/* What follows a value's first byte. */
struct layout {
    uint8_t count_bytes; /* the width of a big-endian count */
    uint8_t fixed_bytes; /* besides what is counted */
    uint8_t counted;
    uint8_t count; /* if the first byte holds it */
};

enum {
    FIRST_TAG = 0xc0,
    NEVER_USED = 0xc1,
};

static struct layout layout_of(unsigned char first)
{
    /* clang-format off */
    static const struct layout tagged[32] = {
        [0x04] = { 1, 0, COUNTS_BYTES, 0 }, /* bin */
        [0x05] = { 2, 0, COUNTS_BYTES, 0 }, [0x06] = { 4, 0, COUNTS_BYTES, 0 },
        [0x07] = { 1, 1, COUNTS_BYTES, 0 }, /* ext */
        [0x08] = { 2, 1, COUNTS_BYTES, 0 }, [0x09] = { 4, 1, COUNTS_BYTES, 0 },
        [0x0a].fixed_bytes = 4, [0x0b].fixed_bytes = 8, /* float */
        [0x0c].fixed_bytes = 1, [0x0d].fixed_bytes = 2, /* uint */
        [0x0e].fixed_bytes = 4, [0x0f].fixed_bytes = 8,
        [0x10].fixed_bytes = 1, [0x11].fixed_bytes = 2, /* int */
        [0x12].fixed_bytes = 4, [0x13].fixed_bytes = 8,
        [0x14].fixed_bytes = 2, [0x15].fixed_bytes = 3, /* fixext */
        [0x16].fixed_bytes = 5, [0x17].fixed_bytes = 9, [0x18].fixed_bytes = 17,
        [0x19] = { 1, 0, COUNTS_BYTES, 0 }, /* str */
        [0x1a] = { 2, 0, COUNTS_BYTES, 0 }, [0x1b] = { 4, 0, COUNTS_BYTES, 0 },
        [0x1c] = { 2, 0, COUNTS_ITEMS, 0 }, [0x1d] = { 4, 0, COUNTS_ITEMS, 0 }, /* array */
        [0x1e] = { 2, 0, COUNTS_PAIRS, 0 }, [0x1f] = { 4, 0, COUNTS_PAIRS, 0 }, /* map */
    };
    /* clang-format on */

    if (first < 0x80 || first >= 0xe0)
        return (struct layout){ 0 };
    if (first < 0xa0)
        return (struct layout){ 0, 0, first < 0x90 ? COUNTS_PAIRS : COUNTS_ITEMS, first & 0x0f };
    if (first < FIRST_TAG)
        return (struct layout){ 0, 0, COUNTS_BYTES, first & 0x1f };
    return tagged[first - FIRST_TAG];
}

/* Counts one value off, and opens it if it holds others. True when the frame has ended. */
static bool count_off(struct frame_scanner *scanner, uint32_t children)
{
    if (scanner->depth) {
        scanner->left[scanner->depth - 1]--;
        scanner->outstanding--;
    }
    if (children) {
        scanner->left[scanner->depth++] = children;
        scanner->outstanding += children;
    }
    while (scanner->depth && scanner->left[scanner->depth - 1] == 0)
        scanner->depth--;
    return scanner->depth == 0;
}

enum frame_state frame_scan(struct frame_scanner *scanner, const char *bytes, size_t size,
                            uint32_t max_bytes, uint32_t max_depth)
{
    while (scanner->length < size) {
        const unsigned char *at = (const unsigned char *)bytes + scanner->length;
        const struct layout layout = layout_of(*at);
        uint64_t end = (uint64_t)scanner->length + 1 + layout.count_bytes;
        uint64_t count = layout.count, children;

        if (*at == NEVER_USED)
            return FRAME_MALFORMED;
        if (end > size)
            return FRAME_PARTIAL;
        for (size_t i = 1; i <= layout.count_bytes; i++)
            count = count << 8 | at[i];
        children = count * layout.counted;
        end += layout.fixed_bytes + (layout.counted == COUNTS_BYTES ? count : 0);

        /* Each value that is still to come takes at least a byte. */
        if (end + children + scanner->outstanding - (scanner->depth > 0) > max_bytes)
            return FRAME_TOO_BIG;
        if (layout.counted != COUNTS_BYTES && scanner->depth == max_depth)
            return FRAME_TOO_DEEP;
        if (end > size)
            return FRAME_PARTIAL;
        scanner->length = (uint32_t)end;
        if (count_off(scanner, (uint32_t)children))
            return FRAME_COMPLETE;
    }
    return FRAME_PARTIAL;
}
