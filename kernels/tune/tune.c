#include "kernels/tune/tune.h"

#include <string.h>

#include "kernels/backend/images.h"
#include "kernels/base/clock.h"
#include "kernels/base/event.h"
#include "kernels/run/job_setup.h"
#include "kernels/search/sieve.h"
#include "kernels/tune/tuner.h"
#include "tables/description/space_labels.h"

enum {
    MOST_RELATED = 24,
    MOST_SCOUTED = 24,
    SCOUTING_SHARE = 5, /* a fifth of the budget */

    /* Of how trials are run; each is stored with it. In revision 0, timed runs got what the last
     * run left, and a reference kernel had to be matched more closely than another order of
     * summation allows. */
    REVISION = 1,
};

/* A winner must not depend on a library newer than the one that was there to check it. */
static const char *library_version(const struct device_job *job)
{
    return job->library ? job->version : NULL;
}

/* For revocations that give only some values. rule_out_failed handles whole variants. */
static bool is_revoked_in_part(const struct tuner *tuner, const struct point *point)
{
    const struct tune_order *order = tuner->order;
    struct values params;

    tuner_values(tuner, point, &params);
    for (size_t i = 0; i < order->failed.count; i++)
        if (order->failed.items[i].count < params.count &&
            values_contain(&params, &order->failed.items[i]))
            return true;
    return false;
}

static int check_launch(const struct variant *variant, struct fault *fault)
{
    return variant->job->library ? 0 : runner_source_check(variant, fault);
}

/* A variant that cannot be launched is left out, since running it would end the search. */
static bool has_launch(struct tuner *tuner, const struct variant *variant)
{
    struct fault later;

    return check_launch(variant, tuner->first_misfit.message[0] ? &later : &tuner->first_misfit) ==
           0;
}

static map_key identify(void *context, const struct point *point)
{
    struct tuner *tuner = context;
    const struct run_spec *spec = tuner->job->spec;
    struct variant variant;

    if (!tuner_bind(tuner, point, library_version(tuner->job), &variant) || !variant_fits(&variant))
        return 0;
    if (!run_spec_keeps_search_rules(spec, variant.variables) || is_revoked_in_part(tuner, point))
        return 0;
    return has_launch(tuner, &variant) ? variant_run_key(&variant) : 0;
}

/* For points from elsewhere, which need not keep to the space or to the search's rules. */
static bool read_point(const struct tuner *tuner, const struct values *params, const char *version,
                       struct point *point, struct variant *variant)
{
    struct fault ignored;

    if (params->count == 0 || variant_bind(variant, tuner->job, params, version, &ignored) < 0)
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
    const struct trial_request request = { .step = STEP_SURVEY };
    const struct values *params;
    struct trial_reply reply;
    struct variant variant;

