/* Keeps every core compiling while one process times. Builders hand over their work through the
 * driver's cache or backend/images.h, so the timer's own build is quick. */
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/clock.h"
#include "kernels/tune/tuner.h"

enum {
    MOST_BUILDERS = 32,
    MOST_SLOTS = MOST_BUILDERS + 2,
    BUILD_SECONDS = 60,
};

enum stage {
    STAGE_FREE,
    STAGE_WAITING,
    STAGE_BUILDING,
    STAGE_WARMING, /* on a CPU, whose drivers do most of their compiling at the first launch */
    STAGE_READY,
    STAGE_TIMING,
};

/* A candidate on its way through. */
struct slot {
    enum stage stage;
    struct point point;
    map_key build_key;
    struct child *child; /* the one at work on it, or NULL */
    size_t serial;
    double build_seconds;
};

struct pipeline {
    struct tuner *tuner;
    struct child builders[MOST_BUILDERS];
    bool is_retired[MOST_BUILDERS];
    struct slot slots[MOST_SLOTS];
    size_t builder_count, retired_count, slot_count, admitted;
    bool exhausted;
    struct map builds; /* by build key: a struct child_outcome */
};

/* An OpenCL builder needs a context, which takes up to a gigabyte; on a CPU, also the data. */
static size_t count_builders(const struct device_job *job)
{
    const double each = 0x1p30 + (job->on_cpu ? device_job_bytes(job) : 0);
    double count = 1;
    cpu_set_t cores;

    if (sched_getaffinity(0, sizeof(cores), &cores) == 0)
        count = CPU_COUNT(&cores) - !job->on_cpu;
    if (job->backend == BACKEND_OPENCL)
        count = fmin(count, (double)job->order->device.facts.memory_bytes / 2 / each);
    return (size_t)fmax(1, fmin(count, MOST_BUILDERS));
}

/* The one that has been in the pipeline longest, or NULL. */
static struct slot *find(struct pipeline *pipeline, enum stage stage)
{
    struct slot *found = NULL;

    for (struct slot *slot = pipeline->slots; slot < pipeline->slots + pipeline->slot_count; slot++)
        if (slot->stage == stage && (!found || slot->serial < found->serial))
            found = slot;
    return found;
}

static bool is_compiling(struct pipeline *pipeline)
{
    return find(pipeline, STAGE_BUILDING) || find(pipeline, STAGE_WARMING);
}

static void admit(struct pipeline *pipeline)
{
    struct tuner *tuner = pipeline->tuner;
    struct variant variant;
    struct slot *slot;

    while (!pipeline->exhausted && (slot = find(pipeline, STAGE_FREE))) {
        *slot = (struct slot){ .serial = pipeline->admitted++ };
        if (slot->serial < tuner->opening_count)
            slot->point = tuner->openings[slot->serial];
        else if (!search_propose(tuner->search, &slot->point))
            pipeline->exhausted = true;
        if (!pipeline->exhausted && tuner_bind(tuner, &slot->point, LIBRARY_NEWEST, &variant)) {
            slot->stage = STAGE_WAITING;
            slot->build_key = variant_build_key(&variant);
        }
        pipeline->exhausted |= (int64_t)pipeline->admitted == tuner->order->most_trials;
    }
}

static void conclude(struct pipeline *pipeline, struct slot *slot,
                     const struct child_outcome *outcome, double ms)
{
    const bool passed = outcome->verdict == VERDICT_PASSED;

    tuner_announce(pipeline->tuner, &slot->point, outcome, ms);
    search_report(pipeline->tuner->search, &slot->point, passed ? ms : INFINITY);
    slot->stage = STAGE_FREE;
}

static int assign(struct pipeline *pipeline, struct slot *slot, enum stage stage,
                  struct child *child, struct fault *fault)
{
    static const enum task_kind tasks[] = {
        [STAGE_BUILDING] = TASK_BUILD,
        [STAGE_WARMING] = TASK_CHECK,
        [STAGE_TIMING] = TASK_TRIAL,
    };
    struct tuner *tuner = pipeline->tuner;
    const struct result *best = search_ranked(tuner->search, 0);
    struct task_request request = {
        .kind = tasks[stage],
        .count = 1,
        .rival_ms = best ? best->ms : INFINITY,
    };

    tuner_values(tuner, &slot->point, request.params);
    slot->stage = stage;
    slot->child = child;
    return child_ask(child, &tuner->tasks.service, &request, fault);
}

/* NULL if all are busy, or if one is building this very program. */
static struct child *find_builder(struct pipeline *pipeline, map_key build_key)
{
    for (size_t i = 0; i < pipeline->slot_count; i++)
        if (pipeline->slots[i].stage == STAGE_BUILDING && pipeline->slots[i].build_key == build_key)
            return NULL;
    for (size_t i = 0; i < pipeline->builder_count; i++)
        if (!pipeline->is_retired[i] && pipeline->builders[i].asked_at == 0)
            return &pipeline->builders[i];
    return NULL;
}

static int start_builds(struct pipeline *pipeline, struct fault *fault)
{
    for (struct slot *slot = pipeline->slots; slot < pipeline->slots + pipeline->slot_count;
         slot++) {
        const struct child_outcome *built;
        struct child *builder;

        if (slot->stage != STAGE_WAITING)
            continue;
        built = map_get(&pipeline->builds, slot->build_key);
        builder = built ? NULL : find_builder(pipeline, slot->build_key);
        if (built && built->verdict != VERDICT_PASSED)
            conclude(pipeline, slot, built, 0);
        else if (built || pipeline->retired_count == pipeline->builder_count)
            slot->stage = STAGE_READY;
        else if (builder && assign(pipeline, slot, STAGE_BUILDING, builder, fault) < 0)
            return -1;
    }
    return 0;
}

