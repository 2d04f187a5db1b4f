/* Lists a file, or the files under a folder in order of name. It follows links, reads each folder
 * once, and passes over names that start with a dot. A fault names the file or folder. */
#pragma once

#include <fts.h>
#include <stdbool.h>

#include "tables/base/fault.h"
#include "tables/base/map.h"

struct walk {
    FTS *fts;
    struct map folders; /* those that were entered */

    /* The present file, until the next step. */
    const char *path, *suffix; /* the suffix has its dot, or is empty */
    bool is_named;             /* it is the path that the walk started at */
};

int walk_start(struct walk *walk, const char *path, struct fault *fault);

/* Returns 1 at a file, and 0 at the end. The walk can go on after a failure. A path that was
 * named counts as a file even if it is missing, since it may be "-". */
int walk_next(struct walk *walk, struct fault *fault);
void walk_end(struct walk *walk);

typedef int walk_visitor(void *context, const char *path, struct fault *fault);

/* A whole walk, up to the first failure. In a folder, it visits only the files with `suffix`,
 * unless that is NULL. */
int walk_files(const char *path, const char *suffix, walk_visitor *visit, void *context,
               struct fault *fault);
