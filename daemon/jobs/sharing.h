/* Which job may start, and beside which others. */
#pragma once

#include "daemon/jobs/job.h"

/* Those that wait stand in the order of their turns. */
TAILQ_HEAD(job_queue, job);

/* What the concurrent jobs of all devices share. */
struct host {
    size_t cores;
    double memory_bytes;
};

struct host sharing_measure_host(void);

/* A waiting job that may start now, or NULL. */
struct job *sharing_next(const struct job_queue *queue, const struct host *host);

/* A new descriptor for the file that the concurrent jobs on this job's device lock, or -1. */
int sharing_open_lock(const struct job_queue *queue, const struct job *job);
