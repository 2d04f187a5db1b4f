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
    double gain;                               /* the worst one's */
    double ms;                                 /* the library's time, scaled from the nearest */
};

struct estimate estimate_call(const struct offer *offer, const struct routine_call *call);

/* As a phrase. Returns its length. `size` must be at least twice CALL_TEXT_BYTES. */
size_t estimate_describe(const struct estimate *estimate, const struct routine_call *call,
                         char *text, size_t size);

/* The call that was measured, given any other of its kind. */
struct routine_call measurement_call(const struct measurement *measurement,
                                     const struct call_kind *kind);
