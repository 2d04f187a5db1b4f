/* The methods of the kernel cache. Entries travel as descriptors, and always from the daemon: to
 * store one, a client asks for a draft and fills it. One that a client sent could be on a file
 * system of its own making, where even closing it can take for ever. */
#include <unistd.h>

#include "daemon/daemon.h"
#include "daemon/fleet/sharing.h"
#include "daemon/log.h"
#include "daemon/rpc/methods.h"
#include "proto/json.h"

enum {
    MAX_SECONDS = 1000000,
};

static int check_access(const struct rpc *rpc, struct fault *fault)
{
    if (rpc->daemon->lanes.cache.ledger.limit == 0)
        return fault_set(fault, FAULT_DENIED, "the kernel cache is off");
    if (user_is_guest(rpc->user))
        return fault_set(fault, FAULT_DENIED,
                         "a container gets the kernel cache only through a tenant's socket");
    return 0;
}

static int read_id(const struct rpc *rpc, struct entry_id *id, struct fault *fault)
{
    if (check_access(rpc, fault) < 0 ||
        catalog_check_delivery(&rpc->daemon->snapshot->catalog, fault) < 0)
        return -1;
    snprintf(id->owner, sizeof(id->owner), "%s", rpc->user->owner);
    return entry_name_make(&id->name, object_text(rpc->arguments->of[ARG_LIBRARY]),
                           object_text(rpc->arguments->of[ARG_NAME]), fault);
}

/* A task holds a descriptor, as a connection does, and must not use up the share that pins need. */
static int submit(struct rpc *rpc, struct cache_task task, struct fault *fault)
{
    task.rpc = rpc_defer_as(rpc, RESOURCE_CONNECTIONS, fault);
    if (task.rpc) {
        lanes_submit(&rpc->daemon->lanes, task);
        return 0;
    }
    if (task.draft >= 0)
        close(task.draft);
    return -1;
}

static int get(struct cache *cache, struct cache_task *task)
{
    task->passed = cache_get(cache, &task->id, &task->seconds);
    task->result = json_pack("{sb sf}", "found", task->passed >= 0, "seconds", task->seconds);
    return 0;
}

/* Leaves the task without a result if the fleet has to be asked. */
static int get_if_here(struct cache *cache, struct cache_task *task)
{
    return cache_has(cache, &task->id) ? get(cache, task) : 0;
}

static void get_after_all(void *context)
{
    AUTO_FREE struct cache_task *task = context;

    lanes_submit(&task->rpc->daemon->lanes, *task);
}

static void ask_fleet(struct cache_task *task)
{
    struct cache_task *later;

    if (task->result || task->status < 0)
        return;
    later = memory_new(1, sizeof(*later));
    *later = (struct cache_task){ .work = get, .id = task->id, .draft = -1, .rpc = task->rpc };
    task->rpc = NULL;
    if (!fleet_await_entry(&later->rpc->daemon->fleet, later->rpc, &task->id, get_after_all, later))
        get_after_all(later);
}

int method_cache_get(struct rpc *rpc, struct fault *fault)
{
    struct cache_task task = { .work = get, .draft = -1 };

    object_integer(rpc->arguments->of[ARG_PROCESS], &rpc->peer->process);
    if (rpc->daemon->fleet.is_on)
        task = (struct cache_task){ .work = get_if_here, .done = ask_fleet, .draft = -1 };
    return read_id(rpc, &task.id, fault) < 0 ? -1 : submit(rpc, task, fault);
}

int method_cache_draft(struct rpc *rpc, struct fault *fault)
{
    if (check_access(rpc, fault) < 0 || passing_give_draft(&rpc->peer->passing, fault) < 0)
        return -1;
    return rpc_reply(rpc, json_object());
}

static int put(struct cache *cache, struct cache_task *task)
{
    task->result = json_object();
    return cache_put(cache, &task->id, task->draft, task->seconds, &task->fault);
}

