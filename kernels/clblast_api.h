/* The node's own CLBlast. */
#pragma once

#include "tables/fault.h"

/* Returns the library's handle, or NULL with FAULT_UNSUPPORTED. */
void *clblast_open(struct fault *fault);

/* NULL if the library is not installed. The caller frees it. */
char *clblast_version(void);
