#include "daemon/state/usage_batch.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>

#include "tables/base/memory.h"
#include "tables/base/text.h"

/* Any user chooses the text that is hashed. A secret seed keeps one from crafting collisions. */
static map_key seed = KEY_START;

__attribute__((constructor)) static void choose_seed(void)
{
    map_key random;

    if (getrandom(&random, sizeof(random), GRND_NONBLOCK) == sizeof(random))
        seed = random;
}

char *usage_describe_launch(const json_t *question)
{
    json_auto_t *launch =
        json_pack("{sO sO* sO}", "kernel", json_object_get(question, "kernel"), "precision",
                  json_object_get(question, "precision"), "key", json_object_get(question, "key"));

    if (json_dumpb(launch, NULL, 0, JSON_COMPACT) > USAGE_LAUNCH_BYTES)
        json_object_del(launch, "key");
    return memory_check(json_dumps(launch, JSON_COMPACT | JSON_SORT_KEYS));
}

static map_key key_of(const struct usage_entry *entry)
{
    map_key key = key_add_text(key_add_text(seed, entry->program), entry->user);

    key = key_add_text(key, entry->device);
    if (entry->launch)
        return key_add_text(key, entry->launch);
    return key_add_number(key, routine_call_key(&entry->call));
}

static const char *copy_text(char **next, const char *text, size_t length)
{
    char *copy = memcpy(*next, text, length);

    *next += length + 1;
    return text_scrub(copy); /* the cut may have split a character */
}

static void set_entry(struct usage_item *item, const struct usage_entry *entry)
{
    const size_t user = strlen(entry->user);
    const size_t program = strnlen(entry->program, USAGE_NAME_BYTES);
    const size_t device = strnlen(entry->device, USAGE_NAME_BYTES);
    const size_t applied = strnlen(entry->applied ?: "", USAGE_APPLIED_BYTES);
    const size_t launch = strlen(entry->launch ?: "");
    const size_t version = strnlen(entry->library_version ?: "", USAGE_NAME_BYTES);
    char *next;

    free(item->texts);
    next = item->texts =
        memory_new(user + 1 + program + 1 + device + 1 + applied + 1 + launch + 1 + version + 1, 1);
    item->entry = *entry;
    item->entry.user = copy_text(&next, entry->user, user);
    item->entry.program = copy_text(&next, entry->program, program);
    item->entry.device = copy_text(&next, entry->device, device);
    if (entry->applied)
        item->entry.applied = copy_text(&next, entry->applied, applied);
    if (entry->launch)
        item->entry.launch = copy_text(&next, entry->launch, launch);
    if (entry->library_version)
        item->entry.library_version = copy_text(&next, entry->library_version, version);
}

static void free_item(struct usage_item *item)
{
    free(item->texts);
    free(item);
}

static int compare_costs(const struct usage_item *a, const struct usage_item *b)
{
    return (a->entry.spent_seconds < b->entry.spent_seconds) -
           (a->entry.spent_seconds > b->entry.spent_seconds);
}

static int compare_by_user(const void *left, const void *right)
{
    const struct usage_item *a = *(void *const *)left, *b = *(void *const *)right;

    return strcmp(a->entry.user, b->entry.user) ?: compare_costs(a, b);
}

static int compare_by_rank(const void *left, const void *right)
{
    const struct usage_item *a = *(void *const *)left, *b = *(void *const *)right;

    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return compare_costs(a, b);
}

static void drop_half(struct usage_batch *batch)
{
    struct usage_item **items = batch->items;

    qsort(items, batch->count, sizeof(struct usage_item *), compare_by_user);
    for (size_t i = 0; i < batch->count; i++) {
        const bool is_first = i == 0 || strcmp(items[i]->entry.user, items[i - 1]->entry.user) != 0;

        items[i]->rank = is_first ? 0 : items[i - 1]->rank + 1;
    }
    qsort(items, batch->count, sizeof(struct usage_item *), compare_by_rank);
    batch->dropped += batch->count - USAGE_BATCH_ENTRIES / 2;
    while (batch->count > USAGE_BATCH_ENTRIES / 2)
        free_item(items[--batch->count]);
    map_free(&batch->index);
    for (size_t i = 0; i < batch->count; i++)
        map_put(&batch->index, items[i]->key, items[i]);
}

static struct usage_item *add_item(struct usage_batch *batch, map_key key)
{
    struct usage_item *item = memory_new(1, sizeof(*item));

    if (batch->count == USAGE_BATCH_ENTRIES)
        drop_half(batch);
    item->key = key;
    batch->items = memory_grow(batch->items, batch->count, sizeof(struct usage_item *));
    batch->items[batch->count++] = item;
    map_put(&batch->index, key, item);
    return item;
}

void usage_batch_add(struct usage_batch *batch, const struct usage_entry *entry)
{
    const map_key key = key_of(entry);
    struct usage_item *item = map_get(&batch->index, key) ?: add_item(batch, key);
    struct usage_entry sum = *entry;

    sum.count = MIN(sum.count + item->entry.count, USAGE_MAX_COUNT);
    sum.spent_seconds += item->entry.spent_seconds;
    sum.saved_seconds += item->entry.saved_seconds;
    set_entry(item, &sum);
}

void usage_batch_move(struct usage_batch *from, struct usage_batch *to)
{
    if (to->count == 0) {
        usage_batch_clear(to);
        *to = *from;
        *from = (struct usage_batch){ 0 };
        return;
    }
    for (size_t i = 0; i < from->count; i++)
        usage_batch_add(to, &from->items[i]->entry);
    to->dropped += from->dropped;
    usage_batch_clear(from);
}

void usage_batch_clear(struct usage_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        free_item(batch->items[i]);
    free(batch->items);
    map_free(&batch->index);
    *batch = (struct usage_batch){ 0 };
}
