#include "daemon/jobs/tune_input.h"

#include <stdlib.h>

#include "daemon/jobs/search_job.h"
#include "daemon/state/verdicts.h"
#include "tables/base/document.h"
#include "tables/resolve/related.h"
#include "tables/resolve/resolve.h"

enum {
    MAX_RELATED = 32,
};

struct draft {
    const struct catalog *catalog;
    const struct job *job;
    struct tune_order order;
    json_t *related, *failed; /* what the order's lists borrow from */
};

/* Gives the parameters in a list that can be read, and returns how many. The caller frees them. */
static size_t read_params(json_t *list, struct values **items)
{
    struct fault ignored;
    size_t count = 0;

    *items = memory_new(json_array_size(list) + 1, sizeof(**items));
    for (size_t i = 0; i < json_array_size(list); i++)
        count += values_from_json(&(*items)[count], json_array_get(list, i), &ignored) == 0;
    return count;
}

/* Programs get a winner only at the call and with the library that it was timed with. Anywhere else
 * it must win again, against the library's own row, to earn its evidence. */
static bool is_applied(const struct answer *answer, const struct query *query)
{
    const struct about *about = answer->row->about;

    if (answer->candidate->match != MATCH_DEVICE || answer->row->evidence)
        return false;
    if (about->provenance != PROVENANCE_TUNED)
        return true;
    return values_key(about->shape) == values_key(&query->shape) && query->library_version &&
           strcmp(about->version, query->library_version) == 0;
}

/* A row may have more or fewer parameters than its description. Trials and verdicts have just the
 * description's, so the incumbent is put in that form too. */
static void add_incumbent(struct draft *draft, const struct query *query)
{
    struct search_state *state = draft->job->state;
    struct tune_order *order = &draft->order;
    struct ranking ranking = { 0 };
    struct answer answer;
    struct fault ignored;

    if (resolve(draft->catalog, query, &ranking, &answer, &ignored) == 0) {
        if (constraints_normalise(answer.kernel->description, &answer.params, &order->incumbent,
                                  &ignored) < 0)
            order->incumbent = answer.params;
        order->incumbent_is_own = is_applied(&answer, query);
        state->incumbent_origin = origin_name(answer.candidate->table->file->origin);
        state->incumbent_key = values_key(&order->incumbent);
    }
    answer_clear(&answer);
    ranking_free(&ranking);
}

static struct query query_for(const struct catalog *catalog, const struct job *job)
{
    return (struct query){
        .kernel = job->kernel,
        .device.name = job->device.facts.name,
        .device.arch = job->device.facts.arch,
        .precision = job->precision,
        .library_version = node_library_version(&catalog->node, job->kernel),
        .is_for_job = true,
    };
}

const char *tune_input_served_origin(const struct catalog *catalog, const struct job *job)
{
    const struct query query = query_for(catalog, job);
    struct ranking ranking = { 0 };
    const char *origin = NULL;
    struct answer answer;
    struct fault ignored;

    if (resolve(catalog, &query, &ranking, &answer, &ignored) == 0)
        origin = origin_name(answer.candidate->table->file->origin);
    answer_clear(&answer);
    ranking_free(&ranking);
    return origin;
}

/* Asked when the job's turn comes, as the job before it may have changed the answer. */
static void add_starting_points(struct draft *draft)
{
    const struct job *job = draft->job;
    struct query query = query_for(draft->catalog, job);
    const struct description *description;
    struct answer subject;
    struct fault ignored;

    if (resolve_subject(draft->catalog, &query, &subject, &ignored) < 0)
        return;
    description = subject.kernel->description;
    if (!description || !description->run)
        return;
    run_spec_shape(description, job->device.facts.type == DEVICE_CPU, &draft->order.kernel.shape,
                   &query.shape);
    draft->related = related_params(subject.kernel, &subject.target.identity, query.precision,
                                    &query.shape, MAX_RELATED);
    add_incumbent(draft, &query);
}

/* One of runs_earlier_trials's rows. Times taken with another driver say nothing about this one. */
static void add_trial(struct draft *draft, json_t *row)
{
    const char *driver;
    struct earlier_trial earlier;
    struct tune_started started;
    struct fault ignored;

    if (tune_trial_decode(&earlier.trial, json_object_get(row, "trial"), NULL, &ignored) < 0 ||
        tune_started_decode(&started, json_object_get(row, "started"), NULL, &ignored) < 0)
        return;
    earlier.setting = started.setting;
    earlier.revision = started.revision;
    driver = worker_device_driver(&draft->job->device, earlier.setting.backend);
    earlier.trial.detail = NULL; /* the search has no use for it */
    if (driver && strcmp(driver, document_text(row, "driver") ?: "") == 0)
        json_array_append_new(draft->order.trials, earlier_trial_encode(&earlier));
}

static int add_trials(struct draft *draft, struct state *state, struct fault *fault)
{
    const struct run_subject subject = search_job_subject(draft->job);
    json_auto_t *rows = NULL;

    if (runs_earlier_trials(&state->store, &subject, &rows, fault) < 0)
        return -1;
    draft->order.trials = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        add_trial(draft, json_array_get(rows, i));
        json_array_set_new(rows, i, json_null()); /* so that a long history is held only once */
    }
    return 0;
}

int tune_input_make(struct disk_thread *disk, const struct job *job, struct fault *fault)
{
    struct draft draft = { &disk->latest->catalog, job, .order = *(struct tune_order *)job->order };
    struct tune_order *order = &draft.order;
    struct search_state *state = job->state;

    if (add_trials(&draft, &disk->state, fault) < 0)
        return -1;
    add_starting_points(&draft);
    draft.failed = verdicts_list_barred(draft.catalog, job->device.facts.name, job->kernel,
                                        job->precision, &order->kernel.shape);
    order->seed = job->seed;
    order->related.count = read_params(draft.related, &order->related.items);
    order->failed.count = read_params(draft.failed, &order->failed.items);
    state->order = tune_order_encode(order);
    json_decref(order->trials);
    json_decref(draft.related);
    json_decref(draft.failed);
    free(order->related.items);
    free(order->failed.items);
    return 0;
}
