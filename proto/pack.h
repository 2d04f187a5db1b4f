/* Writes MessagePack into a buffer. Inline, so that msgpack-c's callback compiles away. */
#pragma once

#include <msgpack.h>

#include "proto/buffer.h"
#include "tables/base/text.h"

static inline int pack_write(void *buffer, const char *bytes, size_t size)
{
    buffer_append(buffer, bytes, size);
    return 0;
}

#define PACKER(buffer) (&(msgpack_packer){ (buffer), pack_write })

static inline void pack_array(struct buffer *out, size_t count)
{
    msgpack_pack_array(PACKER(out), count);
}

static inline void pack_map(struct buffer *out, size_t count)
{
    msgpack_pack_map(PACKER(out), count);
}

static inline void pack_integer(struct buffer *out, int64_t number)
{
    msgpack_pack_int64(PACKER(out), number);
}

static inline void pack_nil(struct buffer *out)
{
    msgpack_pack_nil(PACKER(out));
}

static inline void pack_true(struct buffer *out)
{
    msgpack_pack_true(PACKER(out));
}

/* For text that is known to be UTF-8. */
static inline void pack_word(struct buffer *out, const char *word)
{
    msgpack_pack_str(PACKER(out), strlen(word));
    buffer_append(out, word, strlen(word));
}

/* For any text, such as a file's name: bytes that are not UTF-8 go out as '?'. */
static inline void pack_text(struct buffer *out, const char *text)
{
    pack_word(out, text);
    if (!out->failed)
        text_scrub_bytes(out->data + out->size - strlen(text), strlen(text));
}
