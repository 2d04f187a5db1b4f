/* Whether a kernel's source has an entry point, as far as that shows without a compiler. */
#pragma once

#include "tables/description/description.h"

/* True only if it is certain: the name is nowhere in the code of the source, the files that it
 * includes or the compiler's options, and no macro could put it together. */
bool entry_point_is_absent(const struct description *description,
                           const struct kernel_source *source, const char *entry);
