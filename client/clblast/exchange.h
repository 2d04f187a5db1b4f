/* Questions to the daemon. A connection lasts for one exchange, so that no descriptor of ours is
 * open while the program runs its own code. Results are 0 or a PARAMD_E* code. */
#pragma once

#include <stdatomic.h>

#include "client/lib/connection.h"

struct exchange {
    struct connection connection;

    /* The program's threads share one allowance of waiting, which a timeout uses up. After that
     * their exchanges never wait. A thread of our own can afford to wait. */
    bool is_in_background;

    bool was_sent; /* the last request, wholly */
};

/* How many replies all exchanges have had. */
extern atomic_uint exchange_replies;

/* Close it whatever this returns. */
int exchange_open(struct exchange *exchange, bool is_in_background);
void exchange_close(struct exchange *exchange);

/* The result lives in the connection's zone until the next question. A refusal is PARAMD_EBUSY if
 * it is worth asking again later, and otherwise PARAMD_EINVAL. */
int exchange_ask(struct exchange *exchange, const struct buffer *request,
                 const msgpack_object **result);

/* What is left of the allowance. */
int exchange_patience_ms(void);
void exchange_lose_patience(void);
void exchange_regain_patience(void);
