/* Finds where a MessagePack value ends, without allocating.
 *
 * msgpack-c allocates what a header states before the data arrives, so five bytes could ask it for
 * 128 GiB. It is given only frames that are whole and within bounds. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    FRAME_REQUEST_BYTES = 64 * 1024,
    FRAME_REQUEST_DEPTH = 8,
    FRAME_REPLY_BYTES = 64 * 1024 * 1024,
    FRAME_REPLY_DEPTH = 24,
};

enum frame_state {
    FRAME_PARTIAL,
    FRAME_COMPLETE,
    FRAME_TOO_BIG,
    FRAME_TOO_DEEP,
    FRAME_MALFORMED,
};

/* Zeroed, it is at the start of a frame. It keeps its place between calls, so a frame that
 * arrives a byte at a time is still read only once. */
struct frame_scanner {
    uint32_t length;      /* of the frame, so far */
    uint32_t outstanding; /* values promised and not yet seen, at all depths */
    uint32_t depth;
    uint32_t left[FRAME_REPLY_DEPTH]; /* in each open array or map */
};

/* `bytes` starts at the frame. After FRAME_COMPLETE, `length` is its size. */
enum frame_state frame_scan(struct frame_scanner *scanner, const char *bytes, size_t size,
                            uint32_t max_bytes, uint32_t max_depth);

/* Returns the complete frame's size, and moves on to the next frame. */
static inline size_t frame_take(struct frame_scanner *scanner)
{
    const size_t length = scanner->length;

    scanner->length = 0;
    return length;
}
