/* The state database's tables, and opening it safely. */
#pragma once

#include "daemon/state/store.h"

/* Creates the database if there is none, and converts an older format. One that is corrupt or of a
 * newer format is left as it is, and every later statement fails with the reason.
 *
 * Statements may use the functions kernel_key, device_key and arch_key, which give the keys of
 * tables/device/names.h. */
int schema_open(struct store *store);

/* Whether a later release has converted the database at `path`. */
bool schema_is_newer(const char *path);
