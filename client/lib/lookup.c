/* A lookup: from the cache if it is there, and else from the daemon. */
#include <strings.h>

#include "client/lib/handle.h"

struct lookup {
    paramd *client;
    const struct question *question;
    const struct question_key *key;
    paramd_params *answer;
};

static int pack_lookup(void *context, uint32_t id, struct buffer *out)
{
    const struct lookup *lookup = context;

    return question_pack(lookup->question, id, out);
}

/* Triton's records come and go without a change of generation. */
static bool is_triton(const char *kernel)
{
    return kernel && strncasecmp(kernel, "triton/", strlen("triton/")) == 0;
}

static bool may_be_cached(const struct lookup *lookup)
{
    const paramd_params *answer = lookup->answer;

    if (answer->code == PARAMD_EBUSY || is_triton(lookup->question->kernel))
        return false;
    return answer->code < 0 || !is_triton(paramd_params_info(answer, "kernel"));
}

static int read_answer(void *context, const struct message *reply, uint64_t generation)
{
    struct lookup *lookup = context;
    const int r = params_from_reply(reply, &lookup->answer);

    if (r == 0 && may_be_cached(lookup))
        handle_remember(lookup->client, lookup->key, generation, lookup->answer);
    return r;
}

int paramd_lookup_for(paramd *client, const char *library_version, const char *device,
                      const char *kernel, const char *precision, const char *shape,
                      paramd_params **out)
{
    const struct question question = { kernel, device, precision, shape, library_version };
    struct question_key key;
    struct lookup lookup = { client, &question, &key, NULL };
    int r = 0;

    if (out)
        *out = NULL;
    if (!client || !kernel || !out || question_make_key(&question, &key) < 0)
        return PARAMD_EINVAL;
    lookup.answer = handle_recall(client, &key);
    if (!lookup.answer)
        r = handle_ask(client, &(struct handle_request){ pack_lookup, read_answer, &lookup, 0 });
    if (r != 0)
        return r;
    r = lookup.answer->code;
    if (r < 0)
        paramd_params_free(lookup.answer);
    else
        *out = lookup.answer;
    return r;
}

int paramd_lookup(paramd *client, const char *device, const char *kernel, const char *precision,
                  const char *shape, paramd_params **out)
{
    return paramd_lookup_for(client, NULL, device, kernel, precision, shape, out);
}
