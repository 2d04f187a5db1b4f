/* The node's totals for Triton, as `status` gives them. They name no user and no kernel. */
#pragma once

#include "daemon/daemon.h"

json_t *autotune_counts(const struct daemon *daemon);
