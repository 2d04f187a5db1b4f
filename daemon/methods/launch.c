/* Serving Triton's launches: which settings won, and what `paramctl tune` measured. libparamd has
 * no JSON and Python has no MessagePack, so each request and each result is one JSON text. */
#include "daemon/daemon.h"
#include "daemon/fleet/sharing.h"
#include "daemon/methods/autotune_request.h"
#include "daemon/methods/autotune_visible.h"
#include "daemon/rpc/methods.h"
#include "tables/autotune/launch_choose.h"
#include "tables/autotune/launch_evidence.h"
#include "tables/autotune/launch_report.h"
#include "tables/base/document.h"

static int refuse(struct fault *fault)
{
    fault->code = FAULT_BAD_REQUEST;
    return fault_wrap(fault, "request");
}

/* Takes `result`. */
static int reply_as_text(struct rpc *rpc, json_t *result)
{
    AUTO_FREE char *text = memory_check(json_dumps(result, JSON_COMPACT));

    json_decref(result);
    return rpc_reply(rpc, json_string_nocheck(text));
}

static struct launch_resolver resolver_for(const struct rpc *rpc, map_key subject)
{
    struct launch_resolver resolver = { .shared = &rpc->daemon->snapshot->catalog.autotune };
    size_t count;
    AUTO_FREE struct autotune_found *records = autotune_visible_records(rpc, subject, &count);

    for (size_t i = 0; i < count; i++)
        launch_resolver_add(&resolver, records[i]);
    return resolver;
}

static json_t *list_winners(const struct rpc *rpc, map_key subject)
{
    AUTO(launch_resolver_free) struct launch_resolver resolver = resolver_for(rpc, subject);
    json_t *winners = json_array();

    for (size_t i = 0; i < resolver.band_count; i++) {
        const struct autotune_record *record = resolver.bands[i]->records[0].record;
        const struct launch_choice choice = launch_choose(&resolver, record->question, false);

        if (choice.answer.record)
            json_array_append_new(
                winners,
                json_pack("{ss ss ss so}", "source", document_text(record->head, "source"),
                          "library_version", document_text(record->head, "library_version"),
                          "sizes", launch_sizes(record->head), "setting",
                          launch_setting_to_json(choice.outcome.setting)));
    }
    return winners;
}

int method_launch_winners(struct rpc *rpc, struct fault *fault)
{
    static const struct field fields[] = {
        { "device", .types = FIELD_TEXT, .required = true },
        { "kernel", .types = FIELD_TEXT, .required = true },
        { 0 },
    };
    const char *text = object_text(rpc->arguments->of[ARG_REQUEST]);
    json_auto_t *request = NULL;
    map_key subject;

    if (document_parse(text, strlen(text), &request, fault) < 0 ||
        document_check_fields(request, fields, fault) < 0 ||
        autotune_scope_check(request, fault) < 0)
        return refuse(fault);
    if (catalog_check_delivery(&rpc->daemon->snapshot->catalog, fault) < 0)
        return -1;
    subject = autotune_subject_of(request);
    if (fleet_await_records(&rpc->daemon->fleet, rpc, BUNDLE_LAUNCHES, subject))
        return 0;
    own_records_use_launches(&rpc->daemon->disk.own, rpc->user->owner, subject);
    return reply_as_text(rpc, list_winners(rpc, subject));
}

/* `own` is the caller's record, or NULL. */
static json_t *describe_standing(const struct launch_resolver *resolver,
                                 const struct launch_report *report,
                                 const struct autotune_record *own)
{
    const struct launch_choice choice = launch_choose(resolver, launch_id(report->json), false);
    json_t *result = launch_describe_winner(&choice.outcome);
    json_t *contenders = json_array(), *forbidden = json_array();

    for (size_t i = 0; own && i < own->launch.count; i++) {
        const struct launch_outcome *outcome = &own->launch.outcomes[i];

        if (launch_is_contender(&own->launch, outcome) &&
            !launch_is_forbidden(resolver, report->json, &report->launch, outcome->setting))
            json_array_append_new(contenders, launch_setting_to_json(outcome->setting));
    }
    for (size_t i = 0; i < report->candidate_count; i++)
        if (launch_is_forbidden(resolver, report->json, &report->launch, report->candidates[i]))
            json_array_append_new(forbidden, launch_setting_to_json(report->candidates[i]));
    json_object_update_new(result, json_pack("{si so so}", "samples", own ? own->launch.samples : 0,
                                             "contenders", contenders, "forbidden", forbidden));
    return result;
}

static const struct autotune_record *find_own(const struct rpc *rpc,
                                              const struct launch_report *report)
{
    return own_records_find(&rpc->daemon->disk.own, rpc->user->owner, launch_id(report->json));
}

static int keep_report(const struct rpc *rpc, const struct launch_report *report,
                       struct fault *fault)
{
    struct autotune_record *record;

    if (user_is_guest(rpc->user))
        return fault_set(
            fault, FAULT_DENIED,
            "the daemon cannot tell who this user is, so it keeps no records for them");
    autotune_request_sign(rpc, report->json);
    autotune_request_shorten(report->json, "note");
    autotune_request_shorten(report->json, "program");
    if (launch_report_apply(report, find_own(rpc, report), &record, fault) < 0)
        return refuse(fault);
    autotune_request_keep(rpc, record);
    fleet_share_records(&rpc->daemon->fleet, rpc, BUNDLE_LAUNCHES, report->launch.subject);
    return 0;
}

int method_launch_evidence(struct rpc *rpc, struct fault *fault)
{
    AUTO(launch_report_free) struct launch_report report = { 0 };
    AUTO(launch_resolver_free) struct launch_resolver resolver = { 0 };

    if (launch_report_read(&report, object_text(rpc->arguments->of[ARG_REQUEST]), fault) < 0)
        return refuse(fault);
    if (!launch_report_only_asks(&report) && keep_report(rpc, &report, fault) < 0)
        return -1;
    if (launch_report_only_asks(&report) &&
        fleet_await_records(&rpc->daemon->fleet, rpc, BUNDLE_LAUNCHES, report.launch.subject))
        return 0;
    resolver = resolver_for(rpc, report.launch.subject);
    return reply_as_text(rpc, describe_standing(&resolver, &report, find_own(rpc, &report)));
}
