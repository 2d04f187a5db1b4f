/* A row's "evidence": the calls at which it was raced against the library's own choice. */
#pragma once

#include "tables/base/document.h"
#include "tables/base/memory.h"
#include "tables/calls/offer.h"

enum {
    EVIDENCE_MAX_CALLS = 8192, /* where paramd stops adding wins to a row; a file may have more */
};

struct evidence_summary {
    size_t calls, won, lost;
    float best, worst; /* gains */
};

struct evidence {
    const char *version; /* of the library */

    /* The other kernels' rows that ran with it. */
    const struct kernel_row *with;
    size_t with_count;

    struct measured_kind {
        struct call_kind kind;
        const struct measurement *measurements;
        size_t count;
    } * kinds;
    size_t kind_count;

    struct evidence_summary summary;
};

/* The result lives in `arena`, and borrows nothing. */
int evidence_from_json(const struct evidence **out, json_t *json, struct arena *arena,
                       struct fault *fault);
json_t *evidence_to_json(const struct evidence *evidence);

/* The same with counts in place of the calls. */
json_t *evidence_summary_to_json(const struct evidence *evidence);

/* One entry of "calls". */
json_t *evidence_measurement_to_json(double gain, double ms);

/* The rows that ran with it. The set borrows from the evidence. */
void evidence_with(const struct evidence *evidence, struct row_set *with);

/* NULL if no call of that kind was measured. */
const struct measured_kind *evidence_find_kind(const struct evidence *evidence,
                                               const struct call_kind *kind);

extern const struct field evidence_fields[];
