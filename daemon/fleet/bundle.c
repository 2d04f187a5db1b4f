#include "daemon/fleet/bundle.h"

#include <inttypes.h>
#include <xxhash.h>

#include "daemon/fleet/forgotten.h"
#include "daemon/log.h"
#include "tables/base/document.h"
#include "tables/transfer/autotune_join.h"

enum {
    MAX_RECORDS = 4096,
};

static const char *const prefixes[] = {
    [BUNDLE_QUESTION] = "record-",
    [BUNDLE_LAUNCHES] = "launches-",
};

struct item {
    const struct autotune_record *record;
    struct autotune_record *fetched; /* the same if the node does not have it so, or else NULL */
};

struct bundle {
    const json_t *forgotten;
    struct item **items;
    size_t count;
    struct map by_question, by_text;
    struct arena arena;
};

char *bundle_name(const char *owner, enum bundle_kind kind, map_key key)
{
    return memory_printf("%s/%s%016" PRIx64, owner, prefixes[kind], key);
}

/* Whether the node's delivery lets it take other nodes' records. */
static bool are_welcome(const struct fleet *fleet)
{
    const struct catalog *catalog = &(*fleet->disk->served)->catalog;

    return catalog->delivery != DELIVERY_OFF && !catalog->autotune.distrusts_files;
}

static struct item *add_item(struct bundle *bundle, const struct autotune_record *record)
{
    struct item *item = arena_new(&bundle->arena, 1, sizeof(*item));

    item->record = record;
    bundle->items = memory_grow(bundle->items, bundle->count, sizeof(struct item *));
    bundle->items[bundle->count++] = item;
    map_put(&bundle->by_question, record->question, item);
    return item;
}

static void add_own(struct bundle *bundle, const struct owner *owner, const char *name)
{
    const bool wants_launches = strstr(name, prefixes[BUNDLE_LAUNCHES]);
    const map_key key = strtoull(strrchr(name, '-') + 1, NULL, 16);
    const struct own_record *own;

    TAILQ_FOREACH(own, &owner->records, link) {
        const struct autotune_record *record = own->record;

        if (autotune_record_is_launch(record) == wants_launches &&
            (wants_launches ? record->subject : record->question) == key &&
            !forgotten_covers(bundle->forgotten, record->head))
            map_put(&bundle->by_text, XXH3_64bits(record->text, strlen(record->text)),
                    add_item(bundle, record));
    }
}

/* Most lines are as the node has them, and need no parsing. */
static void add_stored(struct bundle *bundle, const char *line)
{
    struct autotune_record *record, *joined;
    struct fault if_unreadable;
    struct item *item;

    if (map_get(&bundle->by_text, XXH3_64bits(line, strlen(line))) ||
        autotune_record_from_text(&record, line, &if_unreadable) < 0)
        return;
    item = map_get(&bundle->by_question, record->question);
    if (forgotten_covers(bundle->forgotten, record->head) || (item && item->fetched)) {
        autotune_record_free(record);
        return;
    }
    if (item && (joined = autotune_join(record, item->record))) {
        autotune_record_free(record);
        record = joined;
    }
    item = item ?: add_item(bundle, record);
    item->record = item->fetched = record;
}

static int newest_first(const void *left, const void *right)
{
    const struct autotune_record *a = (*(struct item *const *)left)->record;
    const struct autotune_record *b = (*(struct item *const *)right)->record;
    const double gap = document_number(b->head, "time") - document_number(a->head, "time");

    return (gap > 0) - (gap < 0) ?: (a->question > b->question) - (a->question < b->question);
}

static char *format(struct bundle *bundle, const char *name)
{
    char *text = NULL;
    size_t size;
    FILE *out = memory_check(open_memstream(&text, &size));

    if (bundle->count)
        qsort(bundle->items, bundle->count, sizeof(struct item *), newest_first);
    for (size_t i = 0; i < bundle->count && i < MAX_RECORDS; i++)
        fprintf(out, "%s\n", bundle->items[i]->record->text);
    if (bundle->count > MAX_RECORDS)
        log_limited("the fleet store keeps only the newest %d records of %s", MAX_RECORDS, name);
    fclose(out);
    return memory_check(text);
}

/* It comes last, since each new record may evict one that an item points to. */
static void adopt(const struct bundle *bundle, struct errand *errand)
{
    struct fleet *fleet = errand->fleet;

    for (size_t i = 0; i < bundle->count; i++) {
        struct autotune_record *record = bundle->items[i]->fetched;

        if (record && are_welcome(fleet)) {
            fleet->hits++;
            errand->saved_seconds += document_number(record->head, "seconds");
            own_records_put(&fleet->disk->own, errand->owner, record);
        } else {
            autotune_record_free(record);
        }
    }
    fleet->misses += bundle->count == 0;
    disk_save_soon(fleet->disk);
}

char *bundle_merge(struct errand *errand, const char *text)
{
    const struct owner *owner = own_records_owner(&errand->fleet->disk->own, errand->owner);
    struct bundle bundle = {
        .forgotten = json_object_get(errand->fleet->backlog.forgotten, errand->owner),
    };
    AUTO_FREE char *lines = memory_printf("%s", text);
    char *offer, *rest;

    if (owner)
        add_own(&bundle, owner, basename(errand->name));
    for (const char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        add_stored(&bundle, line);
    offer = format(&bundle, errand->name);
    adopt(&bundle, errand);
    free(bundle.items);
    map_free(&bundle.by_question);
    map_free(&bundle.by_text);
    arena_free(&bundle.arena);
    if (strcmp(offer, text) != 0)
        return offer;
    free(offer);
    return NULL;
}
