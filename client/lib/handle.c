/* The handle: its two locks, reconnecting, and surviving a fork. */
#include "client/lib/handle.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <time.h>
#include <unistd.h>

#include "client/lib/cache.h"
#include "client/lib/connection.h"
#include "proto/arguments.h"

enum {
    DEFAULT_TIMEOUT_MS = 2000,
};

struct paramd {
    LIST_ENTRY(paramd) link;
    char *socket_path;
    int timeout_ms;

    /* Held only briefly, so a cached lookup never waits for another thread's round trip. */
    pthread_mutex_t cache_lock;
    struct cache cache;

    pthread_mutex_t connection_lock;
    struct connection connection;
    uint32_t last_id;
};

static LIST_HEAD(, paramd) handles;
static pthread_mutex_t handles_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t set_up_once = PTHREAD_ONCE_INIT;
static bool has_fork_handlers;
static int64_t first_use_ns;

static void before_fork(void)
{
    paramd *client;

    pthread_mutex_lock(&handles_lock);
    LIST_FOREACH(client, &handles, link)
        pthread_mutex_lock(&client->cache_lock);
}

static void after_fork_in_parent(void)
{
    paramd *client;

    LIST_FOREACH(client, &handles, link)
        pthread_mutex_unlock(&client->cache_lock);
    pthread_mutex_unlock(&handles_lock);
}

/* The child must not read replies that are meant for its parent. If a thread was using the
 * connection, its memory cannot be trusted, and is left behind; a fork never waits for a reply. */
static void after_fork_in_child(void)
{
    paramd *client;

    LIST_FOREACH(client, &handles, link) {
        if (pthread_mutex_trylock(&client->connection_lock) == 0) {
            connection_close(&client->connection);
            pthread_mutex_unlock(&client->connection_lock);
        } else {
            descriptor_close(&client->connection.socket);
            descriptor_close(&client->connection.passed);
            client->connection = CONNECTION_CLOSED;
            client->connection_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
        }
    }
    after_fork_in_parent();
}

static void set_up(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    first_use_ns = (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
    has_fork_handlers = pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) == 0;
}

int paramd_open(paramd **out, const char *socket_path, int timeout_ms)
{
    struct sockaddr_un address;
    paramd *client;

    if (!out)
        return PARAMD_EINVAL;
    *out = NULL;
    if (timeout_ms < 0 || (socket_path && !address_from_path(&address, socket_path)))
        return PARAMD_EINVAL;
    pthread_once(&set_up_once, set_up);
    client = has_fork_handlers ? calloc(1, sizeof(*client)) : NULL;
    if (!client)
        return PARAMD_ENOMEM;
    client->socket_path = socket_path ? strdup(socket_path) : NULL;
    if (socket_path && !client->socket_path) {
        free(client);
        return PARAMD_ENOMEM;
    }
    client->timeout_ms = timeout_ms ?: DEFAULT_TIMEOUT_MS;
    client->connection = CONNECTION_CLOSED;
    pthread_mutex_init(&client->cache_lock, NULL);
    pthread_mutex_init(&client->connection_lock, NULL);

    pthread_mutex_lock(&handles_lock);
    LIST_INSERT_HEAD(&handles, client, link);
    pthread_mutex_unlock(&handles_lock);
    *out = client;
    return 0;
}

void paramd_close(paramd *client)
{
    if (!client)
        return;
    pthread_mutex_lock(&handles_lock);
    LIST_REMOVE(client, link);
    pthread_mutex_unlock(&handles_lock);
    connection_close(&client->connection);
    cache_free(&client->cache);
    pthread_mutex_destroy(&client->cache_lock);
    pthread_mutex_destroy(&client->connection_lock);
    free(client->socket_path);
    free(client);
}

static int exchange(paramd *client, const struct buffer *request, uint32_t id,
                    struct message *reply, int64_t deadline)
{
    int r = connection_send(&client->connection, request, deadline);

