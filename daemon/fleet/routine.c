#include "daemon/fleet/routine.h"

#include "daemon/fleet/entries.h"
#include "daemon/fleet/exchange.h"
#include "daemon/log.h"
#include "daemon/unused.h"

enum {
    TICK_MS = 1000,
    PROBE_MS = 10 * 1000, /* while all is well; otherwise there is a probe at each tick */
    QUICK_MS = 20,
    SENDERS = 2, /* so that most of paramd-fleet's threads are free for those who wait */
};

/* Nothing has this name. */
#define PROBE_NAME "probe/probe"

static size_t count_senders(const struct fleet *fleet)
{
    const struct errand *errand;
    size_t count = 0;

    LIST_FOREACH(errand, &fleet->errands, link)
        count += errand->is_from_backlog;
    return count;
}

/* The oldest that is not under way, or NULL. */
static const char *next_unsent(const struct fleet *fleet)
{
    json_t *unsent = fleet->backlog.unsent;
    void *at = json_object_iter(unsent);

    while (at && errand_find(fleet, json_object_iter_key(at)))
        at = json_object_iter_next(unsent, at);
    return json_object_iter_key(at);
}

static void send_backlog(uv_async_t *has_work)
{
    struct fleet *fleet = has_work->data;
    const char *name;

    while (!fleet->is_down && uv_now(has_work->loop) >= fleet->retry_ms &&
           count_senders(fleet) < SENDERS && (name = next_unsent(fleet))) {
        struct errand *errand = errand_new(fleet, name);

        errand->is_from_backlog = true;
        if (entry_library(basename(errand->name)) >= 0)
            entries_send(errand);
        else
            exchange_begin(errand);
    }
}

static void on_probed(struct errand *errand, UNUSED const struct fleet_message *reply,
                      UNUSED int value)
{
    struct fleet *fleet = errand->fleet;

    if (fleet->is_down) {
        log_limited("the fleet store answers again");
        fleet->retry_ms = 0;
    }
    if (uv_now(fleet->link.loop) - errand->began_ms <= QUICK_MS)
        fleet->late_until_ms = 0;
    fleet->is_down = false;
    fleet->read_fault.message[0] = '\0';
    fleet->probe_ms = errand->began_ms + PROBE_MS;
    errand_end(errand);
}

static void probe(struct fleet *fleet)
{
    const uint64_t now = uv_now(fleet->link.loop);
    struct fault fault;

    if (errand_find(fleet, PROBE_NAME)) {
        fleet->is_down = true;
        errands_note_problem(&fleet->read_fault, "it does not answer");
    } else if (link_open(&fleet->link, &fault) < 0) {
        fleet->is_down = true;
        errands_note_problem(&fleet->read_fault, fault.message);
    } else if (now >= fleet->probe_ms || fleet->read_fault.message[0] ||
               now < fleet->late_until_ms) {
        struct errand *errand = errand_new(fleet, PROBE_NAME);

        errand->is_probe = true;
        errand_ask(errand, (struct fleet_message){ .verb = FLEET_GET }, -1, on_probed);
    }
}

static void on_tick(uv_timer_t *tick)
{
    struct fleet *fleet = tick->data;

    probe(fleet);
    send_backlog(&fleet->has_work);
    backlog_save(&fleet->backlog, fleet->disk);
}

void fleet_start(struct fleet *fleet, const struct fleet_options *options, struct disk_thread *disk,
                 struct lanes *lanes)
{
    if (!options->url && !options->socket)
        return;
    *fleet = (struct fleet){ .is_on = true, .disk = disk, .lanes = lanes };
    fleet->link = (struct link){
        .loop = lanes->loop,
        .options = options,
        .on_reply = errands_take_reply,
        .on_loss = errands_lose,
        .context = fleet,
    };
    backlog_load(&fleet->backlog, disk->state.store.directory);

    /* It is never closed, since errands may still end after the stop. */
    uv_async_init(lanes->loop, &fleet->has_work, send_backlog);
    uv_unref((uv_handle_t *)&fleet->has_work);
    uv_timer_init(lanes->loop, &fleet->tick);
    fleet->has_work.data = fleet->tick.data = fleet;
    uv_update_time(lanes->loop);
    uv_timer_start(&fleet->tick, on_tick, TICK_MS, TICK_MS);
    probe(fleet);
}

void fleet_stop(struct fleet *fleet)
{
    if (!fleet->is_on)
        return;
    uv_close((uv_handle_t *)&fleet->tick, NULL);
    link_close(&fleet->link);
}

void fleet_free(struct fleet *fleet)
{
    backlog_free(&fleet->backlog);
    free(fleet->allowances);
}

static const char *find_problem(const struct fleet *fleet)
{
    if (fleet->read_fault.message[0])
        return fleet->read_fault.message;
    if (fleet->write_fault.message[0])
        return fleet->write_fault.message;
    if (uv_now(fleet->link.loop) < fleet->late_until_ms)
        return "it is slow, so programs have gone on without it";
    return NULL;
}

json_t *fleet_describe(const struct fleet *fleet)
{
    if (!fleet->is_on)
        return NULL;
    return json_pack("{ss* sI sI sI sI sI sI sI sI}", "problem", find_problem(fleet), "unsent",
                     (json_int_t)json_object_size(fleet->backlog.unsent), "dropped",
                     fleet->backlog.dropped, "hits", fleet->hits, "misses", fleet->misses, "sent",
                     fleet->sent, "rejected", fleet->rejected, "errors", fleet->errors, "late",
                     fleet->late);
}
