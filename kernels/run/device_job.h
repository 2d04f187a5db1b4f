/* What the daemon asked for, and how the worker has decided to do it. */
#pragma once

#include "kernels/failure.h"
#include "tables/calls/row_set.h"
#include "tables/description/constraints.h"
#include "tables/description/run_spec.h"

enum {
    DEVICE_JOB_MAX_ROUTINES = 64,
};

struct device_job {
    json_t *request, *device;
    struct description *description;
    const struct run_spec *spec;
    enum precision precision;
    struct limits limits;
    bool on_cpu;

    const struct library *library; /* NULL if the description's own source runs */
    enum backend_kind backend;
    char *version; /* of the library, or of the description and its source */

    struct values shape; /* the one to time at */
    bool shape_was_given;

    /* The routines to check the row through; none means every one that reads the kernel. */
    const struct routine *routines[DEVICE_JOB_MAX_ROUTINES];
    size_t routine_count;
    struct row_set with; /* the other kernels' rows that it is to run beside */

    /* For runs under a memory checker, which guard zones would blind: check at this many of the
     * test shapes, without guard zones, and time nothing. Otherwise 0. */
    size_t unguarded_tests;
};

/* Touches no driver, so the caller may still fork. On failure, too, the job is to be freed. */
int device_job_read(struct device_job *job, FILE *in, struct failure *failure);
void device_job_free(struct device_job *job);

/* {runner, backend, version, shape} */
json_t *device_job_to_json(const struct device_job *job);

const char *device_job_unit(const struct device_job *job);

/* What one run at the job's shape does, in units that give the rate when divided by ms. */
double device_job_work(const struct device_job *job);

/* The device memory that the data takes at the job's shape. */
double device_job_bytes(const struct device_job *job);