    if (r == 0)
        r = connection_receive(&client->connection, reply, deadline);
    if (r != 0 || (reply->kind == MESSAGE_REPLY && reply->id == id))
        return r;
    /* The daemon's last word on a connection that it refuses answers no request. */
    return reply->id == 0 && reply->error_code ? PARAMD_EBUSY : PARAMD_EPROTOCOL;
}

void handle_pack_process(struct buffer *request)
{
    pack_word(request, argument_name(ARG_PROCESS));
    pack_integer(request, first_use_ns + getpid());
}

static int connect_and_greet(paramd *client, int64_t deadline)
{
    struct connection *connection = &client->connection;
    struct buffer request = { 0 };
    struct message reply;
    int r;

    message_begin_request(&request, UINT32_MAX, "hello");
    pack_map(&request, 2);
    handle_pack_process(&request);
    pack_word(&request, argument_name(ARG_COUNTER));
    pack_true(&request);
    r = connection_open(connection, client->socket_path, deadline);
    if (r == 0)
        r = exchange(client, &request, UINT32_MAX, &reply, deadline);
    buffer_free(&request);
    if (r < 0)
        return r;

    pthread_mutex_lock(&client->cache_lock);
    cache_follow(&client->cache, descriptor_get(&connection->passed));
    pthread_mutex_unlock(&client->cache_lock);
    descriptor_close(&connection->passed);
    return 0;
}

static int ask_once(paramd *client, const struct handle_request *request,
                    const struct buffer *bytes, int64_t deadline)
{
    int r = client->connection.socket.is_open ? 0 : connect_and_greet(client, deadline);
    /* Read first: if the tables change meanwhile, the answer is cached as already out of date. */
    const uint64_t generation = cache_generation(&client->cache);
    struct message reply;

    if (r == 0)
        r = exchange(client, bytes, client->last_id, &reply, deadline + request->wait_ms);
    if (r == 0)
        r = request->read(request->context, &reply, generation);
    if (r != 0)
        connection_close(&client->connection); /* a late reply must not answer the next question */
    return r;
}

static int ask_locked(paramd *client, const struct handle_request *request, int64_t deadline)
{
    struct buffer bytes = { 0 };
    int r;

    client->last_id = client->last_id % INT32_MAX + 1;
    r = request->pack(request->context, client->last_id, &bytes);
    if (r == 0)
        r = ask_once(client, request, &bytes, deadline);
    /* The daemon may have a successor, or the program may have closed our socket. */
    if (r == PARAMD_ENODAEMON)
        r = ask_once(client, request, &bytes, deadline);
    buffer_free(&bytes);
    return r;
}

int handle_ask(paramd *client, const struct handle_request *request)
{
    const int64_t deadline = deadline_after(client->timeout_ms);
    const int callers_errno = errno;
    int r = PARAMD_ETIMEOUT, cancel_state;
    struct timespec until;

    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += client->timeout_ms % 1000 * 1000000L;
    until.tv_sec += client->timeout_ms / 1000 + until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    /* A thread cancelled while it waits would leave the lock held. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    if (pthread_mutex_timedlock(&client->connection_lock, &until) == 0) {
        r = ask_locked(client, request, deadline);
        pthread_mutex_unlock(&client->connection_lock);
    }
    pthread_setcancelstate(cancel_state, NULL);
    errno = callers_errno;
    return r;
}

int handle_connect(const paramd *client, struct connection *connection, int64_t *deadline)
{
    *deadline = deadline_after(client->timeout_ms);
    return connection_open(connection, client->socket_path, *deadline);
}

paramd_params *handle_recall(paramd *client, const struct question_key *key)
{
    paramd_params *params;

    pthread_mutex_lock(&client->cache_lock);
    params = cache_find(&client->cache, key);
    pthread_mutex_unlock(&client->cache_lock);
    return params;
}

void handle_remember(paramd *client, const struct question_key *key, uint64_t generation,
                     paramd_params *params)
{
    pthread_mutex_lock(&client->cache_lock);
    cache_add(&client->cache, key, generation, params);
    pthread_mutex_unlock(&client->cache_lock);
}
