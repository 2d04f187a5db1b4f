/* One way to vary a group's rows: a main kernel's parameters, or all of its helpers' at once.
 *
 * The best variant differs from call to call, so each steering call has a search of its own. They
 * take turns to propose, and each learns from every trial. */
#pragma once

#include "kernels/search/search.h"
#include "kernels/workload/workload.h"

struct course {
    const struct workload *workload;
    struct call_group *group;

    /* A point gives the values of the rows that have a description here; the rest are fixed. */
    struct row_set rows;
    const struct description *varied[ROUTINE_MAX_KERNELS];
    struct space space;

    struct focus {
        struct course *course;
        const struct workload_call *call;
        double weight; /* its share of the job's attention, with that of the calls it stands for */
        struct search *search;
        double best_gain; /* 0 before any trial has served the call */
        bool is_exhausted;
    } focuses[GROUP_MOST_STEERING];
    size_t focus_count;

    struct point *openings; /* to be tried first */
    size_t opening_count, opened;
    struct map taken; /* the keys of the sets that have been proposed */

    /* The trials that have ended, and how long they took. */
    size_t trials;
    double seconds;
};

/* Each is NULL if there is nothing to vary. The second varies the helpers around `base`. */
struct course *course_for_kernel(struct workload *workload, struct call_group *group,
                                 const char *kernel);
struct course *course_for_helpers(struct workload *workload, struct call_group *group,
                                  const struct entrant *base);
void course_free(struct course *course);

/* False if there is no more to try for this call. */
bool course_propose(struct focus *focus, struct point *point);
void course_rows(const struct course *course, const struct point *point, struct row_set *rows);

/* Whether the call may get these rows, and the library would run their main kernel at its sizes. */
bool course_serves(const struct course *course, const struct row_set *rows,
                   const struct routine_call *call);

bool course_varies_helpers(const struct course *course);

/* Ends a trial, which becomes an entrant if it passed. `gains` has one for each steering call, and
 * 0 where there is none. It is NULL if the point failed. */
void course_conclude(struct course *course, const struct point *point, const double *gains);

/* The same for a trial of an earlier search, which is then not proposed. False if the rows are not
 * this course's, or it has them already. */
bool course_adopt(struct course *course, const struct row_set *rows, const double *gains);