    if (tuner_ask(tuner, &request, tuner_patience(tuner, 0), &reply, fault) < 0)
        return -1;
    if (reply.verdict != VERDICT_PASSED)
        return child_reply_to_fault(&reply, fault);
    tuner->own_row = reply.own_row;
    tuner->baseline_is_own_row = reply.has_own_row && !tuner->order->incumbent_is_own;
    params = tuner->baseline_is_own_row ? &tuner->own_row : &tuner->order->incumbent;
    /* At a shape that its row does not fit, a library still runs: another kernel, more slowly. */
    tuner->has_baseline = read_point(tuner, params, LIBRARY_NEWEST, &tuner->baseline, &variant) &&
                          (job->library || variant_fits(&variant));
    tuner->baseline_is_served = tuner->has_baseline;
    if (!tuner->baseline_is_own_row && params->count == 0)
        tuner->has_baseline =
            read_point(tuner, &job->spec->trusted, NULL, &tuner->baseline, &variant) &&
            variant_fits(&variant);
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

static void start_search(struct tuner *tuner)
{
    const struct tune_order *order = tuner->order;
    const struct device_job *job = tuner->job;
    const struct conditions conditions = { job->precision, &job->shape, job->limits, NULL };

    narrow_space(tuner);
    tuner->sieve = sieve_new(job->description, &tuner->space, &conditions);
    tuner->search =
        search_new(&tuner->space, order->method, (uint64_t)order->seed, identify, tuner);
    search_use_sieve(tuner->search, tuner->sieve);
}

static void resume_trial(struct tuner *tuner, const struct values *params, double ms)
{
    struct point point = { 0 };
    struct variant variant;

    if (read_point(tuner, params, library_version(tuner->job), &point, &variant) &&
        variant_fits(&variant) && !is_revoked_in_part(tuner, &point) &&
        search_reserve(tuner->search, variant_run_key(&variant))) {
        search_report(tuner->search, &point, ms / variant_relative_work(&variant));
        tuner->resumed++;
    }
}

static bool is_outdated(const struct earlier_trial *earlier, const struct run_spec *spec)
{
    if (earlier->revision >= REVISION || spec->reference_function)
        return false;
    for (size_t i = 0; i < spec->buffer_count; i++)
        if (spec->buffers[i].direction == DIRECTION_INOUT ||
            spec->buffers[i].direction == DIRECTION_SCRATCH)
            return true;
    return earlier->trial.verdict == VERDICT_WRONG;
}

/* Takes over either the earlier trials that passed, or those that failed. */
static void resume(struct tuner *tuner, bool passed)
{
    const struct kernel_setting setting = device_job_setting(tuner->job);
    struct earlier_trial earlier;
    const struct tune_trial *trial = &earlier.trial;
    struct fault ignored;
    json_t *encoded;
    size_t i;

    json_array_foreach(tuner->order->trials, i, encoded)
        if (earlier_trial_decode(&earlier, encoded, NULL, &ignored) == 0 &&
            (trial->verdict == VERDICT_PASSED && trial->ms > 0) == passed &&
            kernel_setting_equal(&earlier.setting, &setting) &&
            !is_outdated(&earlier, tuner->job->spec))
            resume_trial(tuner, &trial->params, passed ? trial->ms : INFINITY);
}

/* What `verify` has found wrong, at whatever shape, would never be served. */
static void rule_out_failed(struct tuner *tuner)
{
    const struct tune_order *order = tuner->order;

    for (size_t i = 0; i < order->failed.count; i++) {
        struct point point = { 0 };
        struct variant variant;

        if (read_point(tuner, &order->failed.items[i], LIBRARY_NEWEST, &point, &variant) &&
            search_reserve(tuner->search, variant_run_key(&variant)))
            search_report(tuner->search, &point, INFINITY);
    }
}

static bool add_known_point(struct tuner *tuner, const struct values *params)
{
    struct point point = { 0 };
    struct variant variant;

    if (!read_point(tuner, params, library_version(tuner->job), &point, &variant) ||
        !variant_fits(&variant) || is_revoked_in_part(tuner, &point) ||
        !has_launch(tuner, &variant))
        return false;
    if (search_reserve(tuner->search, variant_run_key(&variant)))
        add_opening(tuner, &point);
    return true;
}

static void plan_openings(struct tuner *tuner)
{
    const struct tune_order *order = tuner->order;
    struct variant variant;
    size_t related = 0;

    rule_out_failed(tuner);
    /* With nothing to compare with, the first point that the search draws will do. */
    if (!tuner->has_baseline && order->incumbent.count == 0)
        tuner->has_baseline = search_propose(tuner->search, &tuner->baseline);
    /* Reserved before resuming, so that the baseline is always tried afresh. */
    if (tuner->has_baseline && tuner_bind(tuner, &tuner->baseline, LIBRARY_NEWEST, &variant)) {
        search_reserve(tuner->search, variant_run_key(&variant));
        add_opening(tuner, &tuner->baseline);
    }
    /* A variant has two trials only if it passed and then failed in a final. The failure counts. */
    resume(tuner, false);
    resume(tuner, true);
    add_known_point(tuner, &order->incumbent);
    add_known_point(tuner, &tuner->own_row);
    for (size_t i = 0; i < order->related.count && related < MOST_RELATED; i++)
        related += add_known_point(tuner, &order->related.items[i]);
}

/* A shape that the constraints rule out is passed over, as it will be when the tests run. */
static int check_test(const struct variant *variant, const struct formulas *sizes,
                      struct fault *fault)
{
    struct variant test;

