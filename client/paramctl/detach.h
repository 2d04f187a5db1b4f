/* Starts a process that the program, its terminal and its pipes do not wait for. */
#pragma once

#include <stdbool.h>

/* Like fork, but returns true in the new process. That has `output` as its stdout, unless it is -1,
 * and none of our other descriptors. */
bool detach(int output);
