#include "tables/autotune/launch_evidence.h"

#include <math.h>
#include <sys/param.h>

static const double LOSS_RATIO = 0.97; /* a smaller slowdown may be noise */
static const double LEAST_GAIN = 1.02;
static const double LEAST_SAVED_MS = 0.002; /* what applying a setting costs at each launch */

/* The mean of `count` numbers, from that of all but the last. */
static double mean_with(double mean, double last, int count)
{
    return mean + (last - mean) / count;
}

static void add_time(struct launch_outcome *outcome, double ms, double own_ms)
{
    const double ratio = own_ms / ms;

    outcome->samples++;
    outcome->ms = mean_with(outcome->ms, ms, outcome->samples);
    outcome->gain = exp(mean_with(log(outcome->gain ?: 1), log(ratio), outcome->samples));
    outcome->worst = MIN(outcome->worst ?: ratio, ratio);
}

void launch_add_report(struct launch *launch, const struct launch *report)
{
    if (report->own_ms > 0)
        launch->own_ms = mean_with(launch->own_ms, report->own_ms, ++launch->samples);
    for (size_t i = 0; i < report->count; i++) {
        const struct launch_outcome *reported = &report->outcomes[i];
        struct launch_outcome *outcome = launch_find_or_add(launch, reported->setting);

        launch_outcome_worsen(outcome, reported);
        if (report->own_ms > 0 && reported->ms > 0)
            add_time(outcome, reported->ms, report->own_ms);
    }
}

void launch_outcome_worsen(struct launch_outcome *outcome, const struct launch_outcome *other)
{
    outcome->verdict = MAX(outcome->verdict, other->verdict);
    if (other->worst > 0)
        outcome->worst = MIN(outcome->worst ?: other->worst, other->worst);
}

bool launch_outcome_has_lost(const struct launch_outcome *outcome)
{
    return outcome->worst > 0 && outcome->worst < LOSS_RATIO;
}

bool launch_outcome_is_right(const struct launch_outcome *outcome, bool allows_rounding)
{
    return outcome->verdict <= (allows_rounding ? LAUNCH_ROUNDED : LAUNCH_PASSED);
}

bool launch_is_contender(const struct launch *launch, const struct launch_outcome *outcome)
{
    return launch_outcome_is_right(outcome, true) && outcome->samples > 0 &&
           outcome->samples == launch->samples && !launch_outcome_has_lost(outcome);
}

bool launch_is_faster(const struct launch *launch, const struct launch_outcome *outcome)
{
    return outcome->setting != launch->own && launch_is_contender(launch, outcome) &&
           outcome->gain >= LEAST_GAIN && launch->own_ms - outcome->ms >= LEAST_SAVED_MS;
}

const struct launch_outcome *launch_winner(const struct launch *launch)
{
    const struct launch_outcome *best = NULL;

    for (size_t i = 0; i < launch->count; i++) {
        const struct launch_outcome *outcome = &launch->outcomes[i];

        if (launch_outcome_is_right(outcome, launch->allows_rounding) &&
            launch_is_faster(launch, outcome) && (!best || outcome->gain > best->gain))
            best = outcome;
    }
    return best;
}

json_t *launch_describe_winner(const struct launch_outcome *winner)
{
    if (!winner || !winner->setting)
        return json_object();
    return json_pack("{so sf sf}", "winner", launch_setting_to_json(winner->setting), "gain",
                     winner->gain ?: 1, "worst", winner->worst ?: 1);
}