    if (variant_reshape(&test, variant, sizes, fault) < 0)
        return fault->code == FAULT_INVALID ? 0 : -1;
    return problem_check_size(&test, fault) ?: check_launch(&test, fault);
}

/* The test shapes are run only after the search, which would be a late time to refuse one. */
static int check_test_sizes(const struct tuner *tuner, struct fault *fault)
{
    const struct run_spec *spec = tuner->job->spec;
    struct variant first;

    if (tuner->opening_count == 0 || !tuner_bind(tuner, tuner->openings, LIBRARY_NEWEST, &first))
        return 0;
    for (size_t i = 0; i < spec->test_count; i++)
        if (check_test(&first, &spec->tests[i], fault) < 0)
            return fault_wrap(fault, "test %zu", i + 1);
    return 0;
}

static double search_seconds(const struct tuner *tuner)
{
    const double races = tuner->job->library ? 2 : 1;

    if (tuner->order->search_seconds > 0)
        return tuner->order->search_seconds;
    return tuner->budget - fmin(tuner->budget / 2, 2 * races + tuner->budget / 20);
}

/* Takes the fastest variant of each of the stand-in's builds, since the library's own kernel may
 * rank the builds differently. */
static void adopt_proposals(struct tuner *tuner, const struct tuner *scout)
{
    const struct result *result;
    struct map builds = { 0 };

    for (size_t rank = 0;
         builds.count < MOST_SCOUTED && (result = search_ranked(scout->search, rank)); rank++) {
        struct variant variant;
        struct values params;

        tuner_values(scout, &result->point, &params);
        if (tuner_bind(scout, &result->point, NULL, &variant) &&
            !map_put(&builds, variant_build_key(&variant), tuner))
            add_known_point(tuner, &params);
    }
    map_free(&builds);
}

/* A stand-in that builds quickly tries many more variants in the time. It only proposes, so the job
 * goes on if it fails. */
static void scout_ahead(struct tuner *tuner)
{
    struct device_job stand_in = *tuner->job;
    struct fault ignored;
    struct tuner scout;

    stand_in.installed = NULL;
    stand_in.spec = stand_in.description->run;
    tuner_start(&scout, &stand_in, tuner->order, tuner->arena);
    scout.is_scout = scout.rig.is_alone = true;
    start_search(&scout);
    for (size_t i = 0; i < tuner->opening_count; i++) {
        struct values params;

        tuner_values(tuner, &tuner->openings[i], &params);
        add_known_point(&scout, &params);
    }
    event_say(WORKER_EVENT_PROGRESS, "looking for candidates with the stand-in");
    rig_stop(&tuner->rig);
    if (tuner_explore(&scout, scout.began + tuner->budget / SCOUTING_SHARE, &ignored) == 0)
        adopt_proposals(tuner, &scout);
    tuner_stop(&scout);
}

static bool wants_scouting(const struct tuner *tuner)
{
    const struct installed_kernel *installed = tuner->job->installed;

    return installed && installed->is_scouted && tuner->resumed == 0 &&
           tuner->order->most_trials == 0;
}

static int run_phases(struct tuner *tuner, struct tune_result *result, struct fault *fault)
{
    if (survey(tuner, fault) < 0)
        return -1;
    start_search(tuner);
    plan_openings(tuner);
    if (check_test_sizes(tuner, fault) < 0)
        return -1;
    if (wants_scouting(tuner))
        scout_ahead(tuner);
    event_say(WORKER_EVENT_PROGRESS, "searching");
    if (tuner_explore(tuner, tuner->began + search_seconds(tuner), fault) < 0)
        return -1;
    /* If the search had a time of its own, the budget is the final's alone. */
    tuner->give_up = tuner->order->search_seconds > 0 ? clock_seconds() : tuner->began;
    tuner->give_up += 1.5 * tuner->budget + 60;
    event_say(WORKER_EVENT_PROGRESS, "verifying the best, and racing it");
    return tuner_judge(tuner, result, fault);
}

static void send_result(struct tune_result *result, const struct space *space)
{
    json_auto_t *winner = space_labels_of(space, &result->params);
    json_auto_t *before = space_labels_of(space, &result->before.params);
    json_auto_t *after = space_labels_of(space, &result->after.params);

    result->labels = winner;
    result->before.labels = before;
    result->after.labels = after;
    event_send(WORKER_EVENT_RESULT, tune_result_encode(result));
}

static int run_search(void *context, struct rig *rig, struct fault *fault)
{
    struct tuner *tuner = rig->context;
    const struct device_job *job = tuner->job;
    struct tune_result result = {
        .started = { rig->setting, device_job_unit(job), device_job_work(job), REVISION },
        .shape_specific = job->shape_was_given || (!job->library && job->spec->compiled_for_shape),
    };

    (void)context;
    event_send(WORKER_EVENT_STARTED, tune_started_encode(&result.started));
    if (run_phases(tuner, &result, fault) < 0)
        return -1;
    rig_stop(rig);
    result.workers = rig->shares;
    result.trials = (int64_t)tuner->tried;
    result.resumed = (int64_t)tuner->resumed;
    send_result(&result, &job->description->space);
    return 0;
}

void tune(json_t *encoded_order)
{
    struct fault fault;

    if (tune_lend_rig(encoded_order, &(struct rig_borrower){ .run = run_search }, &fault) < 0)
        event_send_fault(&fault);
}

int tune_lend_rig(json_t *encoded_order, const struct rig_borrower *borrower, struct fault *fault)
{
    struct failure failure = { 0 };
    struct device_job job = { 0 };
    struct arena arena = { 0 };
    struct tune_order order;
    struct tuner tuner;
    int r = tune_order_decode(&order, encoded_order, &arena, &failure.fault)
                ?: job_setup(&job, &order.kernel, &failure);

    *fault = failure.fault;
    if (r == 0) {
        images_share();
        tuner_start(&tuner, &job, &order, &arena);
        r = borrower->run(borrower->context, &tuner.rig, fault);
        tuner_stop(&tuner);
    }
    device_job_free(&job);
    arena_free(&arena);
    return r;
}
