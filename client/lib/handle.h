/* What the rest of the library may do with a handle. */
#pragma once

#include "client/lib/connection.h"
#include "client/lib/params.h"
#include "client/lib/question.h"

/* The callbacks return 0 or a PARAMD_E* code. A failure of `read` ends the connection. */
struct handle_request {
    int (*pack)(void *context, uint32_t id, struct buffer *out);
    /* `generation` is the daemon's from before the request was sent. */
    int (*read)(void *context, const struct message *reply, uint64_t generation);
    void *context;
    int wait_ms; /* how much later than the handle's timeout the reply may come */
};

/* Makes one round trip, connecting if it needs to. */
int handle_ask(paramd *client, const struct handle_request *request);

/* Opens another connection to the handle's daemon, and sets the deadline for the whole call. */
int handle_connect(const paramd *client, struct connection *connection, int64_t *deadline);

/* The handle's cache. The caller frees a recalled answer. */
paramd_params *handle_recall(paramd *client, const struct question_key *key);
void handle_remember(paramd *client, const struct question_key *key, uint64_t generation,
                     paramd_params *params);

/* Adds the argument that tells this process from others, even if the daemon cannot see its pid. */
void handle_pack_process(struct buffer *request);
