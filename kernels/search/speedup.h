/* The statistics of a race: whether one variant is really faster than another, or was only lucky.
 * The two run in turns, and each round gives one ratio of their times, so that a drift in clock
 * speed or load cancels out. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    /* With fewer rounds, chance alone wins every round more than once in 500 races. */
    SPEEDUP_FEWEST_ROUNDS = 9,
};

/* A smaller gain is not worth a build, nor the risk that it was luck. */
#define SPEEDUP_LEAST_EVIDENCE 0.03

struct speedup {
    double ratio; /* the median of the rounds' ratios; above 1 if the challenger is faster */
    double noise; /* from `ratio` down to the lower end of its 99% confidence interval */
};

/* Entry i of both arrays is a time from round i. There must be at least one round. */
struct speedup speedup_from_rounds(const double *incumbent, const double *challenger,
                                   size_t rounds);

/* How far above 1 the ratio must be to count as a gain: the noise, or `least_gain` (0.01 for 1%)
 * if that is larger. */
double speedup_margin(struct speedup speedup, double least_gain);
bool speedup_is_gain(struct speedup speedup, double least_gain);

/* The gain to store as evidence: the ratio, or 1 if it is within 3% or within the noise. A loss
 * needs less proof than a win, so the noise does not excuse it. */
double speedup_as_evidence(struct speedup speedup);
