/* What must hold for any plan, wherever it comes from. */
#include "proto/plan_message.h"
#include "tables/resolve/offers.h"
#include "test/fuzz/fuzz.h"

static void count_applied(void *count, const struct offer *offer, bool is_applied,
                          const char *reason)
{
    require(offer->source && *reason);
    *(size_t *)count += is_applied;
}

static void check_choice(const struct plan *plan, const struct routine_call *call,
                         bool measured_only)
{
    struct plan_choice choice;
    struct row_set set;
    size_t applied = 0;

    plan_choose(plan, call, measured_only, &choice, count_applied, &applied);
    require(applied == choice.count);
    for (size_t i = 0; i < choice.count; i++) {
        const struct offer *offer = choice.offers[i];

        /* Evidence holds only for the rows that were measured together. */
        if (warrant_is_evidence(offer->warrant))
            require(choice.count == 1 && offer->measurement_count > 0);
        else
            require(!measured_only || offer->warrant == WARRANT_PIN);
    }
    plan_choice_rows(&choice, &set);
    require(set.count <= ROUTINE_MAX_KERNELS && row_set_key(&set));
}

void fuzz_choose(const struct plan *plan, const struct routine_call *call)
{
    check_choice(plan, call, false);
    check_choice(plan, call, true);
}

static map_key chosen_rows(const struct plan *plan, const struct routine_call *call)
{
    struct plan_choice choice;
    struct row_set set;

    plan_choose(plan, call, false, &choice, NULL, NULL);
    plan_choice_rows(&choice, &set);
    return row_set_key(&set);
}

/* An adapter must choose from the reply what the daemon chooses from the plan itself. */
static void check_reply(const struct plan *plan, const struct routine_call *call)
{
    struct buffer reply = { 0 };
    struct message message;
    struct plan received;
    msgpack_zone zone;

    require(msgpack_zone_init(&zone, MSGPACK_ZONE_CHUNK_SIZE));
    message_begin_result(&reply, 1);
    plan_pack(&reply, plan);
    require(!message_decode(&message, reply.data, reply.size, &zone));
    require(plan_unpack(&received, message.body, &zone));
    require(chosen_rows(&received, call) == chosen_rows(plan, call));
    msgpack_zone_destroy(&zone);
    buffer_free(&reply);
}

void fuzz_resolve_call(const struct catalog *catalog, const struct identity *device,
                       const char *library_version, const struct routine_call *call)
{
    const struct query query = { .device = *device, .library_version = library_version };
    json_auto_t *withheld = json_array();
    struct arena arena = { 0 };
    struct fault fault;
    struct plan plan;

    if (offers_resolve(catalog, &query, &call->kind, &plan, &arena, withheld, &fault) == 0) {
        fuzz_choose(&plan, call);
        check_reply(&plan, call);
    }
    arena_free(&arena);
}
