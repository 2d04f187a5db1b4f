/* The charts of one search, for page.c. */
#pragma once

#include <stdio.h>

#include "client/paramctl/results.h"

/* It borrows from the run. */
struct charted_search {
    const struct search_trial *trials;
    size_t count, passed;
    const struct tune_standing *before, *after; /* the same if nothing was gained */
    double before_speed, after_speed;           /* zero for one that was not raced */
    const char *unit;
    bool has_rates; /* false if the kernel states no work: speeds are then runs a second */
    double top_speed, seconds;
};

struct charted_search search_of_run(const struct search_run *run);

/* Each needs a search in which a trial passed. */
void chart_progress(FILE *out, const struct charted_search *search);
void chart_spread(FILE *out, const struct charted_search *search);

/* A <figure> for each parameter that varied, the one that mattered most first. */
void chart_effects(FILE *out, const struct charted_search *search);
