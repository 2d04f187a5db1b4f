/* Joins two nodes' records for one question. Joining the result with either again changes nothing,
 * so nodes that exchange records end with the same one. */
#pragma once

#include "tables/autotune/record.h"

/* Whatever either record found wrong, slow or crashing stays so. Otherwise the choice of `stored`,
 * which came first, stands, and of two launch records the one with more samples. Returns NULL if
 * `own` adds nothing. */
struct autotune_record *autotune_join(const struct autotune_record *stored,
                                      const struct autotune_record *own);
