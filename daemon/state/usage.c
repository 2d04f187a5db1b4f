#include "daemon/state/usage.h"

#include "daemon/state/shortlist.h"
#include "daemon/state/usage_table.h"

enum {
    MAX_WORTH_TUNING = 15,
};

static void write_batch(struct disk_thread *disk)
{
    struct fault logged;
    json_int_t dropped;

    if (!disk->unsaved.count ||
        usage_table_add(&disk->state.store, &disk->unsaved, &dropped, &logged) < 0)
        return;
    disk->dropped_usage += dropped + (json_int_t)disk->unsaved.dropped;
    usage_batch_clear(&disk->unsaved);
}

void usage_save(struct disk_thread *disk)
{
    if (!disk->state.store.has_problem)
        write_batch(disk);
}

void usage_save_last(struct disk_thread *disk)
{
    usage_batch_move(&disk->new_usage, &disk->unsaved);
    write_batch(disk);
}

static json_t *describe_calls(const struct shortlist *list)
{
    json_t *calls = json_array();
    char text[CALL_TEXT_BYTES];

    for (size_t i = 0; i < list->count; i++) {
        const struct used_call *used = &list->calls[i];

        json_array_append_new(calls, json_pack("{ss ss sI sf}", "device", used->device, "call",
                                               routine_call_format(&used->call, text), "count",
                                               (json_int_t)used->count, "spent_seconds",
                                               used->spent_seconds));
    }
    return calls;
}

int usage_summarise(struct disk_thread *disk, const json_t *filter, json_t **summary,
                    struct fault *fault)
{
    AUTO(shortlist_free)
    struct shortlist list = { .most = MAX_WORTH_TUNING, .takes = SHORTLIST_NEVER_RACED };

    usage_save(disk);
    if (shortlist_fill(&list, disk, filter, fault) < 0 ||
        usage_table_totals(&disk->state.store, filter, summary, fault) < 0)
        return -1;
    return json_object_update_new(
        *summary, json_pack("{so sO* sI}", "worth_tuning", describe_calls(&list), "warning",
                            list.warning, "dropped", disk->dropped_usage));
}
