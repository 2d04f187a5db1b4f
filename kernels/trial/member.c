#include "kernels/trial/member.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/backend/probe.h"
#include "kernels/base/clock.h"
#include "kernels/base/event.h"
#include "kernels/trial/pipeline.h"
#include "kernels/trial/team/like_devices.h"
#include "kernels/trial/team/relay.h"
#include "proto/worker_team.h"
#include "tables/base/host.h"
#include "tables/base/median.h"

enum {
    CALIBRATION_RUNS = 3, /* an error here would be in all of this member's times */
};

struct member {
    struct team_order order; /* its device is the member's own */
    struct arena arena;
    struct rig *rig;
    double best_ms;     /* the latest that the lead has told, in a search at one shape */
    struct fault fault; /* why it took no more trials, if the lead had more to give */
};

struct place {
    size_t rank;
    size_t local_rank;  /* among the members on its node */
    size_t local_count; /* of those; 0 without Slurm, where the user said how many */
};

static size_t read_number(const char *text)
{
    return strtoul(text ?: "", NULL, 10);
}

/* Each member compiles on all of its cores, so without Slurm they are dealt out here. */
static void take_share_of_cores(size_t rank, size_t count)
{
    cpu_set_t all, own;
    size_t hands, dealt = 0;

    if (count == 0 || sched_getaffinity(0, sizeof(all), &all) < 0)
        return;
    hands = count < (size_t)CPU_COUNT(&all) ? count : (size_t)CPU_COUNT(&all);
    CPU_ZERO(&own);
    for (int core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &all) && dealt++ % hands == rank % hands)
            CPU_SET(core, &own);
    sched_setaffinity(0, sizeof(own), &own);
}

static size_t count_entries(const char *list)
{
    size_t count = list != NULL;

    for (; list && *list; list++)
        count += *list == ',';
    return count;
}

static struct place take_place(const char *argument)
{
    const char *slash = argument ? strchr(argument, '/') : NULL;

    if (!argument)
        return (struct place){ read_number(getenv("SLURM_PROCID")),
                               read_number(getenv("SLURM_LOCALID")),
                               count_entries(getenv("SLURM_GTIDS")) };
    take_share_of_cores(read_number(argument), read_number(slash ? slash + 1 : NULL));
    return (struct place){ read_number(argument), read_number(argument), 0 };
}

/* NULL for null, and if the lead has gone. */
static json_t *receive(void)
{
    AUTO_FREE char *line = NULL;
    size_t room = 0;
    json_t *message =
        getline(&line, &room, stdin) > 0 ? json_loads(line, JSON_DECODE_ANY, NULL) : NULL;

    return json_is_null(message) ? NULL : message;
}

/* Slurm may give each task its own GPU, or show all of a node's tasks all of its GPUs. */
static int find_device(struct member *member, size_t local_rank, size_t *count, struct fault *fault)
{
    struct worker_device *device = &member->order.device;
    struct like_device own;

    if (like_devices_pick(device, member->order.backend, local_rank, &own, fault) < 0)
        return -1;
    *count = own.count;
    device->backends[member->order.backend].index = own.index;
    device->facts.uuid = arena_string(&member->arena, *own.uuid ? own.uuid : NULL);
    device->facts.pci = arena_string(&member->arena, *own.pci ? own.pci : NULL);
    json_object_set_new(member->order.work, "device", worker_device_encode(device));
    return 0;
}

/* A device's number means something only together with the variables that hide others. */
static char *describe_view(int64_t index)
{
    return memory_printf("%lld/%s/%s/%s/%s/%s", (long long)index,
                         getenv("ROCR_VISIBLE_DEVICES") ?: "", getenv("GPU_DEVICE_ORDINAL") ?: "",
                         getenv("HIP_VISIBLE_DEVICES") ?: "", getenv("CUDA_VISIBLE_DEVICES") ?: "",
                         getenv("ZE_AFFINITY_MASK") ?: "");
}

/* A text that is the same for members that share a GPU, or NULL for a CPU. */
static char *identify_gpu(const struct member *member, const char *node)
{
    const struct worker_device *device = &member->order.device;
    const char *pci = device->facts.pci ?: "";
    AUTO_FREE char *view = NULL;

    if (device->facts.uuid)
        return memory_printf("%s", device->facts.uuid);
    if (device->facts.type == DEVICE_CPU)
        return NULL;
    view = describe_view(device->backends[member->order.backend].index);
    return memory_printf("%s %s %s", node, pci, probe_pci_is_unique(pci) ? "" : view);
}

static void introduce(const struct member *member, bool has_device)
{
    char node[HOST_NAME_BYTES], *gpu;

    host_name(node);
    gpu = has_device ? identify_gpu(member, node) : NULL;
    event_send(TEAM_EVENT_JOINED, team_joined_encode(&(struct team_joined){ node, gpu }));
    free(gpu);
}

