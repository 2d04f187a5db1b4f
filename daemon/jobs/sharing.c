#include "daemon/jobs/sharing.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>

/* What a worker takes beside its data: a context on the device, and a compiler on the host. */
static const double OVERHEAD_BYTES = 0x1p30;

/* The rest is left for what the estimates miss, and for other programs. */
static const double USABLE_MEMORY = 0.75;

struct host sharing_measure_host(void)
{
    const uint64_t total = uv_get_total_memory(), allowed = uv_get_constrained_memory();
    struct host host = { 1, (double)(allowed > 0 && allowed < total ? allowed : total) };
    cpu_set_t cores;

    if (sched_getaffinity(0, sizeof(cores), &cores) == 0)
        host.cores = (size_t)CPU_COUNT(&cores);
    return host;
}

/* A new probe may have changed the numbers since the earlier job was queued. */
static bool on_same_device(const struct job *a, const struct job *b)
{
    const char *one = a->device.facts.uuid, *other = b->device.facts.uuid;

    if (one && other)
        return strcmp(one, other) == 0;
    return a->device.id == b->device.id;
}

/* Nothing overtakes on a device, so a stream of concurrent jobs cannot starve a search. */
static bool has_turn(const struct job_queue *queue, const struct job *job)
{
    for (const struct job *other = TAILQ_FIRST(queue); other != job;
         other = TAILQ_NEXT(other, link))
        if (!other->began && on_same_device(other, job))
            return false;
    return true;
}

/* An idle device always has room for one job. A worker keeps a copy of its data on the host. */
static bool has_room(const struct job_queue *queue, const struct host *host, const struct job *job)
{
    double on_device = job->bytes + OVERHEAD_BYTES, on_host = on_device;
    const struct job *other;
    bool is_idle = true;
    size_t cores = 1;

    TAILQ_FOREACH(other, queue, link) {
        if (!other->began)
            continue;
        cores++;
        on_host += other->bytes + OVERHEAD_BYTES;
        if (!on_same_device(other, job))
            continue;
        if (!other->is_concurrent || !job->is_concurrent)
            return false;
        is_idle = false;
        on_device += other->bytes + OVERHEAD_BYTES;
    }
    if (is_idle)
        return true;
    return cores <= host->cores && on_host <= USABLE_MEMORY * host->memory_bytes &&
           on_device <= USABLE_MEMORY * (double)job->device.facts.memory_bytes;
}

struct job *sharing_next(const struct job_queue *queue, const struct host *host)
{
    struct job *job;

    TAILQ_FOREACH(job, queue, link)
        if (!job->began && has_turn(queue, job) && has_room(queue, host, job))
            return job;
    return NULL;
}

int sharing_open_lock(const struct job_queue *queue, const struct job *job)
{
    const struct job *other;

    TAILQ_FOREACH(other, queue, link)
        if (other->lock_fd >= 0 && on_same_device(other, job))
            return fcntl(other->lock_fd, F_DUPFD_CLOEXEC, 0);
    return memfd_create("paramd-device", MFD_CLOEXEC);
}
