#include "daemon/rpc/peer.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemon/log.h"
#include "tables/base/memory.h"

enum {
    READ_BYTES = 16 * 1024,
    UNSENT_ALWAYS = 32 * 1024,
    UNSENT_AT_MOST = 1024 * 1024,
};

static void on_event(uv_poll_t *poll, int status, int events);

static void on_closed(uv_handle_t *handle)
{
    struct peer *peer = handle->data;

    user_refund(peer->user, RESOURCE_CONNECTIONS, 1);
    free(peer);
}

static void close_peer(struct peer *peer)
{
    peer->server->abandon_rpcs(peer);
    fairness_forget(&peer->turn);
    LIST_REMOVE(peer, link);
    uv_close((uv_handle_t *)&peer->poll, on_closed);
    close(peer->fd);
    passing_close(&peer->passing);
    buffer_free(&peer->input);
    buffer_free(&peer->output);
    user_refund(peer->user, RESOURCE_BYTES, peer->billed_bytes);
}

/* A last word to a client that is about to be cut off. It may not get through. */
static void refuse(struct server *server, int fd, const char *user, bool may_send, const char *why)
{
    struct buffer reply = { 0 };

    server->stats.refusals++;
    log_limited("closed a connection of user %s: %s", user, why);
    message_pack_error(&reply, 0, fault_code_name(FAULT_BUSY), why);
    if (may_send)
        send(fd, reply.data, reply.size, MSG_NOSIGNAL);
    buffer_free(&reply);
}

static bool receive(struct peer *peer)
{
    char bytes[READ_BYTES];
    const ssize_t size = read(peer->fd, bytes, sizeof(bytes));

    peer->is_readable = size == READ_BYTES;
    if (size < 0)
        return errno == EAGAIN || errno == EINTR || errno == ECONNRESET;
    peer->input_ended |= size == 0;
    buffer_append(&peer->input, bytes, (size_t)size);
    return !peer->input.failed;
}

static bool flush(struct peer *peer)
{
    ssize_t sent;

    if (peer->output.failed)
        return false;
    if (peer->output.size == 0)
        return true;
    sent = passing_send(&peer->passing, &peer->output);
    if (sent < 0 && (errno == EAGAIN || errno == EINTR))
        return true;
    /* The client has gone. What it sent first, such as its last `record`, is still to be served. */
    if (sent < 0 && (errno == EPIPE || errno == ECONNRESET)) {
        peer->server->abandon_rpcs(peer);
        sent = (ssize_t)peer->output.size;
    }
    if (sent < 0) /* with too many descriptors in flight, the reply goes without one next turn */
        return errno == ETOOMANYREFS;
    buffer_consume(&peer->output, (size_t)sent);
    return true;
}

/* A client may run well ahead of its replies, unless its user is already holding much. */
static bool has_room(const struct peer *peer)
{
    const struct user *user = peer->user;

    return peer->output.size < UNSENT_ALWAYS ||
           (peer->output.size < UNSENT_AT_MOST &&
            user->held[RESOURCE_BYTES] < user_share(user, RESOURCE_BYTES) / 4);
}

/* Nothing says where the next frame would start, so this is the connection's last request. */
static void reject_frame(struct peer *peer, enum frame_state state, const char *frame, size_t size)
{
    static const char *const reasons[] = {
        [FRAME_TOO_BIG] = "a request is at most 64 KiB",
        [FRAME_TOO_DEEP] = "a request is at most 8 levels deep",
        [FRAME_MALFORMED] = "these bytes are not MessagePack",
    };
    uint32_t id;

    peer->server->stats.refusals++;
    message_peek_id(frame, size, &id);
    message_pack_error(&peer->output, id, fault_code_name(FAULT_BAD_REQUEST), reasons[state]);
    peer->input_ended = true;
}

/* Returns how many bytes of the input it used. */
static size_t serve_requests(struct peer *peer, uint64_t until)
{
    const size_t turn_end = peer->output.size + UNSENT_ALWAYS;
    enum dispatched last = DISPATCHED_REPEAT;
    size_t served = 0;

    peer->has_backlog = false;
    while (served < peer->input.size && !peer->is_parked) {
        const char *frame = peer->input.data + served;
        const size_t size = peer->input.size - served;
        enum frame_state state;
        size_t length;

        /* A repeat costs little more than reading the clock would. */
        if (peer->output.size >= turn_end || !has_room(peer) ||
            (last != DISPATCHED_REPEAT && uv_hrtime() >= until)) {
            peer->has_backlog = true;
            break;
        }
        state = frame_scan(&peer->scanner, frame, size, FRAME_REQUEST_BYTES, FRAME_REQUEST_DEPTH);
        if (state == FRAME_PARTIAL)
            break;
        if (state != FRAME_COMPLETE) {
            reject_frame(peer, state, frame, size);
            served = peer->input.size;
            break;
        }
        length = frame_take(&peer->scanner);
        last = peer->server->dispatch(peer, frame, length);
        peer->is_parked = last == DISPATCHED_LATER;
        peer->is_resumed = false;
        served += peer->is_parked ? 0 : length;
    }
    buffer_consume(&peer->input, served);
    return served;
}

