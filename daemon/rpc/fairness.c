#include "daemon/rpc/fairness.h"

#include "daemon/daemon.h"

/* The loop reads its clock once for each pass, and a whole slice always moves that on. */
static bool has_time(const struct daemon *daemon, struct user *user)
{
    if (user->slice_began != uv_now(&daemon->loop)) {
        user->slice_began = uv_now(&daemon->loop);
        user->slice_used = 0;
    }
    return user->slice_used < FAIRNESS_SLICE_NS;
}

/* A closing peer is refunded only on the loop's next pass, so its user outlives this. */
static void serve(struct peer *peer)
{
    struct user *user = peer->user;
    const uint64_t began = uv_hrtime();

    peer_serve(peer, began + FAIRNESS_SLICE_NS);
    user->slice_used += uv_hrtime() - began;
}

static void serve_queues(uv_idle_t *idle)
{
    struct daemon *daemon = idle->data;
    bool has_more = false;

    for (struct user *user = daemon->users.first; user; user = user->next) {
        while (!TAILQ_EMPTY(&user->queue) && has_time(daemon, user)) {
            struct peer *peer = TAILQ_FIRST(&user->queue);

            fairness_forget(peer);
            serve(peer);
        }
        has_more |= !TAILQ_EMPTY(&user->queue);
    }
    if (!has_more)
        uv_idle_stop(idle);
}

void fairness_start(struct daemon *daemon)
{
    uv_idle_init(&daemon->loop, &daemon->fairness);
    daemon->fairness.data = daemon;
    uv_unref((uv_handle_t *)&daemon->fairness);
}

bool fairness_offer(struct peer *peer)
{
    struct user *user = peer->user;

    if (TAILQ_EMPTY(&user->queue) && has_time(peer->daemon, user)) {
        serve(peer);
        return true;
    }
    if (!peer->is_queued)
        TAILQ_INSERT_TAIL(&user->queue, peer, queue_link);
    peer->is_queued = true;
    uv_idle_start(&peer->daemon->fairness, serve_queues);
    return false;
}

void fairness_forget(struct peer *peer)
{
    if (peer->is_queued)
        TAILQ_REMOVE(&peer->user->queue, peer, queue_link);
    peer->is_queued = false;
}
