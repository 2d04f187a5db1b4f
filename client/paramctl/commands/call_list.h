/* Reads a list of calls: one on each line, or JSON as `paramctl usage --json` prints it. */
#pragma once

#include <jansson.h>

#include "proto/worker_workload.h"

enum {
    CALL_LIST_MAX_BYTES = 256 * 1024 * 1024,
};

/* `path` is "-" for standard input. Gives the "calls" of a `tune_calls` request, in which each
 * call stands once. A fault names the file and the line. */
int call_list_read(const char *path, json_t **calls, struct fault *fault);

/* The two halves of that. `counts` maps each call's text to how often it is made, and an empty file
 * adds nothing. The caller frees the sorted calls, of which the costliest is first. */
int call_list_add(json_t *counts, const char *path, struct fault *fault);
struct counted_call *call_list_sort(json_t *counts);

/* The "calls" of a request. It notes how many it had to leave out. */
json_t *call_list_costliest(json_t *counts, size_t most);
