#include "kernels/trial/pipeline.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>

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

/* A trial on its way through. */
struct slot {
    enum stage stage;
    struct trial trial;
    struct child *child; /* the one at work on it, or NULL */
    size_t serial;
};

struct pipeline {
    struct rig *rig;
    const struct trial_source *source;
    size_t most_trials;
    bool on_cpu;
    bool first_runs_alone; /* since its time shows how long to wait for the others */
    struct child builders[MOST_BUILDERS];
    bool is_retired[MOST_BUILDERS];
    struct slot slots[MOST_SLOTS];
    size_t builder_count, retired_count, slot_count, admitted;
    bool exhausted;
    struct map builds; /* by build key: a struct trial_reply */
};

/* An OpenCL builder needs a context, which takes up to a gigabyte; on a CPU, also the data. */
static size_t count_builders(const struct pipeline *pipeline)
{
    const struct rig *rig = pipeline->rig;
    const double each = 0x1p30 + (pipeline->on_cpu ? rig->data_bytes : 0);
    double count = 1;
    cpu_set_t cores;

    if (sched_getaffinity(0, sizeof(cores), &cores) == 0)
        count = CPU_COUNT(&cores) - !pipeline->on_cpu;
    if (rig->backend == BACKEND_OPENCL)
        count = fmin(count, (double)rig->device->facts.memory_bytes / 2 / each);
    if (rig->must_leave_quickly)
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
    return !pipeline->first_runs_alone || slot->serial == 0 || !holds_first(pipeline);
}

static void admit(struct pipeline *pipeline)
{
    const struct trial_source *source = pipeline->source;
    struct slot *slot;

    while (!pipeline->exhausted && (slot = find(pipeline, STAGE_FREE))) {
        *slot = (struct slot){ .serial = pipeline->admitted };
        pipeline->exhausted = pipeline->admitted == pipeline->most_trials ||
                              !source->next(source->context, &slot->trial);
        if (pipeline->exhausted)
            break;
        slot->stage = STAGE_WAITING;
        pipeline->admitted++;
    }
}

static int conclude(struct pipeline *pipeline, struct slot *slot, const struct trial_reply *reply,
                    struct fault *fault)
{
    struct rig *rig = pipeline->rig;

    if (reply->verdict != VERDICT_PASSED && rig->kind->confirm) {
        const struct trial_request request = rig_request(rig, &slot->trial, STEP_TIME);

        if (rig->kind->confirm(rig->context, &request, reply, fault) < 0)
            return -1;
    }
    rig_conclude(rig, pipeline->source, &slot->trial, reply);
    slot->stage = STAGE_FREE;
    return 0;
}

static int assign(struct pipeline *pipeline, struct slot *slot, enum stage stage,
                  struct child *child, struct fault *fault)
{
    static const enum trial_step steps[] = {
        [STAGE_BUILDING] = STEP_BUILD,
        [STAGE_WARMING] = STEP_WARM,
        [STAGE_TIMING] = STEP_TIME,
    };
    const struct trial_source *source = pipeline->source;
    struct trial_request request;

    if (source->set_best)
        source->set_best(source->context, &slot->trial);
    request = rig_request(pipeline->rig, &slot->trial, steps[stage]);
    if (!source->conclude) {
        request.step = STEP_BUILD;
        request.forgets_builds = false;
    }
    slot->stage = stage;
    slot->child = child;
    return rig_send(pipeline->rig, child, &request, fault);
}

/* NULL if all are busy, or if one is building this very program. */
static struct child *find_builder(struct pipeline *pipeline, map_key build_key)
{
    for (size_t i = 0; i < pipeline->slot_count; i++)
        if (pipeline->slots[i].stage == STAGE_BUILDING &&
            pipeline->slots[i].trial.build_key == build_key)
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
        const struct trial_reply *built;
        struct child *builder;
        int r = 0;

        if (slot->stage != STAGE_WAITING)
            continue;
        built = map_get(&pipeline->builds, slot->trial.build_key);
        builder = built ? NULL : find_builder(pipeline, slot->trial.build_key);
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
    return assign(pipeline, slot, STAGE_TIMING, &pipeline->rig->timer, fault);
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
    const struct rig *rig = pipeline->rig;

    if (slot->stage == STAGE_BUILDING)
        return slot->child->asked_at + BUILD_SECONDS;
    return slot->child->asked_at + rig->kind->patience(rig->context, &slot->trial);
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

static void remember_build(struct pipeline *pipeline, map_key key, const struct trial_reply *reply)
{
    struct trial_reply *copy = memory_new(1, sizeof(*copy));

    *copy = *reply;
    free(map_put(&pipeline->builds, key, copy));
}

static int collect(struct pipeline *pipeline, struct slot *slot, struct fault *fault)
{
    struct child *child = slot->child;
    const double seconds = clock_seconds() - child->asked_at;
    struct trial_reply reply;

    child_reply(child, deadline_of(pipeline, slot), &reply);
    slot->child = NULL;
    if (reply.verdict == VERDICT_ERROR && slot->stage != STAGE_TIMING) {
        retire(pipeline, slot, child);
        return 0;
    }
    if (reply.verdict == VERDICT_ERROR || reply.verdict == VERDICT_UNSUPPORTED)
        return child_reply_to_fault(&reply, fault);
    if (slot->stage == STAGE_BUILDING) {
        remember_build(pipeline, slot->trial.build_key, &reply);
        slot->trial.build_seconds = seconds;
    } else {
        slot->trial.run_seconds = fmax(slot->trial.run_seconds, seconds);
    }
    if (reply.verdict != VERDICT_PASSED || slot->stage == STAGE_TIMING)
        return conclude(pipeline, slot, &reply, fault);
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

/* Returns how many trials the source gave. */
static ssize_t run(struct rig *rig, const struct trial_source *source, size_t most_trials,
                   double end, struct fault *fault)
{
    struct pipeline pipeline = {
        .rig = rig,
        .source = source,
        .most_trials = most_trials,
        .on_cpu = rig->device->facts.type == DEVICE_CPU,
        .first_runs_alone = rig->kind->learns_times && rig->slowest == 0,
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
    return r < 0 ? -1 : (ssize_t)pipeline.admitted;
}

int pipeline_run(struct rig *rig, const struct trial_source *source, double end,
                 struct fault *fault)
{
    return run(rig, source, SIZE_MAX, end, fault) < 0 ? -1 : 0;
}

int pipeline_run_one(struct rig *rig, const struct trial_source *source, struct fault *fault)
{
    return (int)run(rig, source, 1, INFINITY, fault);
}
