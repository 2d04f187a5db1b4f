#include "daemon/jobs/tune_input.h"

#include "daemon/state/verdicts.h"
#include "tables/base/document.h"
#include "tables/description/run_spec.h"
#include "tables/related.h"
#include "tables/resolve.h"

enum {
    MAX_RELATED = 32,
};

/* Asked when the job's turn comes, as the job before it may have changed the answer. */
static void add_starting_points(const struct catalog *catalog, json_t *order)
{
    const json_t *device = json_object_get(order, "device");
    struct query query = {
        .kernel = document_text(order, "kernel"),
        .device.name = document_text(device, "name"),
        .device.arch = document_text(device, "arch"),
    };
    struct ranking ranking = { 0 };
    struct values given;
    struct answer answer;
    struct fault ignored;

    query.library_version = node_library_version(&catalog->node, query.kernel);
    if (precision_parse(document_text(order, "precision"), &query.precision, &ignored) < 0 ||
        values_from_json(&given, json_object_get(order, "shape"), &ignored) < 0 ||
        resolve_subject(catalog, &query, &answer, &ignored) < 0 || !answer.kernel->description)
        return;
    run_spec_shape(answer.kernel->description, answer.target.identity.type == DEVICE_CPU, &given,
                   &query.shape);
    json_object_set_new(order, "related",
                        related_params(answer.kernel, &answer.target.identity, query.precision,
                                       &query.shape, MAX_RELATED));
    if (resolve(catalog, &query, &ranking, &answer, &ignored) == 0)
        json_object_update_new(
            order,
            json_pack("{so sb ss}", "incumbent", values_to_json(&answer.params), "incumbent_is_own",
                      answer.candidate->match == MATCH_DEVICE, "incumbent_origin",
                      origin_name(answer.candidate->table->file->origin)));
    answer_clear(&answer);
    ranking_free(&ranking);
}

static void add_failed(const struct catalog *catalog, json_t *order)
{
    const char *device = document_text(json_object_get(order, "device"), "name");
    json_t *failed = json_array(), *verdict;
    size_t i;

    json_array_foreach(catalog->node.verdict_list, i, verdict)
        if (json_equal(json_object_get(verdict, "kernel"), json_object_get(order, "kernel")) &&
            verdicts_has_failed(catalog, device, document_text(order, "kernel"),
                                document_text(order, "precision"),
                                json_object_get(verdict, "params")))
            json_array_append(failed, json_object_get(verdict, "params"));
    json_object_set_new(order, "failed", failed);
}

static bool is_current_driver(const json_t *order, const json_t *run)
{
    const json_t *backends = json_object_get(json_object_get(order, "device"), "backends");
    const char *backend = document_text(json_object_get(run, "started"), "backend") ?: "";

    return json_equal(json_object_get(json_object_get(backends, backend), "driver"),
                      json_object_get(run, "driver"));
}

/* A search that could not be stored would be wasted, so that is found out first. */
int tune_input_add(struct disk_thread *disk, struct disk_task *task)
{
    json_t *order = task->input, *trials = json_array(), *row;
    json_auto_t *rows = NULL;
    const struct run_subject subject = { document_text(json_object_get(order, "device"), "name"),
                                         document_text(order, "kernel"),
                                         document_text(order, "precision") };
    size_t i;

    json_object_set_new(order, "trials", trials);
    if (state_check_writable(&disk->state, &task->fault) < 0 ||
        runs_earlier_trials(&disk->state.store, &subject, &rows, &task->fault) < 0)
        return fault_wrap(&task->fault, "a search could not be saved");
    json_array_foreach(rows, i, row) {
        json_t *trial = json_object_get(row, "trial");

        if (is_current_driver(order, row) &&
            json_object_update_missing(trial, json_object_get(row, "started")) == 0)
            json_array_append(trials, trial);
    }
    add_failed(&disk->latest->catalog, order);
    add_starting_points(&disk->latest->catalog, order);
    return 0;
}
