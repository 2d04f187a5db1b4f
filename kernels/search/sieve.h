/* Finds the points of a space that keep a kernel's rules, however rare they are. It halves the
 * space again and again, and drops each part in which some rule cannot hold. */
#pragma once

#include "tables/description/constraints.h"

enum sieve_result {
    SIEVE_FOUND,
    SIEVE_EMPTY, /* no point is left */
    SIEVE_GAVE_UP,
};

/* Accepts or refuses a point, which is given as its place on each axis. */
typedef bool sieve_accept(void *context, const uint64_t *places);

/* `space` is the description's, or a part of it. Both must outlive the sieve. The description must
 * have a "run", and the conditions a precision and a whole shape. */
struct sieve *sieve_new(const struct description *description, const struct space *space,
                        const struct conditions *conditions);
void sieve_free(struct sieve *sieve);

/* Offers points until one is accepted, beginning near `target`. It looks at up to `steps` parts. */
enum sieve_result sieve_find(const struct sieve *sieve, const uint64_t *target, size_t steps,
                             sieve_accept *accept, void *context);
