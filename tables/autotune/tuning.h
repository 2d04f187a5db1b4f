/* Adds up the launch records of one `paramctl tune`, for each kernel and over all. */
#pragma once

#include "tables/autotune/launch_choose.h"

/* A new object, as the method `tunings` lists it. `resolver` has all that their user sees. The
 * records, of which there is at least one, are put in another order. */
json_t *tuning_summarise(const struct launch_resolver *resolver,
                         const struct autotune_record **records, size_t count);
