#include "fleet/requests.h"

#include <stdio.h>

#include "fleet/files.h"
#include "tables/base/memory.h"

enum {
    MAX_SUCCESSORS = 64, /* in one swap; whoever can write to the store could make a ring of them */
};

/* The names come from the daemon, but become paths with this process's rights. */
static bool is_name(const char *name, const char *tag)
{
    const char *slash = strchr(name, '/');

    return slash && slash[1] && slash[1] != '.' && !strchr(slash + 1, '/') && !strchr(tag, '/');
}

static int get(struct store *store, const struct seal_key *key, struct fleet_message *message,
               int *found, struct fault *fault)
{
    AUTO(buffer_free) struct buffer value = { 0 };
    const int r = store->kind->get(store, message->name, &value, fault);
    const struct seal *seal = (const struct seal *)value.data;

    message->tag[0] = '\0';
    if (r <= 0)
        return r;
    seal_tag(&value, message->tag);
    if (!seal_is_intact(&value, key, message->name)) {
        message->outcome = FLEET_REJECTED;
        return 0;
    }
    message->seconds = seal->seconds;
    message->time = seal->time;
    *found = fleet_value_make(seal + 1, value.size - sizeof(*seal));
    return *found < 0 ? fault_set(fault, FAULT_SYSTEM, "cannot pass on a value: %m") : 0;
}

/* A version has one successor: the first value to be put under NAME~TAG. Every node that tries then
 * copies that to NAME, so that none waits for the winner. A copy may come late and bury a later
 * version, which is why each is followed by a look for the next successor. */
static int swap(struct store *store, const struct seal_key *key, struct fleet_message *message,
                const struct buffer *value, struct fault *fault)
{
    const struct store_kind *kind = store->kind;
    char successor[FLEET_NAME_BYTES + FLEET_TAG_BYTES];

    if (!message->tag[0])
        return kind->put(store, message->name, value, STORE_IF_ABSENT, fault);
    for (int i = 0; i < MAX_SUCCESSORS; i++) {
        AUTO(buffer_free) struct buffer next = { 0 };

        snprintf(successor, sizeof(successor), "%s~%s", message->name, message->tag);
        if ((i == 0 && kind->put(store, successor, value, STORE_IF_ABSENT, fault) < 0) ||
            kind->get(store, successor, &next, fault) < 0)
            return -1;
        if (!seal_is_intact(&next, key, message->name))
            return i == 0 ? kind->put(store, message->name, value, STORE_REPLACE, fault) : 0;
        if (kind->put(store, message->name, &next, STORE_REPLACE, fault) < 0)
            return -1;
        seal_tag(&next, message->tag);
    }
    return 0;
}

int request_serve(struct store *store, const struct seal_key *key, struct fleet_message *message,
                  int given, int *found, struct fault *fault)
{
    AUTO(buffer_free) struct buffer value = { 0 };

    if (!is_name(message->name, message->tag))
        return fault_set(fault, FAULT_BAD_REQUEST, "a name must be OWNER/NAME");
    store->limit = message->limit;
    if (message->verb == FLEET_GET)
        return get(store, key, message, found, fault);

    buffer_append(&value, &(struct seal){ 0 }, sizeof(struct seal));
    if (!file_read(given, &value, STORE_MAX_VALUE_BYTES))
        return fault_set(fault, FAULT_SYSTEM, "cannot read the daemon's value: %m");
    seal_apply(&value, key, message->name, message->seconds);
    if (message->verb == FLEET_PUT)
        return store->kind->put(store, message->name, &value, STORE_REPLACE, fault);
    return swap(store, key, message, &value, fault) ?: get(store, key, message, found, fault);
}
