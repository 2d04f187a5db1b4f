/* Every few seconds: checks the state database, and writes the new usage to it. */
#pragma once

#include "daemon/state/disk_thread.h"

struct upkeep {
    struct disk_thread *disk;
    uv_timer_t timer;
};

void upkeep_start(struct upkeep *upkeep, struct disk_thread *disk);
void upkeep_stop(struct upkeep *upkeep);
