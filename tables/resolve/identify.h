/* Works out which device a request means. */
#pragma once

#include "tables/resolve/catalog.h"

struct target {
    struct identity identity;
    const char *spelling;              /* the name as asked, which wins among rows */
    map_key spelling_key, cased_key;   /* of that */
    const struct installed *installed; /* or NULL */
    bool is_unknown;                   /* a bare name that nothing knows */
};

/* `asked` needs no keys. The target borrows from it and from the catalog.
 * FAULT_PROBING means that the answer depends on a probe that has not ended. */
int identify(const struct catalog *catalog, const struct identity *asked, struct target *target,
             struct fault *fault);

/* False if the fields fit no device or architecture that is known here, as when one is misspelt.
 * `stated` must have its keys. */
bool identify_is_plausible(const struct catalog *catalog, const struct identity *stated);

/* A known device whose name is near `name`, or NULL. Slow: it reads every name. */
const char *identify_suggest(const struct catalog *catalog, const char *name);
