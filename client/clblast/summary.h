/* Counts calls for `paramctl run --summary`. */
#pragma once

#include "client/clblast/tally.h"

/* `reason` is a literal that says why the call kept the library's rows, or NULL if it got ours. */
void summary_count(const struct tally *tally, const char *reason);

/* Under `paramctl tune`, this takes its place for a call that a winner could reach. */
void summary_count_to_tune(const struct tally *tally);

/* The program has reached CLBlast without passing a wrapper. A process counts once. */
void summary_note_bypass(void);
