/* The last jobs to end, for `jobs` to list and `watch` to answer with. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "proto/buffer.h"
#include "tables/base/fault.h"

enum {
    ENDED_MAX_JOBS = 256,
    ENDED_MAX_RESULT_BYTES = 16 * 1024 * 1024, /* for all of them, but the newest always stays */
};

struct ended_job {
    int64_t id;
    json_t *summary;
    struct buffer result; /* packed; empty if there is only the fault */
    struct fault fault;

    bool is_private;
    struct buffer public_result; /* then, what those who are not administrators get */
};

void ended_drop_result(struct ended_job *job);

/* Gives the result, or else NULL and the fault. */
const struct buffer *ended_answer(const struct ended_job *job, bool is_admin, struct fault *fault);

/* Oldest first. A zeroed list is empty. */
struct ended_jobs {
    struct ended_job items[ENDED_MAX_JOBS];
    size_t count;
};

/* Takes the job's summary and result. */
void ended_add(struct ended_jobs *ended, const struct ended_job *job);
const struct ended_job *ended_find(const struct ended_jobs *ended, int64_t id);
void ended_free(struct ended_jobs *ended);
