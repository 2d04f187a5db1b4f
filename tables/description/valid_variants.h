/* The variants that keep a description's constraints, at its own shape and default precision. A
 * device's limits, and rules for only some routines or libraries, do not count here. */
#pragma once

#include "tables/description/description.h"

/* Both give up after a fraction of a second's work. */

/* False if it gave up, or if the count is 2^64 or more. */
bool valid_variants_count(const struct description *description, uint64_t *count);

/* `places` has a place on each axis, and is moved to a valid variant unless it is one. Later axes
 * move first. False if none was found. */
bool valid_variants_find(const struct description *description, uint64_t *places);

/* The reference's trusted parameters, or else the first valid variant. False if there is none. */
bool valid_variants_choose(const struct description *description, struct values *params);
