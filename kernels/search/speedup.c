#include "kernels/search/speedup.h"

#include <math.h>

#include "tables/base/median.h"
#include "tables/base/memory.h"

/* 99% of a normal distribution lies within this many standard deviations of its mean. */
static const double Z_99 = 2.576;

/* A coarse clock can report a time of 0, which has no ratio. */
static const double SHORTEST_TIME = 1e-12;

/* Which of the sorted ratios is the lower end of the median's confidence interval. This is the
 * sign test, which holds however the times are distributed. */
static size_t lower_end(size_t rounds)
{
    return (size_t)fmax(((double)rounds - Z_99 * sqrt((double)rounds)) / 2, 0);
}

struct speedup speedup_from_rounds(const double *incumbent, const double *challenger, size_t rounds)
{
    AUTO_FREE double *ratios = memory_new(rounds, sizeof(*ratios));
    struct speedup speedup;

    for (size_t i = 0; i < rounds; i++)
        ratios[i] = fmax(incumbent[i], SHORTEST_TIME) / fmax(challenger[i], SHORTEST_TIME);
    speedup.ratio = median_of(ratios, rounds);
    speedup.noise = speedup.ratio - ratios[lower_end(rounds)];
    return speedup;
}

double speedup_margin(struct speedup speedup, double least_gain)
{
    return fmax(speedup.noise, least_gain);
}

bool speedup_is_gain(struct speedup speedup, double least_gain)
{
    return speedup.ratio > 1 + speedup_margin(speedup, least_gain);
}

double speedup_as_evidence(struct speedup speedup)
{
    const double least = SPEEDUP_LEAST_EVIDENCE;

    return speedup_is_gain(speedup, least) || speedup.ratio < 1 - least ? speedup.ratio : 1;
}
