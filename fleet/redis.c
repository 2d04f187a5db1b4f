/* A store in Valkey or Redis. Each value has a lifetime, so the server's own eviction applies. */
#include <errno.h>
#include <hiredis/hiredis.h>
#include <stdarg.h>

#include "fleet/store.h"
#include "tables/base/memory.h"

static const struct timeval patience = { .tv_sec = 5 };

static void release(redisReply **reply)
{
    freeReplyObject(*reply);
}

static int hang_up(struct store *store)
{
    redisFree(store->redis);
    store->redis = NULL;
    return -1;
}

static int lose_connection(struct store *store, struct fault *fault)
{
    const bool is_late = store->redis->err == REDIS_ERR_IO && errno == EAGAIN;

    fault_describe(fault, FAULT_STORAGE, "%s",
                   is_late ? "it does not answer" : store->redis->errstr);
    return hang_up(store);
}

/* The server's own words are left out, as they may quote the password. Takes `answer`. */
static int check_step(struct store *store, redisReply *answer, const char *what,
                      struct fault *fault)
{
    AUTO(release) redisReply *reply = answer;

    if (!reply)
        return lose_connection(store, fault);
    if (reply->type != REDIS_REPLY_ERROR)
        return 0;
    fault_describe(fault, FAULT_DENIED, "it refused the %s", what);
    return hang_up(store);
}

static redisReply *log_in(const struct store *store)
{
    if (store->url->user[0])
        return redisCommand(store->redis, "AUTH %s %s", store->url->user, store->password);
    return redisCommand(store->redis, "AUTH %s", store->password);
}

static int connect_to_server(struct store *store, struct fault *fault)
{
    const struct fleet_url *url = store->url;

    store->redis = memory_check(redisConnectWithTimeout(url->host, url->port, patience));
    if (store->redis->err || redisSetTimeout(store->redis, patience) != REDIS_OK)
        return lose_connection(store, fault);
    if (store->password && check_step(store, log_in(store), "password", fault) < 0)
        return -1;
    if (url->database == 0)
        return 0;
    return check_step(store, redisCommand(store->redis, "SELECT %d", url->database),
                      "database's number", fault);
}

/* NULL if there is no reply. An old connection may be to a server that has since restarted, so a
 * new one gets a second try. */
static redisReply *ask(struct store *store, struct fault *fault, const char *format, ...)
{
    redisReply *reply = NULL;
    va_list args;

    for (int tries = store->redis ? 2 : 1; tries > 0 && !reply; tries--) {
        if (!store->redis && connect_to_server(store, fault) < 0)
            break;
        va_start(args, format);
        reply = redisvCommand(store->redis, format, args);
        va_end(args);
        if (!reply)
            lose_connection(store, fault);
    }
    return reply;
}

static int check(const redisReply *reply, struct fault *fault)
{
    if (reply && reply->type == REDIS_REPLY_ERROR)
        return fault_set(fault, FAULT_STORAGE, "%s", reply->str);
    return reply ? 0 : -1;
}

static int get(struct store *store, const char *name, struct buffer *value, struct fault *fault)
{
    const int life = store_life_of(name);
    AUTO(release)
    redisReply *reply = ask(store, fault, "GETEX " STORE_PREFIX "%s EX %d", name, life);

    if (reply && reply->type == REDIS_REPLY_ERROR && strstr(reply->str, "WRONGTYPE"))
        return 1;
    if (check(reply, fault) < 0)
        return -1;
    if (reply->type == REDIS_REPLY_STRING)
        buffer_append(value, reply->str, reply->len);
    return reply->type != REDIS_REPLY_NIL;
}

/* A server without a limit of its own would grow until its host ran out of memory. One that hides
 * its figures is a managed one, which has a limit. */
static int check_room(struct store *store, size_t size, struct fault *fault)
{
    AUTO(release) redisReply *reply = ask(store, fault, "INFO memory");
    const char *used;

    if (!reply)
        return -1;
    if (reply->type != REDIS_REPLY_STRING || !strstr(reply->str, "\nmaxmemory:0\r"))
        return 0;
    used = strstr(reply->str, "\nused_memory:");
    if (used && strtoull(strchr(used, ':') + 1, NULL, 10) + size > store->limit)
        return fault_set(fault, FAULT_STORAGE,
                         "it has reached --fleet-size; with a maxmemory, it could evict instead");
    return 0;
}

static int put(struct store *store, const char *name, const struct buffer *value,
               enum store_mode mode, struct fault *fault)
{
    AUTO(release) redisReply *reply = NULL;

    if (check_room(store, value->size, fault) < 0)
        return -1;
    reply = ask(store, fault,
                mode == STORE_IF_ABSENT ? "SET " STORE_PREFIX "%s %b EX %d NX"
                                        : "SET " STORE_PREFIX "%s %b EX %d",
                name, value->data, value->size, store_life_of(name));
    return check(reply, fault);
}

const struct store_kind redis_store = { .get = get, .put = put };
