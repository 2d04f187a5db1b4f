/* Which rows a call gets. The resolver lists what is on offer for one kind of call on one device,
 * and this picks by the sizes. An adapter keeps its plans, so a new size never waits for the
 * daemon. docs/reference/ranking.md gives the rule. */
#pragma once

#include "tables/calls/offer.h"

/* A zeroed plan offers nothing. */
struct plan {
    struct offer *offers; /* in order of rank */
    size_t count;
    size_t omitted; /* further offers of the lowest rank, for which there was no room */
    int64_t policy; /* stands for the revocations, delivery and failures that it follows */
};

struct plan_choice {
    size_t count; /* 0: the library's own choice */
    const struct offer *offers[ROUTINE_MAX_KERNELS];

    /* Estimates, or 0 where no evidence gives one. `ms` is the library's own time. */
    double gain, ms;
};

/* What became of an offer, for `lookup --explain`. */
typedef void plan_explain(void *context, const struct offer *offer, bool is_applied,
                          const char *reason);

/* With `measured_only`, only pins and offers with evidence count. `explain` may be NULL. */
void plan_choose(const struct plan *plan, const struct routine_call *call, bool measured_only,
                 struct plan_choice *choice, plan_explain *explain, void *context);

/* The set borrows from the plan. */
void plan_choice_rows(const struct plan_choice *choice, struct row_set *set);
