#include "client/lib/question.h"

#include <errno.h>
#include <stdlib.h>

#include "proto/arguments.h"

int question_make_key(const struct question *question, struct question_key *key)
{
    const char *const parts[] = { question->kernel, question->device, question->precision,
                                  question->shape, question->library_version };
    size_t size = sizeof(question->numbering);
    uint64_t hash = 0, word;

    memcpy(key->bytes, &question->numbering, size);
    for (size_t i = 0; i < sizeof(parts) / sizeof(*parts); i++) {
        const size_t length = parts[i] ? strlen(parts[i]) : 0;

        if (length >= QUESTION_MAX_BYTES - size)
            return PARAMD_EINVAL;
        if (length)
            memcpy(key->bytes + size, parts[i], length);
        size += length;
        key->bytes[size++] = '\0';
    }
    memset(key->bytes + size, 0, sizeof(word));
    for (size_t at = 0; at < size; at += sizeof(word)) {
        memcpy(&word, key->bytes + at, sizeof(word));
        hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    key->hash = hash;
    key->size = size;
    return 0;
}

static bool is_given(const char *text)
{
    return text && *text;
}

static int pack_shape(struct buffer *out, const char *text)
{
    size_t axes = 1;

    for (const char *at = text; *at; at++)
        axes += *at == ',';
    pack_word(out, argument_name(ARG_SHAPE));
    pack_map(out, axes);
    for (; axes > 0; axes--) {
        const char *name = text + strspn(text, " "), *digits = name + strcspn(name, "=,");
        char *end;

        if (*digits++ != '=')
            return PARAMD_EINVAL;
        msgpack_pack_str(PACKER(out), (size_t)(digits - name - 1));
        buffer_append(out, name, (size_t)(digits - name - 1));
        errno = 0;
        pack_integer(out, strtoll(digits, &end, 10));
        if (end == digits || errno || *end != (axes > 1 ? ',' : '\0'))
            return PARAMD_EINVAL;
        text = end + 1;
    }
    return 0;
}

static void pack_if_given(struct buffer *out, enum argument argument, const char *text)
{
    if (is_given(text)) {
        pack_word(out, argument_name(argument));
        pack_text(out, text);
    }
}

int question_pack(const struct question *question, uint32_t id, struct buffer *out)
{
    message_begin_request(out, id, "lookup");
    pack_map(out, is_given(question->kernel) + is_given(question->device) +
                      is_given(question->precision) + is_given(question->shape) +
                      is_given(question->library_version));
    pack_if_given(out, ARG_KERNEL, question->kernel);
    pack_if_given(out, ARG_DEVICE, question->device);
    pack_if_given(out, ARG_PRECISION, question->precision);
    pack_if_given(out, ARG_LIBRARY_VERSION, question->library_version);
    return is_given(question->shape) ? pack_shape(out, question->shape) : 0;
}
