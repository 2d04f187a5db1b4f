#include "client/clblast/plans.h"

#include <stdlib.h>

#include "client/clblast/settings.h"
#include "proto/plan_message.h"

enum plan_state {
    PLAN_WANTED,
    PLAN_UNDELIVERED,
    PLAN_HELD,
};

/* It is never freed, and `next` and `example` never change. */
struct held_plan {
    struct held_plan *next;
    map_key kind;
    struct routine_call example;

    _Atomic enum plan_state state;
    struct plan plan;
    msgpack_zone *zone;
};

atomic_uint plans_generation;

static void pack_request(struct buffer *out, const struct adapted_device *device,
                         const struct routine_call *call)
{
    char text[CALL_TEXT_BYTES];

    message_begin_request(out, 1, "plan");
    pack_map(out, DEVICE_FIELD_COUNT + 2);
    device_pack_fields(device, out);
    pack_word(out, "call");
    pack_word(out, routine_call_format(call, text));
    pack_word(out, "limits");
    pack_map(out, 2);
    pack_word(out, "work_group");
    pack_integer(out, (int64_t)device->work_group);
    pack_word(out, "local_bytes");
    pack_integer(out, (int64_t)device->local_bytes);
}

int plans_fetch(struct exchange *exchange, const struct adapted_device *device,
                const struct routine_call *call, struct plan *plan)
{
    struct buffer request = { 0 };
    const msgpack_object *result;
    int r;

    *plan = (struct plan){ 0 };
    pack_request(&request, device, call);
    r = exchange_ask(exchange, &request, &result);
    buffer_free(&request);
    if (r == 0 && !plan_unpack(plan, result, exchange->connection.zone))
        return PARAMD_EPROTOCOL;
    return r == PARAMD_EINVAL ? 0 : r;
}

/* Takes over the memory of a plan that has just been fetched. */
static void hold(struct held_plan *held, const struct plan *plan, struct exchange *exchange)
{
    msgpack_zone_free(held->zone);
    held->zone = exchange->connection.zone;
    exchange->connection.zone = NULL;
    held->plan = *plan;
    held->state = PLAN_HELD;
}

/* If this fails, an expired plan goes on serving. */
static void fetch_now(const struct adapted_device *device, struct held_plan *held)
{
    struct exchange exchange;
    struct plan plan;

    held->state = PLAN_UNDELIVERED;
    if (exchange_open(&exchange, false) == 0 &&
        plans_fetch(&exchange, device, &held->example, &plan) == 0)
        hold(held, &plan, &exchange);
    exchange_close(&exchange);
}

static struct held_plan *find_or_add(struct adapted_device *device, const struct routine_call *call)
{
    const map_key kind = call_kind_key(&call->kind);
    struct held_plan *held;

    for (held = device->plans; held; held = held->next)
        if (held->kind == kind)
            return held;
    held = malloc(sizeof(*held));
    if (held) {
        *held = (struct held_plan){ .next = device->plans, .kind = kind, .example = *call };
        device->plans = held;
    }
    return held;
}

static const char *reason_for_no_rows(const struct held_plan *held)
{
    if (!held->zone)
        return "no daemon answered";
    if (settings()->mode == MODE_MEASURED_ONLY)
        return "no pin or measured row applies, and the mode is measured-only";
    return "no row applies; `paramctl lookup --call CALL --explain` says why";
}

struct decision plans_decide(struct adapted_device *device, const struct routine_call *call)
{
    const enum adapter_mode mode = settings()->mode;
    struct decision decision = { .reason = "memory was short" };
    struct plan_choice choice;
    struct held_plan *held;

    if (mode == MODE_OBSERVE)
        return (struct decision){ .reason = "the mode is observe" };
    if (!device->takes_tokens)
        return (struct decision){ .reason = "this version or build of CLBlast is not supported" };
    devices_lock();
    held = find_or_add(device, call);
    if (held) {
        if (held->state == PLAN_WANTED)
            fetch_now(device, held);
        plan_choose(&held->plan, call, mode == MODE_MEASURED_ONLY, &choice, NULL, NULL);
        decision.token = token_get(&device->tokens, device->id, call->kind.precision, &choice);
        decision.reason = reason_for_no_rows(held);
        decision.gain = (float)choice.gain;
        decision.ms = (float)choice.ms;
    }
    devices_unlock();
    return decision;
}

void plans_expire(struct adapted_device *device)
{
    for (struct held_plan *held = device->plans; held; held = held->next)
        held->state = PLAN_WANTED;
    plans_generation++;
}

void plans_note_policy(const msgpack_object *policy)
{
    int64_t told = 0;

    object_integer(policy, &told);
    devices_lock();
    for (struct adapted_device *device = device_list(); device; device = device->next) {
        for (struct held_plan *held = device->plans; held; held = held->next)
            if (held->state == PLAN_HELD && held->plan.policy != told)
                held->state = PLAN_UNDELIVERED;
        for (size_t i = 0; i < PRECISION_COUNT; i++)
            if (device->mixed[i].policy != told)
                device->mixed[i].has_rows = false;
    }
    devices_unlock();
}

/* It does not hold the lock while it waits, or the program's calls would wait too. */
static int retry_device(struct exchange *exchange, const struct adapted_device *device)
{
    struct held_plan *held;
    struct plan plan;

    devices_lock();
    held = device->plans;
    devices_unlock();
    for (; held; held = held->next) {
        if (held->state != PLAN_UNDELIVERED)
            continue;
        if (plans_fetch(exchange, device, &held->example, &plan) < 0)
            return -1;
        devices_lock();
        hold(held, &plan, exchange);
        plans_generation++;
        devices_unlock();
    }
    return 0;
}

void plans_retry(struct exchange *exchange)
{
    const struct adapted_device *device = device_list();

    while (device && retry_device(exchange, device) == 0)
        device = device->next;
}
