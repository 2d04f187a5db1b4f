#include "daemon/jobs/tune.h"

#include "daemon/jobs/search_job.h"
#include "daemon/jobs/tune_input.h"
#include "tables/description/space_labels.h"

struct tune_state {
    struct search_state search;
    struct tune_result result;
};

static json_t *make_verdict(const struct job *job, const struct tune_trial *run)
{
    const struct search_state *search = job->state;
    const struct tune_order *order = job->order;

    return kernel_job_verdict(job, &order->kernel, &search->started.setting, run);
}

static int take_start(struct job *job, json_t *event, struct fault *fault)
{
    struct search_state *search = job->state;

    if (tune_started_decode(&search->started, event, NULL, fault) < 0)
        return -1;
    search_job_save_start(job, tune_started_encode(&search->started));
    return 0;
}

/* If what is being served fails in a search, it is withheld as after `verify`. A trial's deadline
 * is short and depends on its rivals, so running out of time there proves nothing. */
static bool condemns_incumbent(const struct search_state *search, const struct tune_trial *trial)
{
    if (!search->incumbent_origin || values_key(&trial->params) != search->incumbent_key)
        return false;
    return trial->verdict == VERDICT_WRONG || trial->verdict == VERDICT_INVALID ||
           trial->verdict == VERDICT_BUILD_FAILED || trial->verdict == VERDICT_CRASHED;
}

static int take_trial(struct job *job, json_t *event, struct fault *fault)
{
    struct tune_trial trial;

    if (tune_trial_decode(&trial, event, NULL, fault) < 0)
        return -1;
    if (condemns_incumbent(job->state, &trial))
        search_job_save_verdict(job, make_verdict(job, &trial));
    search_job_save_trial(job, tune_trial_encode(&trial));
    return 0;
}

static bool ran_routine(const struct tune_order *order, const struct tune_result *result)
{
    const json_t *run = json_object_get(order->kernel.description.document, "run");

    return strcmp(result->started.setting.runner, "library") == 0 &&
           json_object_get(run, "library");
}

/* A winner's "speedup" is read as evidence if a library's routine ran it, and so must then be the
 * gain over the library's own choice, whatever it replaced. */
static double stored_speedup(const struct tune_order *order, const struct tune_result *result)
{
    if (!ran_routine(order, result))
        return result->speedup;
    return result->library.call ? result->library.gain : 1;
}

static json_t *make_winner(const struct job *job, const struct tune_result *result)
{
    const struct values *shape = &result->started.setting.shape, any_shape = { 0 };
    json_t *winner = search_job_winner(job, job->kernel, job->precision,
                                       result->shape_specific ? shape : &any_shape, &result->params,
                                       json_pack("{so sf sf ss sf}", "shape", values_to_json(shape),
                                                 "ms", result->after.ms, "rate", result->after.rate,
                                                 "unit", result->started.unit, "speedup",
                                                 stored_speedup(job->order, result)));

    /* So that a merge can tell which speed-ups are comparable. */
    if (!ran_routine(job->order, result))
        json_object_set_new(json_object_get(json_object_get(winner, "row"), "about"), "over",
                            values_to_json(&result->before.params));
    json_object_set(json_object_get(winner, "row"), "labels", result->labels);
    space_labels_hide_numbers(winner);
    return winner;
}

static const char *name_outcome(const struct tune_result *result)
{
    if (result->inconclusive)
        return "inconclusive";
    if (result->adopted)
        return "adopted";
    return result->improved ? "improved" : "kept";
}

static int take_result(struct job *job, json_t *event, struct fault *fault)
{
    struct tune_state *state = job->state;

    if (tune_result_decode(&state->result, event, &job->arena, fault) < 0)
        return -1;
    state->search.result = tune_result_encode(&state->result);
    space_labels_hide_numbers(state->search.result);
    state->search.outcome = name_outcome(&state->result);
    return 0;
}

static void make_winners(const struct job *job, const struct catalog *catalog)
{
    struct tune_state *state = job->state;
    const struct tune_result *result = &state->result;
    const struct tune_trial pass = { result->params, result->labels, .verdict = VERDICT_PASSED };

    (void)catalog;
    if (!result->improved && !result->adopted)
        return;
    state->search.verdicts = json_pack("[o]", make_verdict(job, &pass));
    state->search.winners = json_pack("[o]", make_winner(job, result));
}

static void complete_reply(const struct job *job, json_t *reply, const json_t *stored)
{
    const struct tune_order *order = job->order;

    json_object_update_new(reply, kernel_job_reply(job->kernel, &order->kernel));
    json_object_set(reply, "entry", json_object_get(json_array_get(stored, 0), "id"));
}

static const struct search_kind search_kind = {
    tune_input_make, take_start, take_trial, take_result, make_winners, complete_reply,
};

const struct job_kind tune_job = {
    .name = "tune",
    .command = "tune",
    .order_codec = &tune_order_codec,
    .state_size = sizeof(struct tune_state),
    .search = &search_kind,
    .prepare = search_job_prepare,
    .on_event = search_job_on_event,
    .on_end = search_job_on_end,
    .clear_state = search_job_clear_state,
};
