#include "kernels/trial/team/member.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/backend/probe.h"
#include "kernels/base/event.h"
#include "kernels/trial/team/like_devices.h"
#include "kernels/trial/team/relay.h"
#include "tables/base/host.h"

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
    char *line = NULL;
    size_t room = 0;
    json_t *message =
        getline(&line, &room, stdin) > 0 ? json_loads(line, JSON_DECODE_ANY, NULL) : NULL;

    free(line);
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
    char *view, *gpu;

    if (device->facts.uuid)
        return memory_printf("%s", device->facts.uuid);
    if (device->facts.type == DEVICE_CPU)
        return NULL;
    view = describe_view(device->backends[member->order.backend].index);
    gpu = memory_printf("%s %s %s", node, pci, probe_pci_is_unique(pci) ? "" : view);
    free(view);
    return gpu;
}

static void introduce(const struct member *member, bool has_device)
{
    char node[HOST_NAME_BYTES], *gpu;

    host_name(node);
    gpu = has_device ? identify_gpu(member, node) : NULL;
    event_send(TEAM_EVENT_JOINED, team_joined_encode(&(struct team_joined){ node, gpu }));
    free(gpu);
}

bool member_join(struct member *member, const char *argument)
{
    const struct place place = take_place(argument);
    json_auto_t *answer = NULL;
    struct fault fault;
    size_t count = 0;
    int r;

    relay_start(place.rank);
    event_open();
    *member = (struct member){ .kept = receive() };
    r = team_order_decode(&member->order, member->kept, &member->arena, &fault)
            ?: find_device(member, place.local_rank, &count, &fault);
    introduce(member, r == 0);
    answer = receive();
    if (r < 0)
        event_send_fault(&fault);
    if (place.local_rank == 0 && place.local_count > 0 && count > place.local_count)
        event_say(WORKER_EVENT_NOTE,
                  "only %zu of its node's %zu GPUs will be used; ask for one task for each GPU",
                  place.local_count, count);
    return r == 0 && answer;
}

void member_free(struct member *member)
{
    json_decref(member->kept);
    arena_free(&member->arena);
}

json_t *member_take(struct team_candidate *candidate)
{
    json_auto_t *message = NULL;
    struct fault ignored;

    event_send(TEAM_EVENT_WANT, json_object());
    message = receive();
    if (!message || team_candidate_decode(candidate, message, NULL, &ignored) < 0)
        return NULL;
    return json_incref(message);
}

void member_report(const struct team_outcome *outcome)
{
    event_send(TEAM_EVENT_OUTCOME, team_outcome_encode(outcome));
}
