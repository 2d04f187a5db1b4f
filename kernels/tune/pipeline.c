/* Keeps every core compiling while one process times. Builders hand over their work through the
 * driver's cache or backend/images.h, so the timer's own build is quick. */
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/clock.h"
#include "kernels/tune/tuner.h"
#include "tables/base/document.h"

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
    struct slot slots[MOST_SLOTS];
    size_t builder_count, slot_count, admitted;
    bool exhausted;
    struct map builds; /* by build key: the builder's reply */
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
        count = fmin(count, document_number(job->device, "memory_bytes") / 2 / each);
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
        pipeline->exhausted |= pipeline->admitted == tuner->most_trials;
    }
}

static void conclude(struct pipeline *pipeline, struct slot *slot, const json_t *reply)
{
    tuner_announce(pipeline->tuner, &slot->point, reply);
    search_report(pipeline->tuner->search, &slot->point,
                  reply_verdict(reply) == VERDICT_PASSED ? document_number(reply, "ms") : INFINITY);
    slot->stage = STAGE_FREE;
}

static int assign(struct pipeline *pipeline, struct slot *slot, enum stage stage,
                  struct child *child, struct fault *fault)
{
    static const char *const tasks[] = {
        [STAGE_BUILDING] = "build", [STAGE_WARMING] = "check", [STAGE_TIMING] = "trial"
    };
    struct tuner *tuner = pipeline->tuner;
    const struct result *best = search_ranked(tuner->search, 0);

    slot->stage = stage;
    slot->child = child;
    return child_ask(child, tuner->job,
                     json_pack("{ss so sf}", "task", tasks[stage], "params",
                               tuner_params(tuner, &slot->point), "rival_ms", best ? best->ms : 0),
                     fault);
}

/* NULL if all are busy, or if one is building this very program. */
static struct child *find_builder(struct pipeline *pipeline, map_key build_key)
{
    for (size_t i = 0; i < pipeline->slot_count; i++)
        if (pipeline->slots[i].stage == STAGE_BUILDING && pipeline->slots[i].build_key == build_key)
            return NULL;
    for (size_t i = 0; i < pipeline->builder_count; i++)
        if (pipeline->builders[i].asked_at == 0)
            return &pipeline->builders[i];
    return NULL;
}

static int start_builds(struct pipeline *pipeline, struct fault *fault)
{
    for (struct slot *slot = pipeline->slots; slot < pipeline->slots + pipeline->slot_count;
         slot++) {
        const json_t *built;
        struct child *builder;

        if (slot->stage != STAGE_WAITING)
            continue;
        built = map_get(&pipeline->builds, slot->build_key);
        builder = built ? NULL : find_builder(pipeline, slot->build_key);
        if (built && reply_verdict(built) != VERDICT_PASSED)
            conclude(pipeline, slot, built);
        else if (built || pipeline->builder_count == 0)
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

/* A builder that finds no room on the device is not needed: the timer can build, too. */
static void retire(struct pipeline *pipeline, struct slot *slot, struct child *builder)
{
    child_stop(builder, 1);
    pipeline->builder_count -= pipeline->builder_count > 0;
    slot->stage = STAGE_WAITING;
}

static int collect(struct pipeline *pipeline, struct slot *slot, struct fault *fault)
{
    struct tuner *tuner = pipeline->tuner;
    struct child *child = slot->child;
    const double seconds = clock_seconds() - child->asked_at;
    json_auto_t *reply = child_reply(child, deadline_of(pipeline, slot));
    const enum verdict verdict = reply_verdict(reply);

    slot->child = NULL;
    if (verdict == VERDICT_ERROR && slot->stage != STAGE_TIMING) {
        retire(pipeline, slot, child);
        return 0;
    }
    if (verdict == VERDICT_ERROR || verdict == VERDICT_UNSUPPORTED)
        return reply_to_fault(reply, fault);
    if (slot->stage == STAGE_BUILDING) {
        json_decref(map_put(&pipeline->builds, slot->build_key, json_incref(reply)));
        slot->build_seconds = seconds;
    } else if (verdict == VERDICT_PASSED) {
        tuner->slowest = fmax(tuner->slowest, seconds);
    }
    if (verdict != VERDICT_PASSED || slot->stage == STAGE_TIMING)
        conclude(pipeline, slot, reply);
    else if (slot->stage == STAGE_BUILDING && tuner->job->on_cpu)
        return assign(pipeline, slot, STAGE_WARMING, child, fault);
    else
        slot->stage = STAGE_READY;
    return 0;
}

/* Waits until a child answers or is late, but not past `end` if that is still to come. */
static int await(struct pipeline *pipeline, double end, struct fault *fault)
{
    struct pollfd watches[MOST_SLOTS];
    double wake = end > clock_seconds() ? end : INFINITY;
    bool any = false;

    for (size_t i = 0; i < pipeline->slot_count; i++) {
        const struct slot *slot = &pipeline->slots[i];

        watches[i] = (struct pollfd){ slot->child ? slot->child->socket : -1, POLLIN, 0 };
        wake = slot->child ? fmin(wake, deadline_of(pipeline, slot)) : wake;
        any |= slot->child != NULL;
    }
    if (any)
        poll(watches, pipeline->slot_count, (int)fmax(0, (wake - clock_seconds()) * 1000 + 1));
    for (size_t i = 0; i < pipeline->slot_count; i++) {
        struct slot *slot = &pipeline->slots[i];

        if (slot->child && (watches[i].revents || clock_seconds() >= deadline_of(pipeline, slot)) &&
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
        json_decref(pipeline.builds.slots[i].value);
    map_free(&pipeline.builds);
    return r;
}
