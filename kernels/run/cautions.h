/* Puts into words what a pass or a speed does not prove. The texts go in the arena. */
#pragma once

#include "kernels/run/bench.h"

void cautions_note_check(struct kernel_cautions *cautions, const struct device_job *job,
                         struct vacuous_output vacuous, struct arena *arena);

/* Does nothing unless the time is beyond the device's limit. `subject` says whose it is. */
void cautions_note_speed(struct kernel_cautions *cautions, const struct device_job *job,
                         const char *subject, double ms, struct arena *arena);

/* Takes the text. */
void cautions_warn(struct kernel_cautions *cautions, char *text, struct arena *arena);

/* For an accuracy that is partial. */
void cautions_note_partial(struct kernel_cautions *cautions, struct arena *arena);
