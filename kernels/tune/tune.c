#include "kernels/tune/tune.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/backend/images.h"
#include "kernels/clock.h"
#include "kernels/event.h"
#include "kernels/tune/tuner.h"
#include "tables/base/document.h"

enum {
    MOST_RELATED = 24,
};

/* A winner must not depend on a library newer than the one that was there to check it. */
static const char *library_version(const struct device_job *job)
{
    return job->library ? job->version : NULL;
}

static map_key identify(void *context, const struct point *point)
{
    const struct tuner *tuner = context;
    const struct run_spec *spec = tuner->job->spec;
    struct variant variant;
    int64_t holds;

    if (!tuner_bind(tuner, point, library_version(tuner->job), &variant) || !variant_fits(&variant))
        return 0;
    for (size_t i = 0; i < spec->search_rule_count; i++)
        if (!expr_evaluate(spec->search_rules[i], variant.variables, &holds) || !holds)
            return 0;
    return variant_run_key(&variant);
}

/* For points from elsewhere, which need not keep to the space or to the search's rules. */
static bool read_point(const struct tuner *tuner, json_t *params, const char *version,
                       struct point *point, struct variant *variant)
{
    struct fault ignored;
    struct values values;

    if (!params || values_from_json(&values, params, &ignored) < 0 ||
        variant_bind(variant, tuner->job, &values, version, &ignored) < 0)
        return false;
    memcpy(point->values, variant->variables, tuner->space.count * sizeof(*point->values));
    return true;
}

static void add_opening(struct tuner *tuner, const struct point *point)
{
    tuner->openings = memory_grow(tuner->openings, tuner->opening_count, sizeof(*point));
    tuner->openings[tuner->opening_count++] = *point;
}

static int survey(struct tuner *tuner, struct fault *fault)
{
    const struct device_job *job = tuner->job;
    json_auto_t *params = NULL;
    struct task_reply reply;
    struct variant variant;

    if (tuner_call(tuner, &(struct task_request){ .kind = TASK_SURVEY }, tuner_patience(tuner, 0),
                   &reply, fault) < 0)
        return -1;
    if (reply.outcome.verdict != VERDICT_PASSED)
        return child_outcome_to_fault(&reply.outcome, fault);
    if (reply.other_processes > 0)
        event_say("note", "another process is using this GPU, so times may be off");
    params = reply.has_own_row ? values_to_json(&reply.own_row)
                               : json_incref(json_object_get(job->request, "incumbent"));
    /* At a shape that its row does not fit, a library still runs: another kernel, more slowly. */
    tuner->has_baseline = read_point(tuner, params, LIBRARY_NEWEST, &tuner->baseline, &variant) &&
                          (job->library || variant_fits(&variant));
    tuner->baseline_is_served = tuner->has_baseline;
    if (!params && job->spec->trusted.count > 0) {
        json_auto_t *trusted = values_to_json(&job->spec->trusted);

        tuner->has_baseline =
            read_point(tuner, trusted, NULL, &tuner->baseline, &variant) && variant_fits(&variant);
    }
    return 0;
}

static void narrow_space(struct tuner *tuner)
{
    for (size_t i = 0; tuner->job->backend != BACKEND_CUDA && i < tuner->space.count; i++) {
        struct axis *axis = &tuner->space.axes[i];

        if (!tuner->job->spec->cuda_only[i] || axis->count == 0)
            continue;
        axis->count = 1;
        if (tuner->has_baseline)
            axis->listed = &tuner->baseline.values[i];
    }
}

static int start_search(struct tuner *tuner, struct fault *fault)
{
    json_t *request = tuner->job->request;
    const char *name = document_text(request, "method") ?: "guided";
    const int method = values_find(search_method_names, SEARCH_METHOD_COUNT, name);

    if (method < 0)
        return fault_set(fault, FAULT_BAD_REQUEST, "no search method '%s'", name);
    narrow_space(tuner);
    tuner->most_trials = (size_t)document_integer(request, "most_trials");
    tuner->search = search_new(&tuner->space, (enum search_method)method,
                               (uint64_t)document_integer(request, "seed"), identify, tuner);
    return 0;
}

static bool same_setting(json_t *trial, json_t *setting)
{
    const char *field;
    json_t *value;

    json_object_foreach(setting, field, value)
        if (!json_equal(value, json_object_get(trial, field)))
            return false;
    return true;
}

