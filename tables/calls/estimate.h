/* What an offer's measurements say about a call, which may never have been measured itself. */
#pragma once

#include "tables/calls/offer.h"

enum estimate_outcome {
    ESTIMATE_UNKNOWN, /* too little was measured nearby */
    ESTIMATE_MISFIT,  /* the library would not run the row's kernel at these sizes */
    ESTIMATE_NO_GAIN,
    ESTIMATE_WINS,
};

struct estimate {
    enum estimate_outcome outcome;
    bool is_exact;
    size_t count;                              /* of the measurements that decided it */
    const struct measurement *nearest, *worst; /* among those; NULL if there are none */
    double gain;                               /* their mean */
};

enum {
    NEIGHBOUR_COUNT = 5,
};

/* The measurements that are nearest to one call. Rows that were tuned together were measured at the
 * same calls, so these are found once for all of them. Starts zeroed. */
struct neighbours {
    map_key calls_key;
    size_t count, places[NEIGHBOUR_COUNT]; /* by rising distance */
    float distances[NEIGHBOUR_COUNT];      /* negative for the call itself */
    bool is_enough;
};

struct estimate estimate_call(const struct offer *offer, const struct routine_call *call,
                              struct neighbours *found);

/* As a phrase. Returns its length. `size` must be at least twice CALL_TEXT_BYTES. */
size_t estimate_describe(const struct estimate *estimate, const struct routine_call *call,
                         char *text, size_t size);

/* The call that was measured, given any other of its kind. */
struct routine_call measurement_call(const struct measurement *measurement,
                                     const struct call_kind *kind);

/* The library's time for a call, from its time at a measured one nearby. */
double measurement_scale_ms(const struct measurement *measurement, const struct routine_call *call);
