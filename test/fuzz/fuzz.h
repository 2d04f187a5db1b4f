/* What the libFuzzer targets share. They run from the top of the source tree. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/state/snapshot.h"
#include "tables/calls/plan.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Not assert, which a build with NDEBUG would drop. */
#define require(condition)                                                                         \
    ((condition) ? (void)0                                                                         \
                 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

/* A terminated copy with no slack, so that reading past it is caught. The caller frees it. */
char *fuzz_text(const uint8_t *data, size_t size);

/* The shipped tables and descriptions and the table target's inputs, on a node with one GPU, which
 * is "Card B". Loaded once. */
const struct snapshot *fuzz_snapshot(void);

/* Resolves, with an explanation, what the first rows of `file` are for, and some neighbours. */
void fuzz_resolve_rows(const struct table_file *file);

/* Chooses the call's rows from the plan, and checks the choice. */
void fuzz_choose(const struct plan *plan, const struct routine_call *call);

/* Does that with the plan that the catalog gives the device, if it gives one. */
void fuzz_resolve_call(const struct catalog *catalog, const struct identity *device,
                       const char *library_version, const struct routine_call *call);

/* Requires the space to read back the same after being stored. */
void fuzz_check_space(const struct space *space);
