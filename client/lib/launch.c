/* Carries the JSON texts about Triton's launches to the daemon and back. */
#include <stdlib.h>

#include "client/lib/handle.h"
#include "proto/arguments.h"

struct exchange {
    const char *method, *request;
    char **reply;
    int refusal;
};

static int pack_request(void *context, uint32_t id, struct buffer *out)
{
    const struct exchange *exchange = context;

    message_begin_request(out, id, exchange->method);
    pack_map(out, 1);
    pack_word(out, argument_name(ARG_REQUEST));
    pack_text(out, exchange->request);
    return out->size > FRAME_REQUEST_BYTES ? PARAMD_EINVAL : 0;
}

/* A refusal is no failure here, as that would end the connection and so its claims. */
static int read_reply(void *context, const struct message *reply, uint64_t generation)
{
    struct exchange *exchange = context;
    const char *text = reply->error_code ? reply->error_message : object_text(reply->body);

    (void)generation;
    if (!text)
        return PARAMD_EPROTOCOL;
    if (reply->error_code)
        exchange->refusal = params_error_code(reply->error_code);
    *exchange->reply = strdup(text);
    return *exchange->reply ? 0 : PARAMD_ENOMEM;
}

static int ask(paramd *client, const char *method, const char *request, char **reply)
{
    struct exchange exchange = { method, request, reply, 0 };

    if (reply)
        *reply = NULL;
    if (!client || !request || !reply)
        return PARAMD_EINVAL;
    return handle_ask(client, &(struct handle_request){ pack_request, read_reply, &exchange, 0 })
               ?: exchange.refusal;
}

int paramd_launch_winners(paramd *client, const char *request, char **reply)
{
    return ask(client, "launch_winners", request, reply);
}

int paramd_launch_evidence(paramd *client, const char *request, char **reply)
{
    return ask(client, "launch_evidence", request, reply);
}

void paramd_launch_free(char *reply)
{
    free(reply);
}
