/* The charts of one search, for page.c. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* A run from the `runs` method, with its "trials". It borrows from the run. */
struct charted_search {
    json_t *trials;
    json_t *before, *after; /* {"params", "ms", "rate"}, or NULL; the same if nothing was gained */
    const char *unit;
    bool has_rates; /* false if the kernel states no work: speeds are then runs a second */
    size_t passed;
    double top_speed, seconds;
};

struct charted_search search_of_run(json_t *run);

/* Of a trial, or of `before` or `after`. Zero if it failed or is NULL. */
double search_speed(const struct charted_search *search, const json_t *measured);

bool trial_has_passed(const json_t *trial);

/* Each needs a search in which a trial passed. */
void chart_progress(FILE *out, const struct charted_search *search);
void chart_spread(FILE *out, const struct charted_search *search);

/* A <figure> for each parameter that varied, the one that mattered most first. */
void chart_effects(FILE *out, const struct charted_search *search);
