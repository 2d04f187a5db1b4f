/* Counting the calls that programs make, and listing them. */
#include "daemon/state/usage.h"
#include "daemon/daemon.h"
#include "daemon/methods/listing.h"
#include "daemon/methods/query.h"
#include "daemon/rpc/methods.h"
#include "daemon/state/usage_table.h"
#include "daemon/state/user_rows.h"
#include "proto/json.h"
#include "tables/base/document.h"
#include "tables/resolve/offers.h"

/* These bounds keep every sum finite. */
static const double MIN_GAIN = 1e-6, MAX_GAIN = 1e6, MAX_MS = 1e9;

/* A name that several devices share is no reason to lose its usage, so it stays as it was given. */
static int read_device(const struct rpc *rpc, struct identity *device, struct fault *fault)
{
    struct target target;
    struct query query;

    if (query_read(rpc, &query, fault) < 0)
        return -1;
    *device = query.device;
    if (!device->name)
        return 0;
    if (!*device->name)
        return fault_set(fault, FAULT_BAD_REQUEST, "the argument 'device' is empty");
    if (identify(&rpc->daemon->snapshot->catalog, &query.device, &target, fault) < 0)
        return fault->code == FAULT_AMBIGUOUS ? 0 : -1;
    *device = target.identity;
    device->name = device->name ?: query.device.name;
    return 0;
}

/* `entry` borrows from `item`. */
static int read_item(json_t *item, bool on_cpu, struct usage_entry *entry, struct fault *fault)
{
    static const struct field fields[] = {
        { "call", .types = FIELD_TEXT, .required = true },
        { "count", .types = FIELD_INTEGER, .required = true },
        { "applied", .types = FIELD_TEXT },
        { "gain", .types = FIELD_NUMBER },
        { "ms", .types = FIELD_NUMBER },
        { 0 },
    };
    double ms = document_number(item, "ms"), own_seconds;

    if (document_check_fields(item, fields, fault) < 0 ||
        routine_call_parse(&entry->call, document_text(item, "call"), fault) < 0)
        return -1;
    entry->count = document_integer(item, "count");
    entry->applied = document_text(item, "applied");
    entry->gain = document_number(item, "gain");
    if (entry->count < 1 || entry->count > USAGE_MAX_COUNT)
        return fault_set(fault, FAULT_BAD_REQUEST, "'count' must be from 1 to %g",
                         (double)USAGE_MAX_COUNT);
    if (json_object_get(item, "gain") && (entry->gain < MIN_GAIN || entry->gain > MAX_GAIN))
        return fault_set(fault, FAULT_BAD_REQUEST, "'gain' must be from %g to %g", MIN_GAIN,
                         MAX_GAIN);
    if (ms < 0 || ms > MAX_MS)
        return fault_set(fault, FAULT_BAD_REQUEST, "'ms' must be from 0 to %g", MAX_MS);
    if (ms == 0)
        ms = routine_call_guess_ms(&entry->call, on_cpu);
    own_seconds = (double)entry->count * ms / 1000;
    entry->spent_seconds = entry->gain > 0 ? own_seconds / entry->gain : own_seconds;
    entry->saved_seconds = own_seconds - entry->spent_seconds;
    return 0;
}

/* All of the items are added, or none, so that a client can correct its request and send it again.
 */
static int add_items(struct usage_batch *batch, const struct usage_entry *common, bool on_cpu,
                     const json_t *items, struct fault *fault)
{
    struct usage_batch added = { 0 };
    json_t *item;
    size_t i;

    json_array_foreach(items, i, item) {
        struct usage_entry entry = *common;

        if (read_item(item, on_cpu, &entry, fault) < 0) {
            usage_batch_clear(&added);
            fault->code = FAULT_BAD_REQUEST;
            return fault_wrap(fault, "calls: item %zu", i + 1);
        }
        usage_batch_add(&added, &entry);
    }
    usage_batch_move(&added, batch);
    return 0;
}

/* It is answered at once, from memory. The disk thread writes the counts within a few seconds. */
int method_add_usage(struct rpc *rpc, struct fault *fault)
{
    json_auto_t *items = object_to_json(rpc->arguments->of[ARG_CALLS]);
    const struct snapshot *snapshot = rpc->daemon->snapshot;
    const int64_t policy =
        offers_policy(&snapshot->catalog, user_rows_find(&snapshot->user_rows, rpc->user->owner));
    struct usage_entry common = {
        .user = rpc->user->name,
        .program = object_text(rpc->arguments->of[ARG_PROGRAM]),
        .library_version = object_text(rpc->arguments->of[ARG_LIBRARY_VERSION]),
        .last_seen = time(NULL),
    };
    struct identity device;

    if (read_device(rpc, &device, fault) < 0)
        return -1;
    common.device = device.name;
    if (add_items(&rpc->daemon->disk.new_usage, &common, device.type == DEVICE_CPU, items, fault) <
        0)
        return -1;
    return rpc_reply(rpc, json_pack("{sI so*}", "recorded", (json_int_t)json_array_size(items),
                                    "policy", policy ? json_integer(policy) : NULL));
}

static int read_usage(struct disk_thread *disk, struct disk_task *task)
{
    const struct page page = listing_page(task);
    bool lacks_some = false;

    if (page.after == 0) {
        usage_save(disk);
        lacks_some = disk->unsaved.count > 0;
    }
    pack_map(page.out, 1 + page.is_paged + lacks_some);
    if (lacks_some) {
        pack_word(page.out, "not_saved");
        pack_text(page.out, disk->state.store.problem.message);
    }
    return usage_table_list(&disk->state.store, &disk->latest->catalog.node, task->input, &page,
                            &task->fault);
}

int method_usage(struct rpc *rpc, struct fault *fault)
{
    struct identity device;
    json_t *filter;

    if (read_device(rpc, &device, fault) < 0)
        return -1;
    filter = listing_own_usage(rpc);
    json_object_set_new(filter, "device", json_string(device.name));
    return listing_serve(rpc, read_usage, filter, fault);
}
