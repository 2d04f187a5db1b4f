/* The file in which the processes under `paramctl run --summary` say what the adapters did.
 *
 * It exists only in paramctl's memory, so nothing can leave it behind, and others reach it through
 * /proc. Entries are appended whole. client/python/paramd/summary.py writes them too. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

/* Holds "PATH NAME". PATH is a link, and leads to the right file only if its target has NAME. */
#define SETTING_SUMMARY "PARAMD_SUMMARY"

#define SUMMARY_CLBLAST "CLBlast"

/* An entry with this outcome has the library's path as its detail. Its subject is a call and then
 * the device. */
#define SUMMARY_TO_TUNE "to tune"
#define SUMMARY_BEFORE_DEVICE " on "

enum {
    SUMMARY_SETTING_BYTES = 128,
};

/* A text that fills its field has no terminator, and may have been cut. */
struct summary_entry {
    _Atomic int64_t count, saved_ns;
    char library[32], outcome[32], detail[216], subject[216];
};

_Static_assert(sizeof(struct summary_entry) == 512, "an entry must lie within one page");

/* Appends the entry to the file that `setting` names, if any. If that works and `mapped` is given,
 * it gets the entry's place in the file, where counts can grow and still survive a kill. */
void summary_file_add(const char *setting, const struct summary_entry *entry,
                      struct summary_entry **mapped);
