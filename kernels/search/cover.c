#include "kernels/search/cover.h"

#include <math.h>
#include <stdbool.h>

/* The logarithm of the mean gain, when each call gets the best of these or the library's own. */
static double score(const struct cover_problem *problem, const size_t *chosen, size_t count)
{
    double sum = 0;

    for (size_t call = 0; call < problem->call_count; call++) {
        double best = 1;

        for (size_t i = 0; i < count; i++)
            best = fmax(best, problem->gains[chosen[i] * problem->call_count + call]);
        sum += problem->weights[call] * log(best);
    }
    return sum;
}

/* Puts the variant that scores best in place `at`, if that beats `*best` by more than `margin`. */
static bool improve(const struct cover_problem *problem, size_t *chosen, size_t count, size_t at,
                    double *best, double margin)
{
    double bar = *best + margin;
    size_t winner = chosen[at];
    bool has_improved = false;

    for (chosen[at] = 0; chosen[at] < problem->variant_count; chosen[at]++) {
        const double value = score(problem, chosen, count);

        if (value > bar) {
            bar = *best = value;
            winner = chosen[at];
            has_improved = true;
        }
    }
    chosen[at] = winner;
    return has_improved;
}

size_t cover_choose(const struct cover_problem *problem, size_t *chosen, size_t most)
{
    size_t count = 0;
    double best = 0;

    while (count < most) {
        chosen[count] = 0;
        if (!improve(problem, chosen, count + 1, count, &best, log1p(problem->least_gain)))
            break;
        count++;
        /* An all-rounder that was the best start may give way to a specialist now. */
        for (size_t at = 0; at + 1 < count; at++)
            improve(problem, chosen, count, at, &best, 0);
    }
    return count;
}