static void tell_fleet(struct cache_task *task)
{
    if (task->status == 0)
        fleet_share_entry(&task->rpc->daemon->fleet, &task->id);
}

int method_cache_put(struct rpc *rpc, struct fault *fault)
{
    const double seconds = arguments_number(rpc->arguments, ARG_SECONDS, 0);
    struct cache_task task = { .work = put, .done = tell_fleet, .seconds = seconds };

    if (read_id(rpc, &task.id, fault) < 0)
        return -1;
    if (!(seconds >= 0 && seconds <= MAX_SECONDS))
        return fault_set(fault, FAULT_BAD_REQUEST, "'seconds' must be from 0 to %d", MAX_SECONDS);
    task.draft = passing_take_draft(&rpc->peer->passing);
    if (task.draft < 0)
        return fault_set(fault, FAULT_BAD_REQUEST, "there is no draft; call cache_draft first");
    return submit(rpc, task, fault);
}

int method_cache(struct rpc *rpc, UNUSED struct fault *fault)
{
    struct ledger *ledger = &rpc->daemon->lanes.cache.ledger;
    json_t *result = ledger_describe(ledger);

    json_object_set_new(
        result, "users",
        ledger_describe_owners(ledger, rpc->peer->is_admin ? NULL : rpc->user->owner));
    return rpc_reply(rpc, result);
}

static int report(struct cache_task *task, size_t entries)
{
    task->result = json_pack("{sI}", "entries", (json_int_t)entries);
    return 0;
}

static int clear(struct cache *cache, struct cache_task *task)
{
    return report(task, cache_clear(cache, task->id.owner[0] ? task->id.owner : NULL));
}

int method_cache_clear(struct rpc *rpc, struct fault *fault)
{
    struct cache_task task = { .work = clear, .draft = -1 };
    json_auto_t *entries = json_pack("{sb}", "cache", true);

    if (!rpc->peer->is_admin) {
        if (check_access(rpc, fault) < 0)
            return -1;
        snprintf(task.id.owner, sizeof(task.id.owner), "%s", rpc->user->owner);
    }
    if (fleet_forget(&rpc->daemon->fleet, rpc, entries, fault) < 0)
        return -1;
    return submit(rpc, task, fault);
}

static int share(struct cache *cache, struct cache_task *task)
{
    size_t count = 0;

    if (cache_share(cache, task->id.owner, &count, &task->fault) < 0)
        return -1;
    log_line(LOG_NOTICE, "everyone is now served %zu entries of %s", count, task->id.owner);
    return report(task, count);
}

static int unshare_entries(struct cache *cache, struct cache_task *task)
{
    return report(task, cache_unshare(cache, task->id.owner));
}

static int submit_for_user(struct rpc *rpc, struct cache_task task, struct fault *fault)
{
    json_auto_t *named = json_pack("{so}", "user", object_to_json(rpc->arguments->of[ARG_USER]));
    const struct owner_name owner = owner_of(named);

    if (!owner.text[0] || owner.text[0] == '.' || strchr(owner.text, '/'))
        return fault_set(fault, FAULT_BAD_REQUEST, "'user' must be a uid or tenant-NAME");
    snprintf(task.id.owner, sizeof(task.id.owner), "%s", owner.text);
    return submit(rpc, task, fault);
}

/* The group 'paramd' may not, or its members could run their code in root's programs. */
int method_cache_share(struct rpc *rpc, struct fault *fault)
{
    if (rpc->user->uid != 0 && rpc->user->uid != geteuid())
        return fault_set(fault, FAULT_DENIED, "only root and the daemon's own user may share code");
    return submit_for_user(rpc, (struct cache_task){ .work = share, .draft = -1 }, fault);
}

int method_cache_unshare(struct rpc *rpc, struct fault *fault)
{
    return submit_for_user(rpc, (struct cache_task){ .work = unshare_entries, .draft = -1 }, fault);
}
