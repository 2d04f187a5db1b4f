#include "daemon/state/own_records.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tables/base/document.h"
#include "tables/base/memory.h"

enum {
    MAX_CHANGES = 4 * OWN_RECORDS_PER_NODE,
    EVICTION_SLOTS = 1 << 16,
    RECENT_FRACTION = 16, /* the sixteenth of a user's records that was used last always stays */

    /* Each process uses all of a kernel's launch records, which would be many rows to write. */
    LAUNCH_USE_SECONDS = 60 * 60,
};

struct eviction {
    map_key key;
    uint64_t last_use;
};

/* While the disk fails, removals and uses would pile up without limit. Losing one costs little: the
 * record comes back at the next start, or looks older. */
static void limit_changes(json_t *changes)
{
    const char *name;
    json_t *change;
    void *next;

    if (json_object_size(changes) < MAX_CHANGES)
        return;
    json_object_foreach_safe(changes, next, name, change)
        if (!json_object_get(change, "item"))
            json_object_del(changes, name);
}

void own_changes_move(json_t **from, json_t **to)
{
    if (*to)
        json_object_update_new(*to, *from);
    else
        *to = *from;
    *from = NULL;
    limit_changes(*to);
}

/* It replaces the earlier change of the same `aspect`. Takes `columns`. */
static void note_change(struct own_records *records, const char *user, map_key question,
                        const char *aspect, json_t *columns)
{
    json_t *change = json_object();
    char name[OWNER_NAME_BYTES + 32];

    snprintf(name, sizeof(name), "%s %" PRIx64 " %s", user, question, aspect);
    json_object_set_new(columns, "user", owner_to_json(user));
    json_object_set_new(columns, "slot", json_integer((json_int_t)question));
    json_object_set_new(change, name, columns);
    own_changes_move(&change, &records->changes);
}

struct owner *own_records_owner(const struct own_records *records, const char *user)
{
    struct owner *owner = records->owners;

    while (owner && strcmp(owner->name, user) != 0)
        owner = owner->next;
    return owner;
}

static struct owner *add_owner(struct own_records *records, const char *user)
{
    struct owner *owner = memory_new(1, sizeof(*owner));

    owner->next = records->owners;
    snprintf(owner->name, sizeof(owner->name), "%s", user);
    TAILQ_INIT(&owner->records);
    records->owners = owner;
    return owner;
}

/* The quota bounds this search, and programs ask once for each key. */
static struct own_record *find(const struct owner *owner, map_key question)
{
    struct own_record *own;

    if (!owner)
        return NULL;
    TAILQ_FOREACH_REVERSE(own, &owner->records, own_list, link)
        if (own->record->question == question)
            return own;
    return NULL;
}

const struct autotune_record *own_records_find(const struct own_records *records, const char *user,
                                               map_key question)
{
    const struct own_record *own = find(own_records_owner(records, user), question);

    return own ? own->record : NULL;
}

static void touch(struct own_records *records, struct owner *owner, struct own_record *own,
                  time_t now)
{
    TAILQ_REMOVE(&owner->records, own, link);
    TAILQ_INSERT_TAIL(&owner->records, own, link);
    own->used = now;
    own->last_use = ++records->uses;
}

static void use(struct own_records *records, struct owner *owner, struct own_record *own,
                time_t now)
{
    if (own->used != now)
        note_change(records, owner->name, own->record->question, "use",
                    json_pack("{sI}", "time", (json_int_t)now));
    touch(records, owner, own, now);
}

const struct autotune_record *own_records_use(struct own_records *records, const char *user,
                                              map_key question)
{
    struct owner *owner = own_records_owner(records, user);
    struct own_record *own = find(owner, question);

    if (!own)
        return NULL;
    use(records, owner, own, time(NULL));
    return own->record;
}

void own_records_use_launches(struct own_records *records, const char *user, map_key subject)
{
    struct owner *owner = own_records_owner(records, user);
    const time_t now = time(NULL);

    for (struct own_record *own = owner ? TAILQ_FIRST(&owner->records) : NULL, *next; own;
         own = next) {
        next = TAILQ_NEXT(own, link);
        if (own->record->subject == subject && autotune_record_is_launch(own->record) &&
            now - own->used >= LAUNCH_USE_SECONDS)
            use(records, owner, own, now);
    }
}

static void discard(struct own_records *records, struct owner *owner, struct own_record *own)
{
    TAILQ_REMOVE(&owner->records, own, link);
    owner->count--;
    records->count--;
    owner->bytes -= own->record->bytes;
    records->bytes -= own->record->bytes;
    autotune_record_free(own->record);
    free(own);
}

static void remove_for_good(struct own_records *records, struct owner *owner,
                            struct own_record *own)
{
    note_change(records, owner->name, own->record->question, "row", json_object());
    discard(records, owner, own);
}

/* The user who must give up a record, or NULL if all fit. */
static struct owner *find_excess(const struct own_records *records, struct owner *grown)
{
    const bool by_count = records->count > OWN_RECORDS_PER_NODE;
    struct owner *largest = grown;

    if (grown->count > OWN_RECORDS_PER_USER || grown->bytes > OWN_BYTES_PER_USER)
        return grown;
    if (!by_count && records->bytes <= OWN_BYTES_PER_NODE)
        return NULL;
    for (struct owner *owner = records->owners; owner; owner = owner->next)
        if (by_count ? owner->count > largest->count : owner->bytes > largest->bytes)
            largest = owner;
    return largest;
}

