#include "daemon/rpc/fairness.h"

/* The loop reads its clock once for each pass, and a whole slice always moves that on. */
static bool has_time(const struct fairness *fairness, struct user *user)
{
    if (user->slice_began != uv_now(fairness->idle.loop)) {
        user->slice_began = uv_now(fairness->idle.loop);
        user->slice_used = 0;
    }
    return user->slice_used < FAIRNESS_SLICE_NS;
}

/* A closing peer is refunded only on the loop's next pass, so its user outlives this. */
static void serve(struct turn *turn)
{
    struct user *user = turn->user;
    const uint64_t began = uv_hrtime();

    turn->serve(turn->context, began + FAIRNESS_SLICE_NS);
    user->slice_used += uv_hrtime() - began;
}

static void serve_queues(uv_idle_t *idle)
{
    struct fairness *fairness = idle->data;

    for (struct user *user = fairness->users->first; user; user = user->next) {
        while (!TAILQ_EMPTY(&user->queue) && has_time(fairness, user)) {
            struct turn *turn = TAILQ_FIRST(&user->queue);

            fairness_forget(turn);
            serve(turn);
        }
    }
    /* Serving one user may have queued a turn of an earlier one. */
    for (const struct user *user = fairness->users->first; user; user = user->next)
        if (!TAILQ_EMPTY(&user->queue))
            return;
    uv_idle_stop(idle);
}

void fairness_start(struct fairness *fairness, uv_loop_t *loop, struct users *users)
{
    fairness->users = users;
    uv_idle_init(loop, &fairness->idle);
    fairness->idle.data = fairness;
    uv_unref((uv_handle_t *)&fairness->idle);
}

bool fairness_offer(struct fairness *fairness, struct turn *turn)
{
    struct user *user = turn->user;

    if (TAILQ_EMPTY(&user->queue) && has_time(fairness, user)) {
        serve(turn);
        return true;
    }
    fairness_queue(fairness, turn);
    return false;
}

void fairness_queue(struct fairness *fairness, struct turn *turn)
{
    if (!turn->is_queued)
        TAILQ_INSERT_TAIL(&turn->user->queue, turn, link);
    turn->is_queued = true;
    uv_idle_start(&fairness->idle, serve_queues);
}

void fairness_forget(struct turn *turn)
{
    if (turn->is_queued)
        TAILQ_REMOVE(&turn->user->queue, turn, link);
    turn->is_queued = false;
}
