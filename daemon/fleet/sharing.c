#include "daemon/fleet/sharing.h"

#include <sys/time.h>

#include "daemon/fleet/entries.h"
#include "daemon/fleet/exchange.h"
#include "daemon/fleet/forgotten.h"
#include "daemon/fleet/waits.h"
#include "tables/formats/rows.h"

enum {
    MAX_FORGOTTEN = 256, /* each record from the store is compared with them all */
};

/* Half of what the adapters give the daemon to answer. */
static const double RECORD_SECONDS = 0.5, ENTRY_SECONDS = 2.5;

/* Begins the errand, unless it is under way. NULL if it has failed at once. */
static struct errand *join_errand(struct fleet *fleet, const char *name,
                                  void (*begin)(struct errand *))
{
    if (!errand_find(fleet, name))
        begin(errand_new(fleet, name));
    return errand_find(fleet, name);
}

static void resume_peer(void *peer)
{
    peer_resume(peer);
}

static bool await_exchange(struct fleet *fleet, struct peer *peer, const char *name)
{
    const struct errand *errand;

    if (!waits_are_allowed(fleet, peer) || !(errand = join_errand(fleet, name, exchange_begin)))
        return false;
    waits_add(fleet, peer, errand, RECORD_SECONDS, resume_peer, peer);
    peer->is_suspended = true;
    return true;
}

bool fleet_await_records(struct fleet *fleet, const struct rpc *rpc, enum bundle_kind kind,
                         map_key key)
{
    AUTO_FREE char *name = bundle_name(rpc->user->owner, kind, key);

    return !rpc->peer->is_resumed && await_exchange(fleet, rpc->peer, name);
}

bool fleet_await_unsent_launches(struct fleet *fleet, const struct rpc *rpc)
{
    AUTO_FREE char *any = bundle_name(rpc->user->owner, BUNDLE_LAUNCHES, 0);
    const size_t stem = (size_t)(strrchr(any, '-') - any);
    const char *name;
    json_t *value;

    if (fleet->write_fault.message[0])
        return false;
    json_object_foreach(fleet->backlog.unsent, name, value)
        if (strncmp(name, any, stem) == 0) {
            AUTO_FREE char *copy = memory_printf("%s", name); /* a failure moves it */

            return await_exchange(fleet, rpc->peer, copy);
        }
    return false;
}

static char *name_entry(const struct entry_id *id)
{
    return memory_printf("%s/%s", id->owner, id->name.text);
}

bool fleet_await_entry(struct fleet *fleet, const struct rpc *rpc, const struct entry_id *id,
                       void (*resume)(void *context), void *context)
{
    AUTO_FREE char *name = name_entry(id);
    const struct errand *errand;

    if (!rpc->peer || !waits_are_allowed(fleet, rpc->peer) ||
        !(errand = join_errand(fleet, name, entries_fetch)))
        return false;
    waits_add(fleet, rpc->peer, errand, ENTRY_SECONDS, resume, context);
    return true;
}

void fleet_share_records(struct fleet *fleet, const struct rpc *rpc, enum bundle_kind kind,
                         map_key key)
{
    AUTO_FREE char *name = bundle_name(rpc->user->owner, kind, key);

    if (fleet->is_on && !user_is_guest(rpc->user))
        backlog_add(&fleet->backlog, name);
}

void fleet_share_entry(struct fleet *fleet, const struct entry_id *id)
{
    AUTO_FREE char *name = name_entry(id);

    if (!fleet->is_on)
        return;
    backlog_add(&fleet->backlog, name);
    uv_async_send(&fleet->has_work);
}

int fleet_forget(struct fleet *fleet, const struct rpc *rpc, json_t *filter, struct fault *fault)
{
    const char *owner = rpc->user->owner;
    AUTO_FREE char *name = memory_printf("%s/" FORGOTTEN_NAME, owner);
    json_auto_t *item = json_copy(filter), *list = NULL;
    struct timeval now;

    if (!fleet->is_on || user_is_guest(rpc->user))
        return 0;
    gettimeofday(&now, NULL);
    json_object_set_new(item, "time", json_real((double)now.tv_sec + (double)now.tv_usec / 1e6));
    list = json_copy(rows_list_at(fleet->backlog.forgotten, owner));
    forgotten_add(list, item);
    if (json_array_size(list) > MAX_FORGOTTEN &&
        json_array_size(list) > json_array_size(json_object_get(fleet->backlog.forgotten, owner)))
        return fault_set(
            fault, FAULT_INVALID,
            "the fleet remembers at most %d uses of `forget`; forget a whole kernel or "
            "everything, which replaces the narrower ones",
            MAX_FORGOTTEN);
    json_object_set(fleet->backlog.forgotten, owner, list);
    backlog_add(&fleet->backlog, name);
    backlog_save(&fleet->backlog, fleet->disk);
    uv_async_send(&fleet->has_work);
    return 0;
}
