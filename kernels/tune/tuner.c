#include "kernels/tune/tuner.h"

#include <stdlib.h>

#include "kernels/base/clock.h"
#include "kernels/base/event.h"
#include "kernels/run/speed_limit.h"
#include "kernels/search/sieve.h"
#include "kernels/trial/confirm.h"
#include "kernels/trial/controls.h"
#include "tables/description/space_labels.h"

enum {
    CONTROL_SECONDS = 120,
};

static int open_bench(void *context, struct failure *failure)
{
    struct tuner *tuner = context;

    return bench_open(&tuner->bench, tuner->job, failure);
}

static double trial_patience(void *tuner, const struct trial *trial)
{
    return tuner_patience(tuner, trial->build_seconds);
}

static int confirm(void *context, const struct trial_request *request,
                   const struct trial_reply *reply, struct fault *fault)
{
    struct tuner *tuner = context;
    const map_key key = values_key(&request->sets->rows->params);
    const bool is_in_use =
        key == values_key(&tuner->order->incumbent) || key == values_key(&tuner->own_row);

    return confirm_failure(&tuner->rig, request, reply, is_in_use, CONTROL_SECONDS, fault);
}

/* The first choice is a variant that has passed on this device. */
static size_t find_controls(void *context, const struct row_set *suspect,
                            struct row_set found[BLAME_MAX_CONTROLS])
{
    const struct tuner *tuner = context;
    struct controls controls = { tuner->job, suspect->rows->params,
                                 .must_fit = !tuner->job->library };
    const struct result *best = tuner->search ? search_ranked(tuner->search, 0) : NULL;
    const struct row_set passed = best ? tuner_rows(tuner, &best->point) : tuner->rig.calibration;

    controls_offer(&controls, &passed.rows->params);
    controls_offer(&controls, &tuner->own_row);
    controls_complete(&controls);
    for (size_t i = 0; i < controls.count; i++)
        found[i] = (struct row_set){ 1, { { suspect->rows->kernel, controls.items[i] } } };
    return controls.count;
}

static json_t *write_order(void *context)
{
    const struct tune_order *order = ((const struct tuner *)context)->order;

    return tune_order_encode(
        &(struct tune_order){ order->kernel, order->budget, .incumbent = order->incumbent });
}

static int adopt(void *context, struct trial *trial, struct fault *fault)
{
    const struct tuner *tuner = context;
    struct point point = { 0 };

    for (size_t i = 0; i < tuner->space.count; i++)
        point.values[i] = values_get(&trial->rows.rows->params, tuner->space.axes[i].name, 0);
    if (!tuner_make_trial(tuner, &point, trial))
        return fault_set(fault, FAULT_INVALID, "it was given a variant that its device cannot run");
    return 0;
}

static const struct rig_kind rig_kind = {
    .command = "tune",
    .learns_times = true,
    .open = open_bench,
    .perform = tuner_perform,
    .patience = trial_patience,
    .confirm = confirm,
    .find_controls = find_controls,
    .write_order = write_order,
    .adopt = adopt,
};

void tuner_start(struct tuner *tuner, const struct device_job *job, const struct tune_order *order,
                 struct arena *arena)
{
    *tuner = (struct tuner){
        .order = order,
        .job = job,
        .arena = arena,
        .began = clock_seconds(),
        .budget = order->budget,
        .space = job->description->space,
    };
    tuner->rig = (struct rig){
        .kind = &rig_kind,
        .context = tuner,
        .arena = arena,
        .device = &job->order->device,
        .backend = job->backend,
        .setting = device_job_setting(job),
        .data_bytes = device_job_bytes(job),
    };
}

void tuner_stop(struct tuner *tuner)
{
    rig_stop(&tuner->rig);
    search_free(tuner->search);
    sieve_free(tuner->sieve);
    free(tuner->openings);
}

