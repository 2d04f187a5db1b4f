/* What the daemon asked for, and how the worker has decided to do it. */
#pragma once

#include "kernels/base/failure.h"
#include "proto/worker_kernel.h"

enum {
    DEVICE_JOB_MAX_ROUTINES = 64,
};

struct device_job {
    const struct kernel_order *order;
    struct description *description;
    const struct run_spec *spec;
    enum precision precision;
    struct limits limits;
    bool on_cpu;

    const struct library *library;            /* NULL if the description's own source runs */
    const struct installed_kernel *installed; /* set if that source is a library's headers */
    enum backend_kind backend;
    char *version; /* of the library, or of the description and its source */

    struct values shape; /* the one to time at */
    double work; /* the bytes or flops of one run there; of a typical variant, if it varies */
    bool shape_was_given;
    bool shares_device; /* with other checks; see device_lock.h */

    /* The routines to check the row through; none means every one that reads the kernel. */
    const struct routine *routines[DEVICE_JOB_MAX_ROUTINES];
    size_t routine_count;
    struct row_set with;                   /* the other kernels' rows that it is to run beside */
    const struct failed_call *failed_call; /* to be made too, or NULL */

    /* For runs under a memory checker, which guard zones would blind: check at this many of the
     * test shapes, without guard zones, and time nothing. Otherwise 0. */
    size_t unguarded_tests;
};

void device_job_free(struct device_job *job);

/* Sets the shape, and with it the work. */
void device_job_set_shape(struct device_job *job, const struct values *shape);

/* It borrows from the job. */
struct kernel_setting device_job_setting(const struct device_job *job);

const char *device_job_unit(const struct device_job *job);

/* What one run at the job's shape does, in units that give the rate when divided by ms. */
double device_job_work(const struct device_job *job);

/* The device memory that the data takes at the job's shape. */
double device_job_bytes(const struct device_job *job);
