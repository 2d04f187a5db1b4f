/* Pins, winners and bans of rows, as entries of the history.
 *
 * An entry is for a slot, and the newest entry of a slot is the one that counts. A slot is an
 * origin, a kernel, a device, a precision and a shape. For a row with evidence it also includes
 * the parameters, the rows that ran with them, and the library's version.
 * A ban's row is a revocation, as a table file has them, and its slot includes its values. */
#pragma once

#include "tables/resolve/resolve.h"

enum {
    OVERRIDES_MAX_WITH_EVIDENCE = 32, /* active at once for a kernel, device and precision */
};

/* The table row, less its "params" and "about", that stands for this device. */
json_t *overrides_row(const struct identity *device, enum origin origin, enum precision precision,
                      const struct values *shape);

/* An entry for the history. `action` is "pin", "tune", "ban", "revert" or "remove". Takes `row`. */
json_t *overrides_entry(const char *action, enum origin origin, const char *kernel, json_t *row,
                        uid_t user);

enum origin overrides_origin(const json_t *entry);
bool overrides_is_removal(const json_t *entry);

/* Replaces the "evidence" in the entry's row, which can be large, with a summary. */
void overrides_summarise(json_t *entry);

struct slot {
    map_key group;   /* see active.h */
    map_key subject; /* the origin, kernel, device and precision, and a ban's values */
    map_key shape;   /* zero if there is none */
    map_key variant; /* zero unless the row has evidence */
};

struct slot overrides_slot(const json_t *entry);

static inline map_key slot_key(const struct slot *slot)
{
    return key_add_number(key_add_number(slot->subject, slot->shape), slot->variant);
}
