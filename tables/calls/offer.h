/* Rows that calls of one kind may get, and the grounds for applying them. */
#pragma once

#include "tables/calls/routine_call.h"
#include "tables/calls/row_set.h"

enum {
    EVIDENCE_MAX_SIZES = 4, /* routines with more are observed, but never measured */
};

/* One race against the library's own choice. */
struct measurement {
    uint32_t sizes[EVIDENCE_MAX_SIZES];
    float gain; /* the library's time divided by the rows' */
    float ms;   /* the library's time */
};

/* Why an offer may be applied, in order of rank. */
enum warrant {
    WARRANT_PIN,
    WARRANT_TUNED_HERE,
    WARRANT_SITE_ROW,
    WARRANT_TUNED_ELSEWHERE,
    WARRANT_SHIPPED,
    WARRANT_COUNT,
};

struct offer {
    enum warrant warrant;
    const char *source; /* the file, job or user that it comes from */

    /* One row on an administrator's word, or the whole set that was measured. */
    const struct kernel_row *rows;
    size_t row_count;

    const struct measurement *measurements;
    size_t measurement_count;
    map_key calls_key; /* the same for the same sizes in the same order */

    /* For each size, or 0 for any: the size that the row was made for, and what must divide it. */
    uint32_t shape[ROUTINE_MAX_SIZES], multiple[ROUTINE_MAX_SIZES];
    uint32_t exact_sizes, far_sizes; /* bits: must equal the shape's; may be any distance from it */
    uint32_t group; /* of the offers in one group, the one with the nearest shape is taken */
};

void offer_set_measurements(struct offer *offer, const struct measurement *measurements,
                            size_t count);

/* Whether the offer holds for every size, so that it could be applied without seeing the calls. */
bool offer_is_unconditional(const struct offer *offer);

bool warrant_is_evidence(enum warrant warrant);
const char *warrant_name(enum warrant warrant);
