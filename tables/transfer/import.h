/* An import: gather sources, then store their rows as table files. A source is taken whole or not
 * at all, and replaces only the rows that it has a say in. See docs/reference/import.md. */
#pragma once

#include "tables/formats/readers.h"

/* For SOURCE_SPACE the counts are of ranges, not rows. */
struct tally {
    size_t added, changed, unchanged, removed;
    size_t kernels, files_written;
};

/* Zeroed is empty. */
struct import {
    /* File's relative path → the parts for it, each {"table", "label", "from"}. */
    json_t *parts[SOURCE_KIND_COUNT];
    json_t *autotune; /* a list of {"triton", "path"}: that part of each table file; or NULL */
    json_t *revoked;  /* the revocations of all the table files, or NULL */
    struct tally tallies[SOURCE_KIND_COUNT];
    json_t *stored;           /* the paths of the files that hold the parts, or NULL */
    json_t *notes, *refusals; /* lists of sentences, or NULL */
};

/* Takes a file, or whatever is recognised under a folder. */
void import_gather(struct import *import, const char *path);

/* Files in `into` will hide those in `shipped`, so they keep what the sources do not replace. */
void import_store(struct import *import, const char *into, const char *shipped);
void import_free(struct import *import);

/* Adds a sentence to the notes or the refusals. */
__attribute__((format(printf, 2, 3))) void import_tell(json_t **list, const char *format, ...);
