#include "daemon/state/usage.h"

#include "daemon/state/usage_table.h"
#include "daemon/unused.h"
#include "tables/base/document.h"
#include "tables/evidence_index.h"

enum {
    MAX_WORTH_TUNING = 15,
    MAX_CONSIDERED = 500, /* for that list; it bounds what a `status` can cost */
};

static void write_batch(struct disk_thread *disk)
{
    struct fault logged;

    if (disk->unsaved.count && usage_table_add(&disk->state.store, &disk->unsaved, &logged) == 0)
        usage_batch_clear(&disk->unsaved);
}

void usage_save(struct disk_thread *disk)
{
    if (!disk->state.store.has_problem)
        write_batch(disk);
}

void usage_save_last(struct disk_thread *disk)
{
    usage_batch_move(&disk->recorded, &disk->unsaved);
    write_batch(disk);
}

struct call_list {
    struct used_call *calls;
    size_t count, most;
};

static enum visit add_used_call(void *context, json_t *row, UNUSED struct fault *fault)
{
    struct call_list *list = context;
    struct used_call used = {
        .count = document_integer(row, "count"),
        .spent_ms = document_number(row, "spent_seconds") * 1000,
    };
    struct fault ignored;

    if (list->count == list->most)
        return VISIT_STOP;
    if (routine_call_parse(&used.call, document_text(row, "call") ?: "", &ignored) == 0)
        list->calls[list->count++] = used;
    return VISIT_NEXT;
}

int usage_costliest(struct disk_thread *disk, const char *device, struct used_call *calls,
                    size_t most, size_t *count, struct fault *fault)
{
    json_auto_t *filter = json_pack("{ss}", "device", device);
    struct call_list list = { .calls = calls, .most = most };

    usage_save(disk);
    if (usage_table_visit_calls(&disk->state.store, filter, add_used_call, &list, fault) < 0)
        return -1;
    *count = list.count;
    return 0;
}

struct shortlist {
    const struct catalog *catalog;
    json_t *calls;
    size_t considered;
};

static enum visit add_if_unmeasured(void *context, json_t *row, UNUSED struct fault *fault)
{
    struct shortlist *list = context;
    struct routine_call call;
    struct fault ignored;

    if (routine_call_parse(&call, document_text(row, "call") ?: "", &ignored) == 0 &&
        routine_size_count(call.kind.routine) <= EVIDENCE_MAX_SIZES &&
        !evidence_has_call(list->catalog, document_text(row, "device"), &call))
        json_array_append(list->calls, row);
    if (json_array_size(list->calls) == MAX_WORTH_TUNING || ++list->considered == MAX_CONSIDERED)
        return VISIT_STOP;
    return VISIT_NEXT;
}

int usage_summarise(struct disk_thread *disk, const json_t *filter, json_t **summary,
                    struct fault *fault)
{
    json_auto_t *calls = json_array();
    struct shortlist list = { .catalog = &disk->latest->catalog, .calls = calls };
    struct store *store = &disk->state.store;

    usage_save(disk);
    if (usage_table_visit_calls(store, filter, add_if_unmeasured, &list, fault) < 0 ||
        usage_table_totals(store, filter, summary, fault) < 0)
        return -1;
    return json_object_set(*summary, "worth_tuning", calls);
}
