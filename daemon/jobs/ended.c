#include "daemon/jobs/ended.h"

#include <inttypes.h>

void ended_drop_result(struct ended_job *job)
{
    buffer_free(&job->result);
    buffer_free(&job->public_result);
}

const struct buffer *ended_answer(const struct ended_job *job, bool is_admin, struct fault *fault)
{
    const bool is_hidden = job->is_private && !is_admin;

    if (job->result.size)
        return is_hidden ? &job->public_result : &job->result;
    *fault = job->fault;
    if (is_hidden && fault->code != FAULT_CANCELLED) /* its message may name a call */
        fault_describe(fault, fault->code,
                       "job %" PRId64 " has no result, and only administrators can see why",
                       job->id);
    return NULL;
}

static void drop_oldest(struct ended_jobs *ended)
{
    json_decref(ended->items[0].summary);
    ended_drop_result(&ended->items[0]);
    memmove(ended->items, ended->items + 1, --ended->count * sizeof(*ended->items));
}

static void drop_old_results(struct ended_jobs *ended)
{
    size_t bytes = ended->items[ended->count - 1].result.capacity;

    for (size_t i = ended->count - 1; i-- > 0;) {
        struct ended_job *job = &ended->items[i];

        bytes += job->result.capacity + job->public_result.capacity;
        if (bytes <= ENDED_MAX_RESULT_BYTES || job->result.size == 0)
            continue;
        ended_drop_result(job);
        fault_describe(&job->fault, FAULT_NOT_FOUND,
                       "job %" PRId64 " has ended, and its result is no longer kept", job->id);
    }
}

void ended_add(struct ended_jobs *ended, const struct ended_job *job)
{
    if (ended->count == ENDED_MAX_JOBS)
        drop_oldest(ended);
    ended->items[ended->count++] = *job;
    drop_old_results(ended);
}

const struct ended_job *ended_find(const struct ended_jobs *ended, int64_t id)
{
    for (size_t i = 0; i < ended->count; i++)
        if (ended->items[i].id == id)
            return &ended->items[i];
    return NULL;
}

void ended_free(struct ended_jobs *ended)
{
    while (ended->count > 0)
        drop_oldest(ended);
}
