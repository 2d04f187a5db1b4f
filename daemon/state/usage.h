/* What programs have called. These run on the disk thread, and see all usage that had arrived
 * when their task began. */
#pragma once

#include "daemon/state/disk_thread.h"

/* A new object for `status`: the totals of usage_table_totals, "worth_tuning" with any "warning"
 * from shortlist.h, and how many rows were "dropped". `filter` may have a "user". */
int usage_summarise(struct disk_thread *disk, const json_t *filter, json_t **summary,
                    struct fault *fault);

/* Writes the new usage to the database. What cannot be written yet is kept for next time. */
void usage_save(struct disk_thread *disk);

/* The same for the last time, once the loop has ended. */
void usage_save_last(struct disk_thread *disk);
