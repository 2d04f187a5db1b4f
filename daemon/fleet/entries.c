#include "daemon/fleet/entries.h"

#include <fcntl.h>

#include "daemon/fleet/exchange.h"
#include "daemon/fleet/forgotten.h"
#include "daemon/unused.h"

/* The task's `done` must see to it that the errand ends. */
static void submit(struct errand *errand, struct cache_task task)
{
    task.context = errand;
    snprintf(task.id.owner, sizeof(task.id.owner), "%s", errand->owner);
    snprintf(task.id.name.text, sizeof(task.id.name.text), "%s", basename(errand->name));
    lanes_submit(errand->fleet->lanes, task);
}

static int keep(struct cache *cache, struct cache_task *task)
{
    return cache_put(cache, &task->id, task->draft, task->seconds, &task->fault);
}

static void on_kept(struct cache_task *task)
{
    struct errand *errand = task->context;

    if (task->status == 0)
        errand->saved_seconds = task->seconds;
    errand_end(errand);
}

static void on_entry(struct errand *errand, const struct fleet_message *reply, int value)
{
    struct fleet *fleet = errand->fleet;
    json_auto_t *entry = json_pack("{sb sf}", "cache", true, "time", reply->time);
    struct cache_task task = { .work = keep, .done = on_kept, .seconds = reply->seconds };

    if (value < 0 ||
        forgotten_covers(json_object_get(fleet->backlog.forgotten, errand->owner), entry) ||
        (task.draft = fcntl(value, F_DUPFD_CLOEXEC, 0)) < 0) {
        fleet->misses++;
        errand_end(errand);
        return;
    }
    fleet->hits++;
    submit(errand, task);
}

static void on_forgotten(struct errand *errand, UNUSED const struct fleet_message *reply, int value)
{
    exchange_take_forgotten(errand, value);
    errand_ask(errand, (struct fleet_message){ .verb = FLEET_GET }, -1, on_entry);
}

void entries_fetch(struct errand *errand)
{
    exchange_ask_forgotten(errand, on_forgotten);
}

static void end_sending(struct errand *errand)
{
    struct backlog *backlog = &errand->fleet->backlog;

    if (json_is_false(json_object_get(backlog->unsent, errand->name)))
        backlog_remove(backlog, errand->name);
    errand_end(errand);
}

static void on_sent(struct errand *errand, UNUSED const struct fleet_message *reply,
                    UNUSED int value)
{
    end_sending(errand);
}

static int open_entry(struct cache *cache, struct cache_task *task)
{
    task->draft = cache_open(cache, &task->id, &task->seconds);
    return 0;
}

static void on_opened(struct cache_task *task)
{
    const struct fleet_message request = { .verb = FLEET_PUT, .seconds = task->seconds };

    if (task->draft < 0) /* it has been evicted meanwhile */
        end_sending(task->context);
    else
        errand_ask(task->context, request, task->draft, on_sent);
}

void entries_send(struct errand *errand)
{
    json_object_set_new(errand->fleet->backlog.unsent, errand->name, json_false());
    submit(errand, (struct cache_task){ .work = open_entry, .done = on_opened, .draft = -1 });
}
