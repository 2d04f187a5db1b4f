/* Chooses among the reported calls for tuning. Anyone can report any cost, so users take turns:
 * each one's costliest call comes before anyone's second. For the disk thread. */
#pragma once

#include "daemon/state/disk_thread.h"
#include "tables/calls/routine_call.h"

/* Summed over users and programs. */
struct used_call {
    const char *device;
    struct routine_call call;
    int64_t count;
    double spent_seconds;
    double share; /* those of the calls that one user chose add up to 1 */
};

/* All but the first leave out the calls of programs with another version of the library. */
enum shortlist_takes {
    SHORTLIST_ANY,
    SHORTLIST_WITHOUT_EVIDENCE,
    SHORTLIST_NEVER_RACED,
};

struct shortlist {
    /* The caller sets these, and zeroes the rest. */
    size_t most;
    enum shortlist_takes takes;
    const json_t *excluded; /* optional; its keys are calls */

    struct used_call *calls; /* the costliest first */
    size_t count;
    size_t available; /* how many calls there were to choose from */
    json_t *warning;  /* a sentence if some came from another version of the library, or NULL */
    struct arena arena;
};

/* `filter` may have a "user" and a "device". Call shortlist_free even if it fails. */
int shortlist_fill(struct shortlist *list, struct disk_thread *disk, const json_t *filter,
                   struct fault *fault);
void shortlist_free(struct shortlist *list);
