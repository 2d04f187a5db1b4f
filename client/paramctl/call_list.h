/* Reads a list of calls: one on each line, or JSON as `paramctl usage --json` prints it. */
#pragma once

#include <jansson.h>

#include "tables/base/fault.h"

/* `path` is "-" for standard input. Gives the "calls" of a `tune_calls` request, in which each
 * call stands once. A fault names the file and the line. */
int call_list_read(const char *path, json_t **calls, struct fault *fault);