static map_key eviction_key(const struct owner *owner, const struct own_record *own)
{
    return key_add_text(own->record->question, owner->name);
}

/* Normally the least recently used record goes. But a program that goes round slightly too many
 * keys would then lose each one just before it asks for it again. The sign of that is a new record
 * that was evicted before, and has waited longer for its next use than any that is kept. The record
 * that is needed last is then one of the most recently used. */
static struct own_record *choose_victim(const struct own_records *records,
                                        const struct owner *owner)
{
    struct own_record *oldest = TAILQ_FIRST(&owner->records);
    struct own_record *recent = TAILQ_LAST(&owner->records, own_list);
    const map_key key = eviction_key(owner, recent);
    const struct eviction *earlier = &records->evictions[key % EVICTION_SLOTS];

    if (earlier->key != key || earlier->last_use > oldest->last_use)
        return oldest;
    for (size_t i = 0; i <= owner->count / RECENT_FRACTION && recent != oldest; i++)
        recent = TAILQ_PREV(recent, own_list, link);
    return recent;
}

static void evict(struct own_records *records, struct owner *owner)
{
    struct own_record *victim;
    map_key key;

    if (!records->evictions)
        records->evictions = memory_new(EVICTION_SLOTS, sizeof(*records->evictions));
    victim = choose_victim(records, owner);
    key = eviction_key(owner, victim);
    records->evictions[key % EVICTION_SLOTS] = (struct eviction){ key, victim->last_use };
    records->evicted++;
    remove_for_good(records, owner, victim);
}

static void append(struct own_records *records, const char *user, struct autotune_record *record,
                   time_t used)
{
    struct owner *owner = own_records_owner(records, user) ?: add_owner(records, user), *excess;
    struct own_record *own = memory_new(1, sizeof(*own));

    *own = (struct own_record){ .record = record, .used = used, .last_use = ++records->uses };
    TAILQ_INSERT_TAIL(&owner->records, own, link);
    owner->count++;
    records->count++;
    owner->bytes += record->bytes;
    records->bytes += record->bytes;
    while ((excess = find_excess(records, owner)))
        evict(records, excess);
}

static json_t *columns_of(const struct autotune_record *record, time_t now)
{
    const json_t *head = record->head;

    return json_pack("{sI ss ss ss* si ss}", "time", (json_int_t)now, "device",
                     document_text(head, "device"), "kernel", document_text(head, "kernel"),
                     "precision", document_text(head, "precision"), "checked",
                     autotune_record_is_checked(record) || autotune_record_is_launch(record),
                     "item", record->text);
}

void own_records_put(struct own_records *records, const char *user, struct autotune_record *record)
{
    struct owner *owner = own_records_owner(records, user);
    struct own_record *earlier = find(owner, record->question);
    const time_t now = time(NULL);

    if (earlier)
        discard(records, owner, earlier);
    note_change(records, user, record->question, "row", columns_of(record, now));
    records->has_new_record = true;
    append(records, user, record, now);
}

size_t own_records_forget(struct own_records *records, const char *user, const json_t *filter)
{
    struct owner *owner = own_records_owner(records, user);
    const json_t *until = json_object_get(filter, "time");
    const size_t before = records->count;

    if (!owner)
        return 0;
    for (struct own_record *own = TAILQ_FIRST(&owner->records), *next; own; own = next) {
        next = TAILQ_NEXT(own, link);
        if (autotune_is_within(own->record->head, filter) &&
            (!until || document_number(own->record->head, "time") <= json_number_value(until)))
            remove_for_good(records, owner, own);
    }
    return before - records->count;
}

size_t own_records_prune(struct own_records *records, time_t until)
{
    const size_t before = records->count;

    for (struct owner *owner = records->owners; owner; owner = owner->next) {
        for (struct own_record *own = TAILQ_FIRST(&owner->records), *next; own; own = next) {
            next = TAILQ_NEXT(own, link);
            if (own->used <= until)
                remove_for_good(records, owner, own);
        }
    }
    return before - records->count;
}

int own_records_load(struct own_records *records, const json_t *row, struct fault *fault)
{
    const struct owner_name user = owner_of(row);
    const char *text = document_text(row, "item") ?: "";
    const time_t used = document_integer(row, "time");
    struct autotune_record *record;

    if (autotune_record_from_text(&record, text, fault) < 0)
        return -1;
    if (strcmp(record->text, text) != 0) /* it was converted */
        note_change(records, user.text, record->question, "row", columns_of(record, used));
    append(records, user.text, record, used);
    return 0;
}

void own_records_replay(struct own_records *records, json_t *changes)
{
    struct fault checked_before;
    const char *name;
    json_t *change;

    json_object_foreach(changes, name, change) {
        struct owner *owner = own_records_owner(records, owner_of(change).text);
        struct own_record *own = find(owner, (map_key)document_integer(change, "slot"));
        const bool is_new = json_object_get(change, "item");

        if (own && !is_new && json_object_get(change, "time"))
            touch(records, owner, own, document_integer(change, "time"));
        else if (own)
            discard(records, owner, own);
        if (is_new)
            own_records_load(records, change, &checked_before);
    }
}

void own_records_free(struct own_records *records)
{
    while (records->owners) {
        struct owner *owner = records->owners;

        for (struct own_record *own = TAILQ_FIRST(&owner->records), *next; own; own = next) {
            next = TAILQ_NEXT(own, link);
            discard(records, owner, own);
        }
        records->owners = owner->next;
        free(owner);
    }
    json_decref(records->changes);
    free(records->evictions);
    *records = (struct own_records){ 0 };
}
