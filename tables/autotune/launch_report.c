#include "tables/autotune/launch_report.h"

#include "tables/autotune/launch_evidence.h"
#include "tables/base/document.h"
#include "tables/base/memory.h"

static int read_candidates(struct launch_report *report, json_t *list, struct fault *fault)
{
    json_t *candidate;
    size_t i;

    if (list && !json_is_array(list))
        return fault_set(fault, FAULT_BAD_REQUEST, "\"candidates\" must be a list");
    report->candidate_count = json_array_size(list);
    report->candidates = memory_new(report->candidate_count + 1, sizeof(*report->candidates));
    json_array_foreach(list, i, candidate)
        if (launch_setting_read(candidate, &report->candidates[i], fault) < 0)
            return fault_wrap(fault, "candidates: item %zu", i + 1);
    return 0;
}

int launch_report_read(struct launch_report *report, const char *text, struct fault *fault)
{
    *report = (struct launch_report){ 0 };
    if (document_parse(text, strlen(text), &report->json, fault) < 0 ||
        read_candidates(report, json_object_get(report->json, "candidates"), fault) < 0)
        return -1;
    json_object_del(report->json, "candidates");
    return launch_read(&report->launch, report->json, fault);
}

void launch_report_free(struct launch_report *report)
{
    json_decref(report->json);
    launch_free(&report->launch);
    free(report->candidates);
}

bool launch_report_only_asks(const struct launch_report *report)
{
    const json_t *json = report->json;

    return !json_object_get(json, "ms") && !json_object_get(json, "count") &&
           !json_object_get(json, "note") && !json_object_get(json, "outcomes");
}

/* The totals, the note and "interrupted" are those of the latest tuning alone. A sample outdates
 * the note. */
static void continue_tuning(json_t *json, const json_t *earlier)
{
    if (!json_equal(json_object_get(json, "tuning"), json_object_get(earlier, "tuning")))
        return;
    document_add_number(json, "ms", document_number(earlier, "ms"));
    document_add(json, "count", document_integer(earlier, "count"));
    json_object_set(json, "interrupted", json_object_get(earlier, "interrupted"));
    if (!json_object_get(json, "note") && !json_object_get(json, "own_ms"))
        json_object_set(json, "note", json_object_get(earlier, "note"));
}

int launch_report_apply(const struct launch_report *report, const struct autotune_record *earlier,
                        struct autotune_record **record, struct fault *fault)
{
    json_auto_t *json = json_copy(report->json);
    AUTO(launch_free) struct launch launch = { 0 };

    if (earlier) {
        if (earlier->launch.own != report->launch.own)
            return fault_set(fault, FAULT_BAD_REQUEST,
                             "own: the record of this source has another setting");
        launch.samples = earlier->launch.samples;
        launch.own_ms = earlier->launch.own_ms;
        for (size_t i = 0; i < earlier->launch.count; i++)
            *launch_find_or_add(&launch, earlier->launch.outcomes[i].setting) =
                earlier->launch.outcomes[i];
        continue_tuning(json, earlier->head);
    }
    for (size_t i = 0; i < report->launch.count; i++)
        if (report->launch.outcomes[i].verdict == LAUNCH_CRASHED)
            json_object_set(json, "interrupted", json_true());
    launch_add_report(&launch, &report->launch);
    launch_write(&launch, json);
    return autotune_record_from_json(record, json, fault);
}
