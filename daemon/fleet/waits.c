#include "daemon/fleet/waits.h"

#include <sys/param.h>
#include <sys/socket.h>

enum {
    ALLOWANCES = 4096,
    ALLOWANCE_MS = 60 * 60 * 1000, /* then it starts afresh */
    LATE_MS = 60 * 1000,
};

static const double ALLOWED_SECONDS = 0.8, LEAST_SECONDS = 0.005;

/* Waiting uses it up. What an answer saves is given back, but never adds to the first amount. */
struct allowance {
    map_key process;
    uint64_t until_ms;
    double seconds;
};

struct wait {
    uv_timer_t timer; /* first, so that it stands for the wait */
    LIST_ENTRY(wait) link;
    const struct errand *errand;
    struct allowance *allowance;
    uint64_t began_ns;
    void (*resume)(void *context);
    void *context;
};

static struct allowance *allowance_of(struct fleet *fleet, const struct peer *peer)
{
    const uint64_t now = uv_now(fleet->link.loop);
    struct ucred client = { 0 };
    struct allowance *allowance;
    map_key process;

    getsockopt(peer->fd, SOL_SOCKET, SO_PEERCRED, &client, &(socklen_t){ sizeof(client) });
    process = key_add_number(key_add_text(KEY_START, peer->user->name),
                             (uint64_t)(peer->process ?: client.pid));
    if (!fleet->allowances)
        fleet->allowances = memory_new(ALLOWANCES, sizeof(*allowance));
    allowance = &fleet->allowances[process % ALLOWANCES];
    if (allowance->process != process || now >= allowance->until_ms)
        *allowance = (struct allowance){ process, now + ALLOWANCE_MS, ALLOWED_SECONDS };
    return allowance;
}

bool waits_are_allowed(struct fleet *fleet, const struct peer *peer)
{
    return fleet->is_on && !fleet->is_down && !user_is_guest(peer->user) &&
           allowance_of(fleet, peer)->seconds >= LEAST_SECONDS;
}

static void free_wait(uv_handle_t *timer)
{
    free(timer);
}

static void finish(struct wait *wait, bool is_late, double saved_seconds)
{
    struct fleet *fleet = wait->timer.data;
    const double waited = (double)(uv_hrtime() - wait->began_ns) / 1e9;
    struct allowance *allowance = wait->allowance;

    allowance->seconds = MIN(allowance->seconds - waited + saved_seconds, ALLOWED_SECONDS);
    if (is_late || allowance->seconds < LEAST_SECONDS) {
        fleet->late++;
        fleet->late_until_ms = uv_now(fleet->link.loop) + LATE_MS;
    }
    LIST_REMOVE(wait, link);
    uv_close((uv_handle_t *)&wait->timer, free_wait);
    wait->resume(wait->context);
}

static void on_timeout(uv_timer_t *timer)
{
    finish((struct wait *)timer, true, 0);
}

void waits_add(struct fleet *fleet, const struct peer *peer, const struct errand *errand,
               double most_seconds, void (*resume)(void *context), void *context)
{
    struct wait *wait = memory_new(1, sizeof(*wait));

    *wait = (struct wait){
        .errand = errand,
        .allowance = allowance_of(fleet, peer),
        .began_ns = uv_hrtime(),
        .resume = resume,
        .context = context,
    };
    LIST_INSERT_HEAD(&fleet->waits, wait, link);
    uv_timer_init(fleet->link.loop, &wait->timer);
    wait->timer.data = fleet;
    uv_update_time(fleet->link.loop);
    uv_timer_start(&wait->timer, on_timeout,
                   (uint64_t)(1000 * MIN(most_seconds, wait->allowance->seconds)), 0);
}

void waits_end(struct fleet *fleet, const void *whose, double saved_seconds)
{
    for (struct wait *wait = LIST_FIRST(&fleet->waits), *next; wait; wait = next) {
        next = LIST_NEXT(wait, link);
        if (wait->errand == whose || wait->context == whose)
            finish(wait, false, saved_seconds);
    }
}
