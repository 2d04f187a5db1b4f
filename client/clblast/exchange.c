#include "client/clblast/exchange.h"

#include <sys/param.h>

#include "client/clblast/settings.h"

enum {
    BACKGROUND_TIMEOUT_MS = 2000,
};

atomic_uint exchange_replies;
static atomic_bool has_timed_out;

int exchange_patience_ms(void)
{
    return has_timed_out ? 0 : settings()->timeout_ms;
}

void exchange_lose_patience(void)
{
    has_timed_out = true;
}

void exchange_regain_patience(void)
{
    has_timed_out = false;
}

static int64_t deadline_of(const struct exchange *exchange)
{
    if (exchange->is_in_background)
        return deadline_after(MAX(BACKGROUND_TIMEOUT_MS, settings()->timeout_ms));
    return deadline_after(exchange_patience_ms());
}

static int note_timeout(const struct exchange *exchange, int r)
{
    if (r == PARAMD_ETIMEOUT && !exchange->is_in_background)
        exchange_lose_patience();
    return r;
}

int exchange_open(struct exchange *exchange, bool is_in_background)
{
    *exchange = (struct exchange){ .is_in_background = is_in_background };
    return note_timeout(exchange, connection_follow(&exchange->connection, &settings()->route,
                                                    deadline_of(exchange)));
}

void exchange_close(struct exchange *exchange)
{
    connection_close(&exchange->connection);
}

int exchange_ask(struct exchange *exchange, const struct buffer *request,
                 const msgpack_object **result)
{
    const int64_t deadline = deadline_of(exchange);
    struct message reply;
    int r = connection_send(&exchange->connection, request, deadline);

    exchange->was_sent = r == 0;
    if (r == 0)
        r = connection_receive(&exchange->connection, &reply, deadline);
    if (r != 0)
        return note_timeout(exchange, r);
    exchange_replies++;
    if (reply.error_code)
        return strcmp(reply.error_code, "busy") == 0 ? PARAMD_EBUSY : PARAMD_EINVAL;
    *result = reply.body;
    return 0;
}
