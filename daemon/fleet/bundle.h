/* The records that share one name in the store: an autotuner's record alone, or all launch records
 * for a kernel on a device. The text has a record on each line, the newest first. */
#pragma once

#include "daemon/fleet/errand.h"

enum bundle_kind {
    BUNDLE_QUESTION, /* its key is the question's id */
    BUNDLE_LAUNCHES, /* its key is the subject */
};

/* The caller frees it. */
char *bundle_name(const char *owner, enum bundle_kind kind, map_key key);

/* Joins the owner's records on this node with those in `text`. Returns the text
 * that the store should have, or NULL if that is the one that it has. */
char *bundle_merge(struct errand *errand, const char *text);
