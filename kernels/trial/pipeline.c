#include "kernels/trial/pipeline.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/clock.h"

enum {
    MOST_BUILDERS = 32,
    /* NVIDIA's driver frees the contexts of killed processes one at a time, 70 ms for each. */
    MOST_BUILDERS_TO_LEAVE_QUICKLY = 4,
    MOST_SLOTS = MOST_BUILDERS + 2,
    BUILD_SECONDS = 60,
};

enum stage {
    STAGE_FREE,
    STAGE_WAITING,
    STAGE_BUILDING,
    STAGE_WARMING,
    STAGE_READY,
    STAGE_TIMING,
};

/* A candidate on its way through. */
struct slot {
    enum stage stage;
    struct pipeline_candidate candidate;
    struct child *child; /* the one at work on it, or NULL */
    size_t serial;
    struct pipeline_cost cost;
};

struct pipeline {
    const struct pipeline_setup *setup;
    bool on_cpu;
    void *request, *reply; /* room for one of each */
    struct child builders[MOST_BUILDERS];
    bool is_retired[MOST_BUILDERS];
    struct slot slots[MOST_SLOTS];
    size_t builder_count, retired_count, slot_count, admitted;
    bool exhausted;
    struct map builds; /* by build key: a struct child_outcome */
};

/* An OpenCL builder needs a context, which takes up to a gigabyte; on a CPU, also the data. */
static size_t count_builders(const struct pipeline *pipeline)
{
    const struct pipeline_setup *setup = pipeline->setup;
    const double each = 0x1p30 + (pipeline->on_cpu ? setup->data_bytes : 0);
    double count = 1;
    cpu_set_t cores;

    if (sched_getaffinity(0, sizeof(cores), &cores) == 0)
        count = CPU_COUNT(&cores) - !pipeline->on_cpu;
    if (setup->backend == BACKEND_OPENCL)
        count = fmin(count, (double)setup->device->memory_bytes / 2 / each);
    if (setup->must_leave_quickly)
        count = fmin(count, MOST_BUILDERS_TO_LEAVE_QUICKLY);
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

static bool holds_first(const struct pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->slot_count; i++)
        if (pipeline->slots[i].stage != STAGE_FREE && pipeline->slots[i].serial == 0)
            return true;
    return pipeline->admitted == 0;
}

static bool may_run(const struct pipeline *pipeline, const struct slot *slot)
{
    return !pipeline->setup->first_sets_patience || slot->serial == 0 || !holds_first(pipeline);
}

static void admit(struct pipeline *pipeline)
{
    const struct pipeline_setup *setup = pipeline->setup;
    struct slot *slot;

    while (!pipeline->exhausted && (slot = find(pipeline, STAGE_FREE))) {
        *slot = (struct slot){ .serial = pipeline->admitted++ };
        pipeline->exhausted = !setup->source->next(setup->context, &slot->candidate);
        slot->stage = pipeline->exhausted ? STAGE_FREE : STAGE_WAITING;
    }
}

static int conclude(struct pipeline *pipeline, struct slot *slot,
                    const struct child_outcome *outcome, struct fault *fault)
{
    const struct pipeline_setup *setup = pipeline->setup;

    if (outcome->verdict != VERDICT_PASSED && setup->source->confirm &&
        setup->source->confirm(setup->context, slot->candidate.id, outcome, fault) < 0)
        return -1;
    setup->source->conclude(setup->context, slot->candidate.id, outcome, &slot->cost);
    slot->stage = STAGE_FREE;
    return 0;
}

static int assign(struct pipeline *pipeline, struct slot *slot, enum stage stage,
                  struct child *child, struct fault *fault)
{
    static const enum pipeline_step steps[] = {
        [STAGE_BUILDING] = PIPELINE_BUILD,
        [STAGE_WARMING] = PIPELINE_WARM,
        [STAGE_TIMING] = PIPELINE_TIME,
    };
    const struct pipeline_setup *setup = pipeline->setup;

    memset(pipeline->request, 0, setup->service->request_size);
    setup->source->write_request(setup->context, slot->candidate.id, steps[stage],
                                 pipeline->request);
    slot->stage = stage;
    slot->child = child;
    return child_ask(child, setup->service, pipeline->request, fault);
}

/* NULL if all are busy, or if one is building this very program. */
static struct child *find_builder(struct pipeline *pipeline, map_key build_key)
{
    for (size_t i = 0; i < pipeline->slot_count; i++)
        if (pipeline->slots[i].stage == STAGE_BUILDING &&
            pipeline->slots[i].candidate.build_key == build_key)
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
        int r = 0;

