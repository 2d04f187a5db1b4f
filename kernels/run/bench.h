/* An open device with a job's runner on it: where variants are built, checked and timed.
 * Its times are for the job's work; see variant_relative_work. */
#pragma once

#include "kernels/run/reference.h"
#include "kernels/run/runner.h"

struct bench {
    const struct device_job *job;
    const struct backend *backend;
    const struct runner *runner;
    struct problem *timed;    /* at the job's shape; kept, because filling it takes seconds */
    struct memory sweep[2];   /* copied between timed runs, to push the data out of the cache */
    struct accuracy accuracy; /* the worst of all checks so far */
    bool has_seen_work;       /* at some shape, an output of the reference was not vacuous */
    bool talks_to_daemon;     /* a search's children do not */
};

int bench_open(struct bench *bench, const struct device_job *job, struct failure *failure);
void bench_close(struct bench *bench);

int bench_build(struct bench *bench, const struct variant *variant, struct failure *failure);

/* Checks every output at the first `count` test shapes. Those that the constraints rule out for
 * these parameters are passed over, but at least one must be left. */
int bench_check_tests(struct bench *bench, const struct variant *variant, size_t count,
                      struct failure *failure);

/* Checks a sample of the outputs at the variant's own shape, which must be the same each time.
 * This is also the warm-up that timing needs. */
int bench_check_timed(struct bench *bench, const struct variant *variant, struct failure *failure);

/* The same for every output. It takes seconds at a large shape, so a search keeps it for its
 * finalists. It relies on bench_check_tests for a shape that is among the tests. */
int bench_check_timed_in_full(struct bench *bench, const struct variant *variant,
                              struct failure *failure);

/* The first output that shows no work at the timed shape. Both strings are NULL if none does.
 * They are older than a search's children, which can therefore send them. */
struct vacuous_output {
    const char *name, *vacuity;
};
struct vacuous_output bench_find_vacuous(const struct bench *bench);

/* One run with every buffer as a check would have it, after any variant's bench_check_timed. Only
 * for a kernel that can be tuned. */
int bench_run(struct bench *bench, const struct variant *variant, double *ms,
              struct failure *failure);

/* The median of several runs, or of few if the variant is clearly slower than `rival_ms`.
 * Each starts from the same inputs and scratch, which are restored before the clock starts. */
int bench_time(struct bench *bench, const struct variant *variant, double rival_ms, double *ms,
               struct failure *failure);
