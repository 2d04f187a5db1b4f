/* When a failure is blamed on the parameters: a control must pass in the same conditions, and the
 * failure must then repeat. The daemon applies this to a check, and the worker to a search. */
#pragma once

#include <stdbool.h>

#include "tables/base/fault.h"
#include "tables/values/verdict.h"

enum {
    BLAME_MAX_CONTROLS = 3,
};

/* For a verdict that would withhold a row. */
bool blame_is_possible(enum verdict verdict);

/* Wrong results need none: the reference that they differ from has just run beside them. */
bool blame_needs_control(enum verdict verdict);

/* How many more runs a failure gets in which to show again. */
int blame_count_repeats(enum verdict verdict);
bool blame_is_repeat(enum verdict first, enum verdict again);

/* The start of the line of a compiler's log that best says what went wrong. */
const char *blame_first_complaint(const char *log);

/* The errors that take the place of a verdict. `failure` describes the first one. They return -1.
 */
int blame_lacks_control(const char *failure, bool has_run_any, struct fault *fault);
int blame_lacks_repeat(const char *failure, struct fault *fault);
