/* A decoded reply to a lookup. Immutable, and shared by the cache and its callers. */
#pragma once

#include <stdatomic.h>

#include "client/lib/paramd.h"
#include "proto/message.h"

enum {
    PARAMS_MAX = 64,
    PARAMS_INFO_FIELDS = 7,
};

struct paramd_params {
    atomic_uint references;
    int code; /* a refusal is cached like an answer, so that it too costs nothing to repeat */
    struct buffer text;
    struct params_label {
        uint32_t name, text;
        int type;
        double number;
    } * labels;
    size_t label_count;

    /* Offsets into `text`. An empty one is absent. */
    uint32_t defines, info[PARAMS_INFO_FIELDS];
    size_t count;
    struct params_pair {
        uint32_t name;
        int64_t value;
    } pairs[];
};

/* The PARAMD_E* code for an error in a reply. */
int params_error_code(const char *wire_code);

/* Fails only if the reply is malformed or memory is short. A refusal is in (*out)->code. */
int params_from_reply(const struct message *reply, paramd_params **out);

static inline paramd_params *params_share(paramd_params *params)
{
    atomic_fetch_add_explicit(&params->references, 1, memory_order_relaxed);
    return params;
}
