/* The worker's `probe` command. */
#pragma once

#include "tables/description/run_spec.h"

/* Sends the back end's devices, and the versions of the installed libraries that use it. */
void list_devices(enum backend_kind backend);
