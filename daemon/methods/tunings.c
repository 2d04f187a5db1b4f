/* `tunings`: what each `paramctl tune -- COMMAND` gained in Triton's launches. */
#include "daemon/daemon.h"
#include "daemon/fleet/sharing.h"
#include "daemon/methods/autotune_request.h"
#include "daemon/rpc/methods.h"
#include "tables/autotune/tuning.h"
#include "tables/base/document.h"

static void add_all_seen(struct launch_resolver *resolver, const struct owner *owner)
{
    const struct own_record *own;

    for (size_t i = 0; i < resolver->shared->count; i++) {
        const struct autotune_set *set = resolver->shared->items[i];

        for (size_t j = 0; j < set->group_count; j++)
            for (size_t k = 0; k < set->groups[j]->record_count; k++)
                launch_resolver_add(resolver,
                                    (struct autotune_found){ set->groups[j]->records[k], set });
    }
    TAILQ_FOREACH(own, &owner->records, link)
        launch_resolver_add(resolver, (struct autotune_found){ own->record, NULL });
}

/* A new map from each program's name to the head of its newest record within `filter`. */
static json_t *find_newest(const struct owner *owner, const json_t *filter)
{
    json_t *newest = json_object();
    const struct own_record *own;

    TAILQ_FOREACH(own, &owner->records, link) {
        json_t *head = own->record->head;
        const char *program = document_text(head, "program") ?: "";

        if (document_text(head, "tuning") && autotune_is_within(head, filter) &&
            document_number(head, "time") >=
                document_number(json_object_get(newest, program), "time"))
            json_object_set(newest, program, head);
    }
    return newest;
}

struct gathered {
    const struct autotune_record **records;
    size_t count;
};

static void summarise(json_t *tunings, const struct daemon *daemon, const struct owner *owner,
                      const char *const *ids, size_t count)
{
    AUTO(launch_resolver_free)
    struct launch_resolver resolver = {
        .shared = &daemon->snapshot->catalog.autotune,
    };
    AUTO_FREE struct gathered *all = memory_new(count, sizeof(*all));
    AUTO(map_free) struct map by_id = { 0 };
    const struct own_record *own;

    for (size_t i = 0; i < count; i++)
        map_put(&by_id, key_add_text(KEY_START, ids[i]), &all[i]);
    TAILQ_FOREACH(own, &owner->records, link) {
        const char *id = document_text(own->record->head, "tuning");
        struct gathered *its = id ? map_get(&by_id, key_add_text(KEY_START, id)) : NULL;

        if (!its)
            continue;
        its->records = memory_grow(its->records, its->count, sizeof(struct autotune_record *));
        its->records[its->count++] = own->record;
    }
    add_all_seen(&resolver, owner);
    for (size_t i = 0; i < count; i++) {
        if (all[i].count > 0)
            json_array_append_new(tunings,
                                  tuning_summarise(&resolver, all[i].records, all[i].count));
        free(all[i].records);
    }
}

static void summarise_latest(json_t *tunings, const struct daemon *daemon,
                             const struct owner *owner, const json_t *filter)
{
    json_auto_t *newest = find_newest(owner, filter);
    AUTO_FREE const char **ids = memory_new(json_object_size(newest) + 1, sizeof(*ids));
    const char *program;
    size_t count = 0;
    json_t *head;

    json_object_foreach(newest, program, head)
        ids[count++] = document_text(head, "tuning");
    if (count > 0)
        summarise(tunings, daemon, owner, ids, count);
}

int method_tunings(struct rpc *rpc, struct fault *fault)
{
    const struct daemon *daemon = rpc->daemon;
    const struct owner *caller = own_records_owner(&daemon->disk.own, rpc->user->owner);
    const char *id = object_text(rpc->arguments->of[ARG_NAME]);
    json_auto_t *filter = NULL, *tunings = json_array();
    bool is_off;

    if (autotune_request_read_filter(rpc, &filter, fault) < 0)
        return -1;
    /* `paramctl tune` asks as it ends, and a batch system may then kill the daemon with the job. */
    if (id && fleet_await_unsent_launches(&rpc->daemon->fleet, rpc))
        return 0;
    for (const struct owner *owner = daemon->disk.own.owners; owner; owner = owner->next) {
        if (id && owner == caller)
            summarise(tunings, daemon, owner, &id, 1);
        else if (!id && (owner == caller || rpc->peer->is_admin))
            summarise_latest(tunings, daemon, owner, filter);
    }
    is_off = catalog_check_delivery(&daemon->snapshot->catalog, fault) < 0;
    return rpc_reply(rpc, json_pack("{sO so*}", "tunings", tunings, "withheld",
                                    is_off ? json_string_nocheck(fault->message) : NULL));
}
