/* Remembers each distinct call's rows, and counts it.
 *
 * Each thread has a table of its own, so a repeated call takes no lock. When a table fills, its
 * counts move to a backlog that all threads share, and it starts again. */
#pragma once

#include "client/clblast/tally.h"

/* Valid until the thread asks for another. NULL if memory is short. */
struct tally *tally_get(struct adapted_device *device, const struct routine_call *call);

/* Whether the backlog is so long that it should be reported at once. */
bool tally_is_pressing(void);

/* Takes all the counts. The caller frees the list's items. */
struct tally_list tally_take_all(void);

/* Keeps counts that could not be reported, as far as the backlog has room. */
void tally_give_back(struct tally *tallies, size_t count);