/* A variant has a second trial only if it failed in a final, and then the failure stands. The
 * baseline is always tried afresh. */
static void resume(struct tuner *tuner, bool passed)
{
    json_auto_t *setting = device_job_to_json(tuner->job);
    json_t *trial;
    size_t i;

    json_array_foreach(json_object_get(tuner->job->request, "trials"), i, trial) {
        const double ms = document_number(trial, "ms");
        struct point point = { 0 };
        struct variant variant;

        if ((strcmp(document_text(trial, "verdict") ?: "", "passed") == 0 && ms > 0) != passed ||
            !same_setting(trial, setting) ||
            !read_point(tuner, json_object_get(trial, "params"), library_version(tuner->job),
                        &point, &variant) ||
            !variant_fits(&variant) || !search_claim(tuner->search, variant_run_key(&variant)))
            continue;
        search_report(tuner->search, &point, passed ? ms : INFINITY);
        tuner->resumed++;
    }
}

/* What `verify` has found wrong, at whatever shape, would never be served. */
static void rule_out_failed(struct tuner *tuner)
{
    json_t *params;
    size_t i;

    json_array_foreach(json_object_get(tuner->job->request, "failed"), i, params) {
        struct point point = { 0 };
        struct variant variant;

        if (read_point(tuner, params, LIBRARY_NEWEST, &point, &variant) &&
            search_claim(tuner->search, variant_run_key(&variant)))
            search_report(tuner->search, &point, INFINITY);
    }
}

static bool add_known_point(struct tuner *tuner, json_t *params)
{
    struct point point = { 0 };
    struct variant variant;

    if (!read_point(tuner, params, library_version(tuner->job), &point, &variant) ||
        !variant_fits(&variant))
        return false;
    if (search_claim(tuner->search, variant_run_key(&variant)))
        add_opening(tuner, &point);
    return true;
}

static void plan_openings(struct tuner *tuner)
{
    json_t *request = tuner->job->request, *params;
    struct variant variant;
    size_t i, related = 0;

    rule_out_failed(tuner);
    /* With nothing to compare with, the first point that the search draws will do. */
    if (!tuner->has_baseline && !json_object_get(request, "incumbent"))
        tuner->has_baseline = search_propose(tuner->search, &tuner->baseline);
    if (tuner->has_baseline && tuner_bind(tuner, &tuner->baseline, LIBRARY_NEWEST, &variant)) {
        search_claim(tuner->search, variant_run_key(&variant));
        add_opening(tuner, &tuner->baseline);
    }
    resume(tuner, false);
    resume(tuner, true);
    add_known_point(tuner, json_object_get(request, "incumbent"));
    json_array_foreach(json_object_get(request, "related"), i, params)
        if (related < MOST_RELATED)
            related += add_known_point(tuner, params);
}

static int run_phases(struct tuner *tuner, json_t *result, struct fault *fault)
{
    const double for_final = fmin(tuner->budget / 2, 2 + tuner->budget / 20);

    if (survey(tuner, fault) < 0 || start_search(tuner, fault) < 0)
        return -1;
    plan_openings(tuner);
    event_say("progress", "searching");
    if (pipeline_run(tuner, tuner->began + tuner->budget - for_final, fault) < 0)
        return -1;
    event_say("progress", "verifying the best, and racing it");
    return race_run(tuner, result, fault);
}

void tune(struct device_job *job)
{
    struct tuner tuner = {
        .job = job,
        .began = clock_seconds(),
        .budget = document_number(job->request, "budget"),
        .space = job->description->space,
    };
    json_auto_t *result = device_job_to_json(job);
    struct fault fault;
    int r;

    json_object_update_new(
        result, json_pack("{ss sf}", "unit", device_job_unit(job), "work", device_job_work(job)));
    event_send("started", json_incref(result));
    images_share();
    child_tasks_init(&tuner.tasks, job);
    r = run_phases(&tuner, result, &fault);
    child_stop(&tuner.timer, 1);
    search_free(tuner.search);
    free(tuner.openings);
    json_object_update_new(result, json_pack("{sI sI sb}", "trials", (json_int_t)tuner.tried,
                                             "resumed", (json_int_t)tuner.resumed, "shape_specific",
                                             job->shape_was_given ||
                                                 (!job->library && job->spec->compiled_for_shape)));
    if (r < 0)
        event_send_fault(&fault);
    else
        event_send("result", json_incref(result));
}