static bool settle_bill(struct peer *peer)
{
    const size_t held = peer->input.capacity + peer->output.capacity;

    if (held < peer->billed_bytes)
        user_refund(peer->user, RESOURCE_BYTES, peer->billed_bytes - held);
    if (held > peer->billed_bytes &&
        !user_charge(peer->user, RESOURCE_BYTES, held - peer->billed_bytes)) {
        refuse(peer->server, peer->fd, peer->user->name, peer->output.size == 0,
               "this user has too much unread or half-sent data");
        return false;
    }
    peer->billed_bytes = held;
    return true;
}

static void watch(struct peer *peer, int events)
{
    if (events != peer->events)
        uv_poll_start(&peer->poll, events, on_event);
    peer->events = events;
}

/* False if there is nothing left to wait for. */
static bool await_next(struct peer *peer)
{
    const bool may_read =
        !peer->input_ended && !peer->is_parked && !peer->has_backlog && has_room(peer);
    const bool may_write = peer->output.size || peer->has_backlog;

    if (!may_read && !may_write && !peer->is_parked && LIST_EMPTY(&peer->rpcs))
        return false;
    /* libuv reports a hang-up as whatever was asked for. UV_PRIORITIZED asks for nothing else,
     * and so tells a client that has gone from one that only finished sending. */
    watch(peer, (may_read ? UV_READABLE : 0) | (may_write ? UV_WRITABLE : 0) ?: UV_PRIORITIZED);
    return true;
}

/* A large request is read in one turn if it has all arrived. Otherwise many ranks that ask at once
 * would fill their user's share with halves of requests. */
static bool take_turn(struct peer *peer, uint64_t until)
{
    size_t served;

    do {
        if (peer->is_readable && !receive(peer))
            return false;
        served = serve_requests(peer, until);
    } while (peer->is_readable && served == 0 && !peer->has_backlog && !peer->is_parked);
    peer->is_readable = false;
    return flush(peer) && settle_bill(peer) && await_next(peer);
}

/* Reads, answers and sends. May close the peer. */
static void serve(void *context, uint64_t until)
{
    struct peer *peer = context;

    if (!take_turn(peer, until))
        close_peer(peer);
}

/* A client that closes with replies unread resets the connection, and libuv then stops watching
 * it. Its last requests can still be read. */
static bool resume_after_reset(struct peer *peer)
{
    int error = 0;

    getsockopt(peer->fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){ sizeof(error) });
    peer->events = 0;
    return error == ECONNRESET;
}

static void on_event(uv_poll_t *poll, int status, int events)
{
    struct peer *peer = poll->data;

    peer->is_readable |= events & UV_READABLE;
    if (status < 0 ? !resume_after_reset(peer) : events & UV_PRIORITIZED)
        close_peer(peer);
    else if (!fairness_offer(&peer->server->fairness, &peer->turn))
        watch(peer, 0);
}

/* Only a turn bills the output, so it must come even if the socket never becomes writable. */
void peer_wake(struct peer *peer)
{
    fairness_queue(&peer->server->fairness, &peer->turn);
}

void peer_accept(struct server *server, int fd, const char *tenant)
{
    const struct identified who = users_identify(&server->users, fd, tenant);
    struct user *user = user_connect(&server->users, &who);
    struct peer *peer;

    if (!user) {
        refuse(server, fd, who.name, true, "this user has too many connections");
        close(fd);
        return;
    }
    peer = memory_new(1, sizeof(*peer));
    *peer = (struct peer){ .server = server, .user = user, .is_admin = who.is_admin, .fd = fd };
    peer->turn = (struct turn){ .user = user, .serve = serve, .context = peer };
    if (uv_poll_init(server->loop, &peer->poll, fd) < 0) {
        user_refund(user, RESOURCE_CONNECTIONS, 1);
        close(fd);
        free(peer);
        return;
    }
    peer->poll.data = peer;
    passing_init(&peer->passing, fd, user);
    LIST_INSERT_HEAD(&server->peers, peer, link);
    watch(peer, UV_READABLE);
}

static void unpark(struct peer *peer)
{
    peer->is_parked = false;
    peer->has_backlog = true;
    peer_wake(peer);
}

void peer_resume(struct peer *peer)
{
    peer->is_suspended = false;
    peer->is_resumed = true;
    unpark(peer);
}

void peers_unpark(struct server *server)
{
    struct peer *peer;

    LIST_FOREACH(peer, &server->peers, link)
        if (peer->is_parked && !peer->is_suspended)
            unpark(peer);
}

void peers_finish(struct server *server)
{
    struct peer *peer;

    peers_unpark(server);
    LIST_FOREACH(peer, &server->peers, link)
        uv_unref((uv_handle_t *)&peer->poll);
}

void peers_close(struct server *server)
{
    while (!LIST_EMPTY(&server->peers)) {
        struct peer *peer = LIST_FIRST(&server->peers);

        peer->is_readable = !peer->input_ended;
        take_turn(peer, uv_hrtime() + FAIRNESS_SLICE_NS);
        close_peer(peer);
    }
}