static int start_timer(struct pipeline *pipeline, struct fault *fault)
{
    struct tuner *tuner = pipeline->tuner;
    struct slot *slot = find(pipeline, STAGE_READY);

    if (!slot || find(pipeline, STAGE_TIMING) || (tuner->job->on_cpu && is_compiling(pipeline)))
        return 0;
    return assign(pipeline, slot, STAGE_TIMING, &tuner->timer, fault);
}

/* When the device is the CPU, compiling would disturb the timing, so the two take turns. */
static int dispatch(struct pipeline *pipeline, struct fault *fault)
{
    if (start_timer(pipeline, fault) < 0)
        return -1;
    if (pipeline->tuner->job->on_cpu && find(pipeline, STAGE_TIMING))
        return 0;
    admit(pipeline);
    return start_builds(pipeline, fault) ?: start_timer(pipeline, fault);
}

static double deadline_of(const struct pipeline *pipeline, const struct slot *slot)
{
    if (slot->stage == STAGE_BUILDING)
        return slot->child->asked_at + BUILD_SECONDS;
    return slot->child->asked_at + tuner_patience(pipeline->tuner, slot->build_seconds);
}

/* A builder that finds no room on the device, or is killed for its memory, is not needed: the
 * others take over, and in the end the timer builds by itself. */
static void retire(struct pipeline *pipeline, struct slot *slot, struct child *builder)
{
    child_stop(builder, 1);
    pipeline->is_retired[builder - pipeline->builders] = true;
    pipeline->retired_count++;
    slot->stage = STAGE_WAITING;
}

static void remember_build(struct pipeline *pipeline, map_key key,
                           const struct child_outcome *outcome)
{
    struct child_outcome *copy = memory_new(1, sizeof(*copy));

    *copy = *outcome;
    free(map_put(&pipeline->builds, key, copy));
}

static int collect(struct pipeline *pipeline, struct slot *slot, struct fault *fault)
{
    struct tuner *tuner = pipeline->tuner;
    struct child *child = slot->child;
    const double seconds = clock_seconds() - child->asked_at;
    struct task_reply reply;
    enum verdict verdict;

    child_reply(child, deadline_of(pipeline, slot), &reply);
    verdict = reply.outcome.verdict;
    slot->child = NULL;
    if (verdict == VERDICT_ERROR && slot->stage != STAGE_TIMING) {
        retire(pipeline, slot, child);
        return 0;
    }
    if (verdict == VERDICT_ERROR || verdict == VERDICT_UNSUPPORTED)
        return child_outcome_to_fault(&reply.outcome, fault);
    if (slot->stage == STAGE_BUILDING) {
        remember_build(pipeline, slot->build_key, &reply.outcome);
        slot->build_seconds = seconds;
    } else if (verdict == VERDICT_PASSED) {
        tuner->slowest = fmax(tuner->slowest, seconds);
    }
    if (verdict != VERDICT_PASSED || slot->stage == STAGE_TIMING)
        conclude(pipeline, slot, &reply.outcome, reply.ms[0]);
    else if (slot->stage == STAGE_BUILDING && tuner->job->on_cpu)
        return assign(pipeline, slot, STAGE_WARMING, child, fault);
    else
        slot->stage = STAGE_READY;
    return 0;
}

/* Waits until a child answers or is late, but not past `end` if that is still to come. */
static int await(struct pipeline *pipeline, double end, struct fault *fault)
{
    struct child *at_work[MOST_SLOTS];
    double wake = end > clock_seconds() ? end : INFINITY;

    for (size_t i = 0; i < pipeline->slot_count; i++) {
        at_work[i] = pipeline->slots[i].child;
        if (at_work[i])
            wake = fmin(wake, deadline_of(pipeline, &pipeline->slots[i]));
    }
    child_await_any(at_work, pipeline->slot_count, wake);
    for (size_t i = 0; i < pipeline->slot_count; i++) {
        struct slot *slot = &pipeline->slots[i];

        if (slot->child &&
            (child_is_ready(slot->child) || clock_seconds() >= deadline_of(pipeline, slot)) &&
            collect(pipeline, slot, fault) < 0)
            return -1;
    }
    return 0;
}

/* However short the budget, the first candidate and the trial under way are seen through. */
static bool goes_on(struct pipeline *pipeline, double end)
{
    bool is_empty = true, holds_first = pipeline->admitted == 0;

    for (size_t i = 0; i < pipeline->slot_count; i++) {
        is_empty &= pipeline->slots[i].stage == STAGE_FREE;
        holds_first |= pipeline->slots[i].stage != STAGE_FREE && pipeline->slots[i].serial == 0;
    }
    if (is_empty && pipeline->exhausted)
        return false;
    return clock_seconds() < end || holds_first || find(pipeline, STAGE_TIMING);
}

int pipeline_run(struct tuner *tuner, double end, struct fault *fault)
{
    struct pipeline pipeline = { .tuner = tuner, .builder_count = count_builders(tuner->job) };
    int r = 0;

    pipeline.slot_count = pipeline.builder_count + (tuner->job->on_cpu ? 0 : 2);
    while (r == 0 && goes_on(&pipeline, end))
        r = dispatch(&pipeline, fault) ?: await(&pipeline, end, fault);
    child_stop(pipeline.builders, MOST_BUILDERS);
    for (size_t i = 0; i < pipeline.builds.capacity; i++)
        free(pipeline.builds.slots[i].value);
    map_free(&pipeline.builds);
    return r;
}
