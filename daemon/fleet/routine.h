/* What the daemon does for the fleet unasked: it watches the store, and sends the backlog. */
#pragma once

#include "daemon/fleet/fleet.h"

/* Leaves it off if the options name no store. They must outlive it. */
void fleet_start(struct fleet *fleet, const struct fleet_options *options, struct disk_thread *disk,
                 struct lanes *lanes);

/* What has not been sent by now is left for the next daemon. */
void fleet_stop(struct fleet *fleet);

/* Once the loop has ended. */
void fleet_free(struct fleet *fleet);

/* For `status`, which anyone may see. NULL if there is no fleet. */
json_t *fleet_describe(const struct fleet *fleet);