        if (slot->stage != STAGE_WAITING)
            continue;
        built = map_get(&pipeline->builds, slot->candidate.build_key);
        builder = built ? NULL : find_builder(pipeline, slot->candidate.build_key);
        if (built && built->verdict != VERDICT_PASSED)
            r = conclude(pipeline, slot, built, fault);
        else if (built || pipeline->retired_count == pipeline->builder_count)
            slot->stage = STAGE_READY;
        else if (builder)
            r = assign(pipeline, slot, STAGE_BUILDING, builder, fault);
        if (r < 0)
            return -1;
    }
    return 0;
}

static int start_timer(struct pipeline *pipeline, struct fault *fault)
{
    struct slot *slot = find(pipeline, STAGE_READY);

    if (!slot || !may_run(pipeline, slot) || find(pipeline, STAGE_TIMING) ||
        (pipeline->on_cpu && is_compiling(pipeline)))
        return 0;
    return assign(pipeline, slot, STAGE_TIMING, pipeline->setup->timer, fault);
}

/* When the device is the CPU, compiling would disturb the timing, so the two take turns. */
static int dispatch(struct pipeline *pipeline, struct fault *fault)
{
    if (start_timer(pipeline, fault) < 0)
        return -1;
    if (pipeline->on_cpu && find(pipeline, STAGE_TIMING))
        return 0;
    admit(pipeline);
    return start_builds(pipeline, fault) ?: start_timer(pipeline, fault);
}

static double deadline_of(const struct pipeline *pipeline, const struct slot *slot)
{
    const struct pipeline_setup *setup = pipeline->setup;

    if (slot->stage == STAGE_BUILDING)
        return slot->child->asked_at + BUILD_SECONDS;
    return slot->child->asked_at +
           setup->source->patience(setup->context, slot->candidate.id, slot->cost.build_seconds);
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
    struct child *child = slot->child;
    const double seconds = clock_seconds() - child->asked_at;
    const struct child_outcome *outcome = pipeline->reply;
    enum verdict verdict;

    child_reply(child, deadline_of(pipeline, slot), pipeline->reply);
    verdict = outcome->verdict;
    slot->child = NULL;
    if (verdict == VERDICT_ERROR && slot->stage != STAGE_TIMING) {
        retire(pipeline, slot, child);
        return 0;
    }
    if (verdict == VERDICT_ERROR || verdict == VERDICT_UNSUPPORTED)
        return child_outcome_to_fault(outcome, fault);
    if (slot->stage == STAGE_BUILDING) {
        remember_build(pipeline, slot->candidate.build_key, outcome);
        slot->cost.build_seconds = seconds;
    } else {
        slot->cost.run_seconds = fmax(slot->cost.run_seconds, seconds);
    }
    if (verdict != VERDICT_PASSED || slot->stage == STAGE_TIMING)
        return conclude(pipeline, slot, outcome, fault);
    if (slot->stage == STAGE_BUILDING && pipeline->on_cpu && may_run(pipeline, slot))
        return assign(pipeline, slot, STAGE_WARMING, child, fault);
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

static bool goes_on(struct pipeline *pipeline, double end)
{
    bool is_empty = true;

    for (size_t i = 0; i < pipeline->slot_count; i++)
        is_empty &= pipeline->slots[i].stage == STAGE_FREE;
    if (is_empty && pipeline->exhausted)
        return false;
    return clock_seconds() < end || holds_first(pipeline) || find(pipeline, STAGE_TIMING);
}

int pipeline_run(const struct pipeline_setup *setup, double end, struct fault *fault)
{
    struct pipeline pipeline = {
        .setup = setup,
        .on_cpu = setup->device->type == DEVICE_CPU,
        .request = memory_new(1, setup->service->request_size),
        .reply = memory_new(1, setup->service->reply_size),
    };
    int r = 0;

    pipeline.builder_count = count_builders(&pipeline);
    pipeline.slot_count = pipeline.builder_count + (pipeline.on_cpu ? 0 : 2);
    while (r == 0 && goes_on(&pipeline, end))
        r = dispatch(&pipeline, fault) ?: await(&pipeline, end, fault);
    child_stop(pipeline.builders, MOST_BUILDERS);
    for (size_t i = 0; i < pipeline.builds.capacity; i++)
        free(pipeline.builds.slots[i].value);
    map_free(&pipeline.builds);
    free(pipeline.request);
    free(pipeline.reply);
    return r;
}
