/* What a caller should know before applying a lookup's answer to all of its calls. */
#pragma once

#include "tables/resolve/resolve.h"

/* Sets "evidence" and "warnings" in `*fields`, where there are any. Makes `*fields` if it is NULL
 * and there is something to say, so that a plain lookup allocates nothing. */
void warnings_add(const struct answer *answer, json_t **fields);
