/* One way to vary a group's rows: a main kernel's parameters, or all of its helpers' at once.
 *
 * The best variant differs from call to call, so each steering call has a search of its own. They
 * take turns to propose, and each learns from every trial. */
#pragma once

#include "kernels/search/search.h"
#include "kernels/workload/workload.h"

struct subspace {
    const struct workload *workload;
    struct call_group *group;

    /* A point gives the values of the rows that have a description here; the rest are fixed. */
    struct row_set rows;
    const struct description *varied[ROUTINE_MAX_KERNELS];
    struct space space;

    struct call_search {
        struct subspace *subspace;
        const struct workload_call *call;
        double weight; /* its share of the job's attention, with that of the calls it stands for */
        struct search *model;
        double best_gain; /* 0 before any trial has served the call */
        bool is_exhausted;
    } searches[GROUP_MOST_STEERING];
    size_t search_count;

    struct point *openings; /* to be tried first */
    size_t opening_count, opened;
    struct map taken; /* the keys of the sets that have been proposed */

    /* The trials that have ended, and how long they took. */
    size_t trials;
    double seconds;
};

/* Each is NULL if there is nothing to vary. The second varies the helpers around `base`. */
struct subspace *subspace_for_kernel(struct workload *workload, struct call_group *group,
                                     const char *kernel);
struct subspace *subspace_for_helpers(struct workload *workload, struct call_group *group,
                                      const struct candidate *base);
void subspace_free(struct subspace *subspace);

/* False if there is no more to try for this call. */
bool subspace_propose(struct call_search *search, struct point *point);
void subspace_rows(const struct subspace *subspace, const struct point *point,
                   struct row_set *rows);

/* Whether the call may get these rows, and the library would run their main kernel at its sizes. */
bool subspace_serves(const struct subspace *subspace, const struct row_set *rows,
                     const struct routine_call *call);

bool subspace_varies_helpers(const struct subspace *subspace);

/* Ends a trial, which becomes a candidate if it passed. `gains` has one for each steering call, and
 * 0 where there is none. It is NULL if the point failed. */
void subspace_conclude(struct subspace *subspace, const struct point *point, const double *gains);

/* The same for a trial of an earlier search, which is then not proposed. False if the rows are not
 * this subspace's, or it has them already. */
bool subspace_adopt(struct subspace *subspace, const struct row_set *rows, const double *gains);
