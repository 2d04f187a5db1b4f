#include "daemon/state/own_records.h"

#include <stdlib.h>

#include "tables/base/memory.h"

struct owner *own_records_owner(const struct own_records *records, uid_t uid)
{
    struct owner *owner = records->owners;

    while (owner && owner->uid != uid)
        owner = owner->next;
    return owner;
}

static struct owner *add_owner(struct own_records *records, uid_t uid)
{
    struct owner *owner = memory_new(1, sizeof(*owner));

    *owner = (struct owner){ .next = records->owners, .uid = uid };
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

const struct triton_record *own_records_find(const struct own_records *records, uid_t uid,
                                             map_key question)
{
    const struct own_record *own = find(own_records_owner(records, uid), question);

    return own ? own->record : NULL;
}

const struct triton_record *own_records_use(struct own_records *records, uid_t uid,
                                            map_key question)
{
    struct owner *owner = own_records_owner(records, uid);
    struct own_record *own = find(owner, question);

    if (!own)
        return NULL;
    TAILQ_REMOVE(&owner->records, own, link);
    TAILQ_INSERT_TAIL(&owner->records, own, link);
    own->used = time(NULL);
    return own->record;
}

static void discard(struct own_records *records, struct owner *owner, struct own_record *own)
{
    TAILQ_REMOVE(&owner->records, own, link);
    owner->count--;
    records->count--;
    owner->bytes -= own->record->bytes;
    records->bytes -= own->record->bytes;
    triton_record_free(own->record);
    free(own);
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

void own_records_put(struct own_records *records, uid_t uid, struct triton_record *record)
{
    struct owner *owner = own_records_owner(records, uid) ?: add_owner(records, uid), *excess;
    struct own_record *own = find(owner, record->question);

    if (own)
        discard(records, owner, own);
    own = memory_new(1, sizeof(*own));
    *own = (struct own_record){ .record = record, .used = time(NULL) };
    TAILQ_INSERT_TAIL(&owner->records, own, link);
    owner->count++;
    records->count++;
    owner->bytes += record->bytes;
    records->bytes += record->bytes;
    while ((excess = find_excess(records, owner)))
        discard(records, excess, TAILQ_FIRST(&excess->records));
}

void own_records_free(struct own_records *records)
{
    while (records->owners) {
        struct owner *owner = records->owners;

        while (!TAILQ_EMPTY(&owner->records))
            discard(records, owner, TAILQ_FIRST(&owner->records));
        records->owners = owner->next;
        free(owner);
    }
}