static int read_trial(struct member *member, const struct team_trial *told, struct trial *trial)
{
    const struct rig *rig = member->rig;

    if (told->cases.count == 0 || told->cases.count > TRIAL_MAX_CASES)
        return fault_set(&member->fault, FAULT_BAD_REQUEST, "a trial has no cases, or too many");
    *trial = (struct trial){ .id = told->id, .rows = told->rows, .case_count = told->cases.count };
    for (size_t i = 0; i < trial->case_count; i++)
        trial->cases[i].call = told->cases.items[i].call;
    if (rig->kind->adopt(rig->context, trial, &member->fault) < 0)
        return -1;
    for (size_t i = 0; i < trial->case_count; i++)
        trial->cases[i].best_ms = told->cases.items[i].best * rig_unit_ms(rig, &trial->cases[i]);
    member->best_ms = trial->cases->best_ms;
    return 0;
}

static bool next(void *context, struct trial *trial)
{
    struct member *member = context;
    json_auto_t *message = NULL;
    struct arena arena = { 0 };
    struct team_trial told;
    int r;

    event_send(TEAM_EVENT_WANT, json_object());
    message = receive();
    if (!message)
        return false;
    r = team_trial_decode(&told, message, &arena, &member->fault)
            ?: read_trial(member, &told, trial);
    arena_free(&arena);
    return r == 0;
}

/* At one shape all trials have the same time to beat, so a later one brings news for the others. */
static void set_best(void *context, struct trial *trial)
{
    const struct member *member = context;

    if (!trial->cases->call.kind.routine)
        trial->cases->best_ms = member->best_ms;
}

static void report(void *context, const struct trial *trial, const struct trial_reply *reply)
{
    const struct member *member = context;
    double times[TRIAL_MAX_CASES];
    struct team_outcome told = {
        .id = trial->id,
        .verdict = reply->verdict,
        .times.items = times,
        .build_seconds = trial->build_seconds,
        .run_seconds = trial->run_seconds,
    };

    if (reply->verdict != VERDICT_PASSED)
        told.detail = reply->fault.message;
    for (size_t i = 0; reply->verdict == VERDICT_PASSED && i < trial->case_count; i++)
        times[told.times.count++] = reply->ms[i] / rig_unit_ms(member->rig, &trial->cases[i]);
    event_send(TEAM_EVENT_OUTCOME, team_outcome_encode(&told));
}

/* The rows passed on the lead's device, so if they fail here, this one is not to be trusted. */
static int calibrate(struct rig *rig, const struct row_set *rows, struct fault *fault)
{
    struct trial trial = { .rows = *rows, .case_count = 1 };
    double times[CALIBRATION_RUNS];

    if (rig->kind->adopt(rig->context, &trial, fault) < 0)
        return -1;
    for (size_t i = 0; i < CALIBRATION_RUNS; i++) {
        const struct trial_request request = rig_request(rig, &trial, STEP_TIME);
        const double began = clock_seconds();
        struct trial_reply reply;

        if (rig_ask(rig, &request, rig->kind->patience(rig->context, &trial), &reply, fault) < 0)
            return -1;
        if (reply.verdict != VERDICT_PASSED) {
            child_reply_to_fault(&reply, fault);
            return fault_wrap(fault, "a variant that works on the first device fails here");
        }
        times[i] = reply.ms[0];
        rig->slowest = fmax(rig->slowest, clock_seconds() - began);
    }
    rig->calibration = trial.rows;
    rig->calibration_ms = median_of(times, CALIBRATION_RUNS);
    return 0;
}

static int serve(void *context, struct rig *rig, struct fault *fault)
{
    struct member *member = context;
    const struct trial_source source = { member, next, set_best, report };
    const struct kernel_setting *own = &rig->setting, *leads = &member->order.setting;

    member->rig = rig;
    if (!kernel_setting_equal(own, leads))
        return fault_set(fault, FAULT_INVALID, "it would run version %s on %s, not %s on %s",
                         own->version, own->backend, leads->version, leads->backend);
    if ((rig->kind->learns_times && calibrate(rig, &member->order.calibration, fault) < 0) ||
        pipeline_run(rig, &source, INFINITY, fault) < 0)
        return -1;
    *fault = member->fault;
    return fault->message[0] ? -1 : 0;
}

void member_run(const char *argument, member_lender *lend)
{
    const struct place place = take_place(argument);
    json_auto_t *order = NULL, *answer = NULL;
    struct member member = { 0 };
    struct fault fault;
    size_t count = 0;
    int r;

    relay_start(place.rank);
    event_open();
    order = receive();
    r = team_order_decode(&member.order, order, &member.arena, &fault)
            ?: find_device(&member, place.local_rank, &count, &fault);
    introduce(&member, r == 0);
    answer = receive();
    if (place.local_rank == 0 && place.local_count > 0 && count > place.local_count)
        event_say(WORKER_EVENT_NOTE,
                  "only %zu of its node's %zu GPUs will be used; ask for one task for each GPU",
                  place.local_count, count);
    if (r == 0 && answer)
        r = lend(member.order.command, member.order.work, &(struct rig_borrower){ serve, &member },
                 &fault);
    if (r < 0)
        event_send_fault(&fault);
    arena_free(&member.arena);
}
