#include "daemon/jobs/workload_output.h"

#include "daemon/jobs/search_job.h"
#include "daemon/log.h"
#include "daemon/state/verdicts.h"
#include "tables/resolve/resolve.h"
#include "tables/rows/row_set_json.h"

static const struct kernel_setting *setting_of(const struct job *job)
{
    return &((const struct search_state *)job->state)->started.setting;
}

static bool is_same_slot(const struct row *row, const struct finalist *finalist,
                         const char *version)
{
    struct row_set with;
    struct values params;

    if (!row->evidence || strcmp(row->evidence->version, version) != 0)
        return false;
    evidence_with(row->evidence, &with);
    row_params(row, NULL, &params);
    return values_key(&params) == values_key(&finalist->params) &&
           row_set_key(&with) == row_set_key(&finalist->with);
}

/* NULL unless the finalist is a winner already. */
static const struct evidence *find_earlier(const struct job *job, const struct finalist *finalist,
                                           const struct catalog *catalog)
{
    const struct query query = {
        .kernel = finalist->kernel,
        .device = { .name = job->device.facts.name, .arch = job->device.facts.arch },
        .precision = finalist->precision,
    };
    const struct evidence *found = NULL;
    struct ranking ranking = { 0 };
    struct answer subject;
    struct fault ignored;

    if (resolve_subject(catalog, &query, &subject, &ignored) == 0)
        ranking_fill(&ranking, subject.kernel, &subject.target, subject.precision, &query.shape);
    for (size_t i = 0; i < ranking.count; i++)
        for (const struct row *row = ranking.candidates[i].group->first; row; row = row->next)
            if (ranking.candidates[i].origin == ORIGIN_TUNED &&
                is_same_slot(row, finalist, setting_of(job)->version))
                found = row->evidence;
    ranking_free(&ranking);
    return found;
}

/* Only wins are dropped at the limit. If a loss were, a win nearby would carry over to its call. */
static void add_earlier(json_t *calls, const struct evidence *earlier)
{
    json_auto_t *json = evidence_to_json(earlier);
    const char *text;
    json_t *measurement;
    size_t dropped = 0;

    json_object_foreach(json_object_get(json, "calls"), text, measurement) {
        const bool is_win = json_number_value(json_array_get(measurement, 0)) > 1;

        if (json_object_get(calls, text))
            continue;
        if (is_win && json_object_size(calls) >= EVIDENCE_MAX_CALLS)
            dropped++;
        else
            json_object_set(calls, text, measurement);
    }
    if (dropped)
        log_line(LOG_NOTICE, "a winner has been raced at over %d calls; dropped %zu earlier wins",
                 EVIDENCE_MAX_CALLS, dropped);
}

static bool is_same_set(const struct finalist *a, const struct finalist *b)
{
    return strcmp(a->kernel, b->kernel) == 0 && a->precision == b->precision &&
           values_key(&a->params) == values_key(&b->params) &&
           row_set_key(&a->with) == row_set_key(&b->with);
}

static void add_races(json_t *calls, const struct workload_result *result, size_t at)
{
    char text[CALL_TEXT_BYTES];

    for (const struct raced_call *each = result->calls.items;
         each < result->calls.items + result->calls.count; each++)
        if (at < each->gains.count && each->gains.items[at] > 0)
            json_object_set_new(calls, routine_call_format(&each->call, text),
                                evidence_measurement_to_json(each->gains.items[at], each->ms));
}

static json_t *make_winner(const struct job *job, const struct workload_result *result, size_t at,
                           const struct catalog *catalog)
{
    const struct finalist *finalist = &result->rows.items[at];
    const struct evidence *earlier = find_earlier(job, finalist, catalog);
    json_t *calls = json_object(), *entry;

    /* Rows that were finalists for several routines are stored in one slot. */
    for (size_t i = 0; i < result->rows.count; i++)
        if (is_same_set(finalist, &result->rows.items[i]))
            add_races(calls, result, i);
    if (earlier)
        add_earlier(calls, earlier);
    entry = search_job_winner(job, finalist->kernel, finalist->precision, &(struct values){ 0 },
                              &finalist->params, json_object());
    json_object_set_new(json_object_get(entry, "row"), "evidence",
                        json_pack("{ss so* so}", "version", setting_of(job)->version, "with",
                                  finalist->with.count ? row_set_to_json(&finalist->with) : NULL,
                                  "calls", calls));
    return entry;
}

json_t *workload_output_winners(const struct job *job, const struct workload_result *result,
                                const struct catalog *catalog)
{
    json_t *winners = json_array();

    for (size_t at = result->rows.count; at-- > 0;)
        json_array_append_new(winners, make_winner(job, result, at, catalog));
    return winners;
}

static json_t *make_verdict(const struct job *job, const struct finalist *row, enum verdict verdict,
                            const char *detail)
{
    const struct kernel_order order = { .device = job->device, .precision = row->precision };
    const struct tune_trial run = { row->params, .verdict = verdict, .detail = detail };
    json_t *json = kernel_job_verdict(job, &order, setting_of(job), &run);

    json_object_set_new(json, "kernel", json_string(row->kernel));
    return json;
}

/* The failures come last, since a row may have passed in another routine. */
json_t *workload_output_verdicts(const struct job *job, const struct workload_result *result)
{
    static const char detail[] = VERDICT_DETAIL_OF_CALLS;
    json_t *verdicts = json_array();

    for (size_t i = 0; i < result->rows.count; i++)
        json_array_append_new(verdicts,
                              make_verdict(job, &result->rows.items[i], VERDICT_PASSED, NULL));
    for (size_t i = 0; i < result->wrong.count; i++) {
        json_t *verdict = make_verdict(job, &result->wrong.items[i], VERDICT_WRONG, detail);

        if (i < result->failed_calls.count)
            json_object_set_new(verdict, "failed_call",
                                failed_call_encode(&result->failed_calls.items[i]));
        json_array_append_new(verdicts, verdict);
    }
    return verdicts;
}

void workload_output_add_entries(json_t *reply, const json_t *winners)
{
    const size_t count = json_array_size(winners);
    const json_t *rows = json_object_get(reply, "rows");

    for (size_t i = 0; i < count; i++)
        json_object_set(json_array_get(rows, i), "entry",
                        json_object_get(json_array_get(winners, count - 1 - i), "id"));
    if (count > 0 && json_is_true(json_object_get(reply, "improved")))
        json_object_set(reply, "entry", json_object_get(json_array_get(rows, 0), "entry"));
}
