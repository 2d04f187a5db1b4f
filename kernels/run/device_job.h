/* What the daemon asked for, and how the worker has decided to do it. */
#pragma once

#include "kernels/failure.h"
#include "tables/description/constraints.h"
#include "tables/description/run_spec.h"

struct job {
    json_t *request, *device;
    struct description *description;
    const struct recipe *recipe;
    enum precision precision;
    struct limits limits;
    bool on_cpu;

    bool use_library;
    enum backend_kind backend;
    char *version; /* of the library, or of the description and its source */

    struct values shape; /* the one to time at */
    bool shape_was_given;

    /* For runs under a memory checker, which guard zones would blind: check at this many of the
     * test shapes, without guard zones, and time nothing. Otherwise 0. */
    size_t unguarded_tests;
};

/* Touches no driver, so the caller may still fork. On failure, too, the job is to be freed. */
int job_read(struct job *job, FILE *in, struct failure *failure);
void job_free(struct job *job);

/* {runner, backend, version, shape} */
json_t *job_to_json(const struct job *job);

const char *job_unit(const struct job *job);

/* What one run at the job's shape does, in units that give the rate when divided by ms. */
double job_work(const struct job *job);

/* The device memory that the data takes at the job's shape. */
double job_bytes(const struct job *job);
