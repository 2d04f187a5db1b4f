/* Puts into words what a pass or a speed does not prove. The texts go in the arena. */
#pragma once

#include "kernels/run/bench.h"

void warnings_note_check(struct kernel_warnings *warnings, const struct device_job *job,
                         struct vacuous_output vacuous, struct arena *arena);

/* Does nothing unless the time is beyond the device's limit. `subject` says whose it is. */
void warnings_note_speed(struct kernel_warnings *warnings, const struct device_job *job,
                         const char *subject, double ms, struct arena *arena);

/* Takes the text. */
void warnings_add(struct kernel_warnings *warnings, char *text, struct arena *arena);

/* For an accuracy that is partial. */
void warnings_note_partial(struct kernel_warnings *warnings, struct arena *arena);
