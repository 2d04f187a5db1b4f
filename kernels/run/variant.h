/* One set of parameters at one shape: a value for everything that an expression can name. */
#pragma once

#include "kernels/run/device_job.h"
#include "kernels/run/element.h"
#include "tables/calls/routine_call.h"
#include "tables/calls/row_set.h"

struct variant {
    const struct device_job *job;
    int64_t variables[DESCRIPTION_MAX_VARIABLES]; /* the parameters come first */
    uint64_t set_by_test; /* a bit for each "let" value that a test replaced */
};

/* At the job's own shape. Fails if the parameters break a constraint or a limit of the device,
 * with the "before_library" rules applied for `library_version`. */
int variant_bind(struct variant *variant, const struct device_job *job, const struct values *params,
                 const char *library_version, struct fault *fault);

/* The same parameters at a test's shape, or with a NULL test at their own shape; in both cases
 * rounded up as "multiple_of" asks, for trusted parameters too. Fails if the constraints rule that
 * shape out. */
int variant_reshape(struct variant *variant, const struct variant *from,
                    const struct formulas *test, struct fault *fault);

/* The same problem with the run spec's trusted parameters, or `from` itself if there are none. */
int variant_trusted(struct variant *variant, const struct variant *from, struct fault *fault);

/* Whether they agree in each parameter that the reference keeps. */
bool variant_has_same_result(const struct variant *a, const struct variant *b);

/* Its work divided by the job's. A time divided by this is the time for the job's work, and only
 * such times can be compared. The variant must be at the job's shape. */
double variant_relative_work(const struct variant *variant);

/* Whether the shape needs no rounding. */
bool variant_fits(const struct variant *variant);

/* For a library's kernel: its row, and for the routine's other kernels those of the description's
 * "other_rows" or else of the job's companions. */
int variant_rows(const struct variant *variant, const struct routine *routine, struct row_set *rows,
                 struct fault *fault);

/* The routine's call at the variant's shape. Matrices are column-major. Each flag has its first
 * letter, unless a "let" transposes the matrix. */
int variant_call(const struct variant *variant, const struct routine *routine,
                 struct routine_call *call, struct fault *fault);

void variant_params(const struct variant *variant, struct values *params);
void variant_shape(const struct variant *variant, struct values *shape);

/* 0 for a name that the description does not have. */
int64_t variant_get(const struct variant *variant, const char *name);

/* Refuses a result outside `least`..`most` as a bad shape. */
int variant_evaluate(const struct variant *variant, const struct expr *expr, int64_t least,
                     int64_t most, int64_t *result, struct fault *fault);
int variant_scalar(const struct variant *variant, const struct run_spec_scalar *scalar,
                   number *value, struct fault *fault);

map_key variant_add_defines(map_key key, const struct variant *variant,
                            const struct formulas *defines);

/* Variants with the same build key share a compiled program. With the same run key they also
 * launch it alike, and so are one variant under two names. */
map_key variant_build_key(const struct variant *variant);
map_key variant_run_key(const struct variant *variant);
