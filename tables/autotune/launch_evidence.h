/* The evidence rule for launch records: how samples add up, and what a setting needs to win. */
#pragma once

#include "tables/autotune/launch.h"

/* Adds what one request reports. That is a sample if it has the own setting's time. */
void launch_add_report(struct launch *launch, const struct launch *report);

/* Takes from `other`, which is for the same setting, only what counts against it. */
void launch_outcome_worsen(struct launch_outcome *outcome, const struct launch_outcome *other);

bool launch_outcome_has_lost(const struct launch_outcome *outcome);

/* Whether its outputs may stand in for those of the own setting. */
bool launch_outcome_is_right(const struct launch_outcome *outcome, bool allows_rounding);

/* Whether it was timed at every sample, within the tolerance, and lost at none. */
bool launch_is_contender(const struct launch *launch, const struct launch_outcome *outcome);

/* Whether it is a contender whose gain is worth applying. */
bool launch_is_faster(const struct launch *launch, const struct launch_outcome *outcome);

/* The winner by this record alone, or NULL. */
const struct launch_outcome *launch_winner(const struct launch *launch);

/* A new object with the "winner", its "gain" and its "worst". It is empty for NULL, and for a
 * zeroed outcome. */
json_t *launch_describe_winner(const struct launch_outcome *winner);
