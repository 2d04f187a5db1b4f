/* The active pins, winners and bans, in memory, and the tables that lookups read them from.
 *
 * A table cannot change once it is served, so a write has to build a new one. To keep that cheap,
 * the entries of each kernel are spread by device over several groups, each with its own table. */
#pragma once

#include "daemon/state/overrides.h"

struct active_entry {
    json_int_t id;
    struct slot slot;
    json_t *row;                  /* without its "evidence" */
    char *evidence;               /* as text, which takes a tenth of the memory; or NULL */
    bool is_arriving, is_leaving; /* until active_settle */
};

struct active_group {
    enum origin origin;
    char *kernel;
    bool names_devices;
    struct active_entry *entries; /* oldest first, once settled */
    size_t count;
    bool has_changes;

    struct table_file *file; /* of the entries that are usable */
    json_t *errors;          /* a message for each of the others */
};

/* Zeroed, it is empty. */
struct active {
    struct active_group **groups; /* those that name no device come first */
    size_t group_count;
    struct map by_key;
    struct table_file **retired; /* a snapshot may still be using these */
    size_t retired_count;
};

/* Fails if the entry's row could not be served. */
int active_check(const json_t *entry, struct fault *fault);

/* Changes are provisional until active_settle. active_add does not look at the slot's other
 * entries. active_apply does all that a new entry means, and lists the ids that it retires. */
void active_add(struct active *active, const json_t *entry);
void active_apply(struct active *active, const json_t *entry, json_t *retired_ids);
void active_remove_all(struct active *active);

/* Keeps or undoes the provisional changes. */
void active_settle(struct active *active, bool keep);

/* Call when no snapshot from before the last active_settle is in use. */
void active_sweep(struct active *active);
void active_free(struct active *active);

/* These give a new list of {"id", "kernel", "row"}, oldest first. active_find gives the entries
 * that a removal is for: its own slot's and, if it has no shape, all that have evidence. */
json_t *active_list(const struct active *active, enum origin origin);
json_t *active_find(const struct active *active, const json_t *removal);

/* A new set: each key is the id of an active entry. The caller frees it. */
struct map active_ids(const struct active *active);
