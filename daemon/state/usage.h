/* What programs have called. These run on the disk thread, and see every record that had arrived
 * when their task began. */
#pragma once

#include "daemon/state/disk_thread.h"
#include "tables/calls/routine_call.h"

struct used_call {
    struct routine_call call;
    int64_t count;
    double spent_ms; /* estimated, for all of them */
};

/* Fills `calls` with up to `most` distinct calls on the device of this name, summed over users and
 * programs, the costliest first. */
int usage_costliest(struct disk_thread *disk, const char *device, struct used_call *calls,
                    size_t most, size_t *count, struct fault *fault);

/* A new object for `status`: the totals of usage_table_totals, and "worth_tuning", the costliest
 * calls that no evidence has measured. `filter` may have a "user". */
int usage_summarise(struct disk_thread *disk, const json_t *filter, json_t **summary,
                    struct fault *fault);

/* Writes the recorded calls to the database. What cannot be written yet is kept for next time. */
void usage_save(struct disk_thread *disk);

/* The same for the last time, once the loop has ended. */
void usage_save_last(struct disk_thread *disk);
