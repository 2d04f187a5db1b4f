/* Keeps every core compiling while one process times. Builders hand over their work through the
 * driver's cache or backend/images.h, so the timer's own build is quick. */
#pragma once

#include "kernels/trial/child.h"
#include "proto/worker_device.h"

enum pipeline_step {
    PIPELINE_BUILD,
    PIPELINE_WARM, /* only on a CPU, whose drivers do most of their compiling at the first launch */
    PIPELINE_TIME,
};

struct pipeline_candidate {
    size_t id;         /* the source's own number for it */
    map_key build_key; /* the same for candidates that share a compiled program */
};

struct pipeline_cost {
    double build_seconds;
    double run_seconds; /* the longer of the warming and the timing */
};

/* Where the candidates come from, and where their results go. */
struct pipeline_source {
    /* False once there are no more. */
    bool (*next)(void *context, struct pipeline_candidate *candidate);

    /* `request` starts zeroed. */
    void (*write_request)(void *context, size_t id, enum pipeline_step step, void *request);

    /* How many seconds a child may take to run something that took `build_seconds` to build. */
    double (*patience)(void *context, size_t id, double build_seconds);

    /* If the outcome is a pass, it is the start of the timer's reply. */
    void (*conclude)(void *context, size_t id, const struct child_outcome *outcome,
                     const struct pipeline_cost *cost);

    /* Optional. Gets each failure before `conclude` does, and ends the run by failing. */
    int (*confirm)(void *context, size_t id, const struct child_outcome *outcome,
                   struct fault *fault);
};

struct pipeline_setup {
    const struct pipeline_source *source;
    void *context;
    const struct child_service *service;
    struct child *timer;

    const struct device_facts *device;
    enum backend_kind backend;
    double data_bytes; /* what a child holds on the device to run a candidate */
    /* No other candidate runs before the first, whose time shows how long to wait for them. */
    bool first_sets_patience;
    bool must_leave_quickly; /* if it is killed, which limits the builders */
};

/* Runs until the source has no more, or until `end` on clock_seconds. However soon that is, the
 * first candidate and the trial under way are seen through. */
int pipeline_run(const struct pipeline_setup *setup, double end, struct fault *fault);
