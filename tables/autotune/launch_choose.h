/* The resolver for launch records. docs/reference/triton-records.md gives its rules. */
#pragma once

#include "tables/autotune/choose.h"

/* The records of one identity, in order of rank. */
struct launch_band {
    struct autotune_found *records;
    size_t count;
};

/* The launch records that one user sees. Zeroed but for `shared`, it is empty. */
struct launch_resolver {
    const struct autotune_sets *shared;
    struct launch_band **bands;
    size_t band_count;
    struct map by_id;
    struct map harmful; /* each source's settings that were wrong or crashed */
    struct map rounded; /* and those that rounded */
};

struct launch_choice {
    struct autotune_found answer;  /* its record is NULL if the program's own setting stays */
    struct launch_outcome outcome; /* of the chosen setting; zeroed for the own one */
    const json_t *pin;             /* the one that narrowed the settings, or NULL */
    const struct autotune_set *pin_set;
};

/* Add them in order of rank. It passes over an autotuner's records. */
void launch_resolver_add(struct launch_resolver *resolver, struct autotune_found found);
void launch_resolver_free(struct launch_resolver *resolver);

/* Whether the setting is banned, or was wrong or crashed with this source. `json` and `launch` are
 * those of a record or a report. */
bool launch_is_forbidden(const struct launch_resolver *resolver, const json_t *json,
                         const struct launch *launch, launch_setting setting);

/* One of a record's outcomes, with all that the others of its identity hold against it. */
struct launch_outcome launch_pool(const struct launch_resolver *resolver,
                                  const struct autotune_record *record, size_t index);

/* `assumes_rounding` asks what would be chosen if the records allowed it. */
struct launch_choice launch_choose(const struct launch_resolver *resolver, map_key id,
                                   bool assumes_rounding);
