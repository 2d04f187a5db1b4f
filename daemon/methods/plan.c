/* Which rows calls get: `plan` for an adapter, which then picks by itself, and `choose` for people.
 */
#include "daemon/daemon.h"
#include "daemon/log.h"
#include "daemon/methods/lookup.h"
#include "daemon/methods/query.h"
#include "daemon/rpc/methods.h"
#include "daemon/state/user_rows.h"
#include "proto/plan_message.h"
#include "tables/resolve/offers.h"
#include "tables/rows/row_set_json.h"

static int read_question(const struct rpc *rpc, struct query *query, struct routine_call *asked,
                         struct fault *fault)
{
    if (query_read(rpc, query, fault) < 0)
        return -1;
    if (routine_call_parse(asked, object_text(rpc->arguments->of[ARG_CALL]), fault) < 0)
        return fault_wrap(fault, "call");
    query->user_rows = user_rows_find(&rpc->daemon->snapshot->user_rows, rpc->user->owner);
    return 0;
}

int method_plan(struct rpc *rpc, struct fault *fault)
{
    const struct catalog *catalog = &rpc->daemon->snapshot->catalog;
    AUTO(arena_free) struct arena arena = { 0 };
    struct routine_call asked;
    struct query query;
    struct plan plan;

    if (read_question(rpc, &query, &asked, fault) < 0 ||
        offers_resolve(catalog, &query, &asked.kind, &plan, &arena, NULL, fault) < 0)
        return -1;
    if (plan.omitted)
        log_limited("%zu rows of the lowest rank do not fit the plan for %s, and are not applied",
                    plan.omitted, asked.kind.routine->name);
    message_begin_result(&rpc->peer->output, rpc->id);
    plan_pack(&rpc->peer->output, &plan);
    return 0;
}

static json_t *rows_to_json(const struct plan_choice *choice)
{
    struct row_set set;

    plan_choice_rows(choice, &set);
    return row_set_to_json(&set);
}

static void add_considered(void *considered, const struct offer *offer, bool is_applied,
                           const char *reason)
{
    const struct plan_choice alone = { .count = 1, .offers = { offer } };

    json_array_append_new(
        considered, json_pack("{sb ss so so ss}", "applied", is_applied, "warrant",
                              warrant_name(offer->warrant), "rows", rows_to_json(&alone), "source",
                              json_string_nocheck(offer->source), "reason", reason));
}

int method_choose(struct rpc *rpc, struct fault *fault)
{
    const struct catalog *catalog = &rpc->daemon->snapshot->catalog;
    json_auto_t *considered = json_array(), *withheld = json_array();
    char text[CALL_TEXT_BYTES];
    struct plan_choice choice;
    AUTO(arena_free) struct arena arena = { 0 };
    struct routine_call asked;
    struct target target;
    struct query query;
    struct plan plan;

    if (read_question(rpc, &query, &asked, fault) < 0 ||
        identify(catalog, &query.device, &target, fault) < 0)
        return -1;
    if (!query.library_version)
        query.library_version = node_library_version(&catalog->node, asked.kind.routine->library);
    if (offers_resolve(catalog, &query, &asked.kind, &plan, &arena, withheld, fault) < 0)
        return -1;
    plan_choose(&plan, &asked, arguments_flag(rpc->arguments, ARG_MEASURED_ONLY, false), &choice,
                add_considered, considered);
    rpc_reply(rpc, json_pack("{ss so ss* so so* sO sO}", "call", routine_call_format(&asked, text),
                             "identity", target_to_json(&target), "library_version",
                             query.library_version, "rows", rows_to_json(&choice), "gain",
                             choice.gain > 0 ? json_real(choice.gain) : NULL, "considered",
                             considered, "withheld", withheld));
    return 0;
}
