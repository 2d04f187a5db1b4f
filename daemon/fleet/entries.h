/* Moves entries between the kernel cache and the store. A library may store a better entry under
 * the same key, such as a graph with more variants, so the last one to be sent wins. */
#pragma once

#include "daemon/fleet/errand.h"

/* Each takes an errand whose name is OWNER/ENTRY, and ends it. */
void entries_fetch(struct errand *errand);
void entries_send(struct errand *errand);