void tuner_values(const struct tuner *tuner, const struct point *point, struct values *values)
{
    values->count = tuner->space.count;
    for (size_t i = 0; i < values->count; i++) {
        values->names[i] = tuner->space.axes[i].name;
        values->numbers[i] = point->values[i];
    }
}

bool tuner_bind(const struct tuner *tuner, const struct point *point, const char *library_version,
                struct variant *variant)
{
    struct fault ignored;
    struct values params;

    tuner_values(tuner, point, &params);
    return variant_bind(variant, tuner->job, &params, library_version, &ignored) == 0;
}

struct row_set tuner_rows(const struct tuner *tuner, const struct point *point)
{
    struct row_set rows = { 1, { { .kernel = tuner->job->description->kernel } } };

    tuner_values(tuner, point, &rows.rows->params);
    return rows;
}

bool tuner_make_trial(const struct tuner *tuner, const struct point *point, struct trial *trial)
{
    struct variant variant;

    if (!tuner_bind(tuner, point, LIBRARY_NEWEST, &variant))
        return false;
    trial->point = *point;
    trial->rows = tuner_rows(tuner, point);
    trial->build_key = variant_build_key(&variant);
    trial->case_count = 1;
    return true;
}

double tuner_own_ms(const struct tuner *tuner, const struct point *point, double ms)
{
    struct variant variant;

    if (!tuner_bind(tuner, point, LIBRARY_NEWEST, &variant))
        return ms;
    return ms * variant_relative_work(&variant);
}

/* Some drivers finish compiling at the first launch, so a slow build earns a longer run. */
double tuner_patience(const struct tuner *tuner, double build_seconds)
{
    if (tuner->rig.slowest == 0)
        return 60 + tuner->budget / 2;
    return 4 + 3 * tuner->rig.slowest + 5 * build_seconds;
}

int tuner_ask(struct tuner *tuner, const struct trial_request *request, double patience,
              struct trial_reply *reply, struct fault *fault)
{
    if (rig_ask(&tuner->rig, request, patience, reply, fault) < 0)
        return -1;
    if (reply->verdict == VERDICT_ERROR || reply->verdict == VERDICT_UNSUPPORTED)
        return child_reply_to_fault(reply, fault);
    return 0;
}

static void note_agreement(struct tuner *tuner, const struct tune_trial *trial)
{
    const struct values *params = &trial->params;

    if (trial->verdict != VERDICT_PASSED && trial->verdict != VERDICT_WRONG)
        return;
    tuner->wrong_count += trial->verdict == VERDICT_WRONG;
    for (size_t i = 0; i < params->count; i++) {
        const int64_t own = params->numbers[i];
        const bool is_trusted =
            values_get(&tuner->job->spec->trusted, params->names[i], own) == own;

        tuner->innocent_params |= (uint32_t)(is_trusted == (trial->verdict == VERDICT_WRONG)) << i;
    }
}

void tuner_announce(struct tuner *tuner, const struct point *point, const struct trial_reply *reply)
{
    const double ms = reply->ms[0];
    struct tune_trial trial = {
        .verdict = reply->verdict,
        .seconds = clock_seconds() - tuner->began,
    };

    tuner_values(tuner, point, &trial.params);
    trial.labels = space_labels_of(&tuner->job->description->space, &trial.params);
    if (reply->verdict == VERDICT_PASSED) {
        trial.ms = tuner_own_ms(tuner, point, ms);
        trial.rate = device_job_work(tuner->job) / ms;
        trial.implausible = ms < speed_limit_ms(tuner->job);
    } else {
        trial.detail = reply->fault.message;
        if (!tuner->first_failure.message[0])
            tuner->first_failure = reply->fault;
    }
    note_agreement(tuner, &trial);
    if (!tuner->is_scout)
        event_send(WORKER_EVENT_TRIAL, tune_trial_encode(&trial));
    json_decref(trial.labels);
    tuner->tried++;
}
