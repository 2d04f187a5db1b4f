/* A description's source files, and where their includes are looked for. */
#pragma once

#include "tables/description/description.h"

/* Reads the file unless `text` is given, and adds it and its includes to the description's
 * version. The result lives in the description's arena. */
int source_load(const struct kernel_source **out, struct description *description, const char *name,
                const char *text, struct fault *fault);

/* A folder that the description names. It may begin with $NAME, and is NULL if that is not set. */
const char *source_expand_folder(struct description *description, const char *folder);
