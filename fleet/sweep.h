/* Keeps a shared folder within its limit. Any thread may call these. */
#pragma once

#include <stdint.h>

/* Notes what this node has tried to write. */
void sweep_count(uint64_t bytes);

/* Deletes what has outlived its time, and then the least recently used. One node does so every ten
 * minutes, and so does any that has written a sixteenth of the limit since it last did. */
void sweep_if_due(const char *folder, uint64_t limit);
