/* Questions about all the evidence that a catalog holds for one device. */
#pragma once

#include "tables/resolve/resolve.h"

/* Where these parameters would be applied. If the device has them only in rows with evidence, this
 * gives the routines that were measured and the rows that ran with them, and returns how many
 * routines that is, up to `most`. Otherwise it returns 0: they may reach any routine. */
size_t evidence_scope(const struct answer *subject, const struct values *params,
                      const struct routine **routines, size_t most, struct row_set *with);
