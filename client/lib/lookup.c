/* A lookup: from the cache if it is there, and else from the daemon. */
#include <strings.h>

#include "client/lib/handle.h"
#include "client/lib/visible.h"
#include "proto/arguments.h"

struct lookup {
    paramd *client;
    struct question *question;
    const struct question_key *key;
    paramd_params *answer;

    char selector[VISIBLE_SELECTOR_BYTES]; /* the daemon's name for the device */
    int device_error;
};

static int pack_lookup(void *context, uint32_t id, struct buffer *out)
{
    const struct lookup *lookup = context;

    return question_pack(lookup->question, id, out);
}

/* Triton's records come and go without a change of generation. */
static bool is_autotune(const char *kernel)
{
    return kernel && strncasecmp(kernel, "triton/", strlen("triton/")) == 0;
}

static bool may_be_cached(const struct lookup *lookup)
{
    const paramd_params *answer = lookup->answer;

    if (answer->code == PARAMD_EBUSY || is_autotune(lookup->question->kernel))
        return false;
    return answer->code < 0 || !is_autotune(paramd_params_info(answer, "kernel"));
}

static int read_answer(void *context, const struct message *reply, uint64_t generation)
{
    struct lookup *lookup = context;
    const int r = params_from_reply(reply, &lookup->answer);

    if (r == 0 && may_be_cached(lookup))
        handle_remember(lookup->client, lookup->key, generation, lookup->answer);
    return r;
}

/* Each reload probes the devices again, which may take longer than the handle's timeout. */
static int pack_devices(void *context, uint32_t id, struct buffer *out)
{
    (void)context;
    message_begin_request(out, id, "devices");
    pack_map(out, 1);
    pack_word(out, argument_name(ARG_PROBE));
    msgpack_pack_false(PACKER(out));
    return 0;
}

static int read_devices(void *context, const struct message *reply, uint64_t generation)
{
    struct lookup *lookup = context;

    (void)generation;
    if (reply->error_code)
        lookup->device_error = PARAMD_EBUSY;
    else if (!visible_translate(reply->body, lookup->question->device, lookup->selector))
        lookup->device_error = PARAMD_EDEVICE;
    return 0;
}

static int ask(struct lookup *lookup)
{
    if (visible_may_differ(lookup->question->device)) {
        const struct handle_request devices = { pack_devices, read_devices, lookup, 0 };
        const int r = handle_ask(lookup->client, &devices);

        if (r != 0 || lookup->device_error)
            return r ?: lookup->device_error;
        lookup->question->device = lookup->selector;
    }
    return handle_ask(lookup->client,
                      &(struct handle_request){ pack_lookup, read_answer, lookup, 0 });
}

int paramd_lookup_for(paramd *client, const char *library_version, const char *device,
                      const char *kernel, const char *precision, const char *shape,
                      paramd_params **out)
{
    struct question question = { kernel, device,          precision,
                                 shape,  library_version, visible_hash(device) };
    struct question_key key;
    struct lookup lookup = { .client = client, .question = &question, .key = &key };
    int r = 0;

    if (out)
        *out = NULL;
    if (!client || !kernel || !out || question_make_key(&question, &key) < 0)
        return PARAMD_EINVAL;
    lookup.answer = handle_recall(client, &key);
    if (!lookup.answer)
        r = ask(&lookup);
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
