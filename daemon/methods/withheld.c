#include "daemon/methods/withheld.h"

#include <string.h>

#include "daemon/daemon.h"
#include "daemon/methods/query.h"
#include "daemon/rpc/methods.h"
#include "daemon/state/verdicts.h"
#include "proto/json.h"
#include "tables/base/document.h"
#include "tables/description/space_labels.h"

struct listing {
    const struct catalog *catalog;
    struct query query;
    struct map params_seen;
    json_t *checks;
};

static bool has_text(const json_t *object, const char *name, const char *text)
{
    return strcmp(document_text(object, name) ?: "", text) == 0;
}

static bool is_failure_of(const json_t *stored, const struct answer *answer, map_key params_key)
{
    struct identity device;
    struct values params;
    struct fault ignored;

    if (has_text(stored, "verdict", verdict_names[VERDICT_PASSED]) ||
        names_kernel_key(document_text(stored, "kernel") ?: "") !=
            names_kernel_key(answer->kernel->name) ||
        !has_text(stored, "precision", precision_name(answer->precision)) ||
        values_from_json(&params, json_object_get(stored, "params"), &ignored) < 0)
        return false;
    identity_rename(&device, document_text(stored, "device"));
    return device.name_key == answer->target.identity.name_key && values_key(&params) == params_key;
}

static json_t *describe_check(const json_t *stored, const struct answer *answer,
                              const struct values *params)
{
    json_t *check = json_pack("{ss ss sb so*}", "kernel", answer->kernel->name, "precision",
                              precision_name(answer->precision), "default_precision",
                              answer->precision == answer->kernel->default_precision, "shape",
                              json_loads(document_text(stored, "asked_shape") ?: "", 0, NULL));
    static const char *const copied[] = { "runner", "backend", "verdict", "detail" };

    space_labels_write(&answer->kernel->description->space, params, check);
    for (size_t i = 0; i < COUNT_OF(copied); i++)
        if (!json_is_null(json_object_get(stored, copied[i])))
            json_object_set_new(check, copied[i],
                                json_deep_copy(json_object_get(stored, copied[i])));
    json_object_set_new(check, "repeatable",
                        json_boolean(!has_text(stored, "detail", VERDICT_DETAIL_OF_CALLS)));
    return check;
}

/* Only the check that stored a failure can clear it, so each is listed with its setting. */
static void add_failures(struct listing *listing, const struct answer *answer)
{
    struct values params;
    struct fault ignored;
    json_t *stored;
    size_t i;

    if (constraints_normalise(answer->kernel->description, &answer->params, &params, &ignored) <
            0 ||
        map_put(&listing->params_seen, values_key(&params), listing))
        return;
    json_array_foreach(listing->catalog->node.verdict_list, i, stored)
        if (is_failure_of(stored, answer, values_key(&params)))
            json_array_append_new(listing->checks, describe_check(stored, answer, &params));
}

/* True if the row is served at every shape and call, so that no worse one is missed. */
static bool add_row(struct listing *listing, const struct candidate *candidate,
                    const struct row *row)
{
    struct answer answer = { 0 };
    struct fault ignored;

    row_shape(row, &listing->query.shape);
    if (resolve_row(listing->catalog, &listing->query, candidate, row, &answer, &ignored) == 0)
        return !row->shape && !row->evidence;
    if (answer.verified == VERIFIED_FAILED)
        add_failures(listing, &answer);
    return false;
}

static void add_kernel(struct listing *listing, const struct kernel *kernel,
                       const struct target *target, enum precision precision)
{
    struct ranking ranking = { 0 };
    bool is_covered = false;

    listing->query.kernel = kernel->name;
    listing->query.precision = precision;
    listing->query.library_version = node_library_version(&listing->catalog->node, kernel->name);
    ranking_fill(&ranking, kernel, target, precision, &(struct values){ 0 });
    for (size_t i = 0; i < ranking.count && !is_covered; i++)
        for (const struct row *row = ranking.candidates[i].group->first; row; row = row->next)
            is_covered |= add_row(listing, &ranking.candidates[i], row);
    ranking_free(&ranking);
    map_free(&listing->params_seen);
    listing->params_seen = (struct map){ 0 };
}

bool withheld_find_best(const struct catalog *catalog, const struct query *query,
                        const struct answer *subject, struct values *params)
{
    json_auto_t *checks = json_array();
    struct listing listing = { catalog, *query, .checks = checks };
    const struct description *description = subject->kernel->description;
    struct values stored;
    struct fault ignored;
    json_t *check;
    size_t i;

    add_kernel(&listing, subject->kernel, &subject->target, subject->precision);
    json_array_foreach(checks, i, check)
        if (json_is_true(json_object_get(check, "repeatable")) &&
            values_from_json(&stored, json_object_get(check, "params"), &ignored) == 0 &&
            space_labels_add(&description->space, json_object_get(check, "labels"), &stored,
                             &ignored) == 0)
            return constraints_normalise(description, &stored, params, &ignored) == 0;
    return false;
}

static int list_withheld(struct disk_thread *disk, struct disk_task *task)
{
    const struct catalog *catalog = &disk->latest->catalog;
    const struct query *query = task->query;
    json_auto_t *result = json_pack("{s[]}", "checks");
    struct listing listing = { catalog, *query, .checks = json_object_get(result, "checks") };
    const struct kernel *only = NULL;
    struct target target;

    if (identify(catalog, &query->device, &target, &task->fault) < 0 ||
        (query->kernel && catalog_find_kernel(catalog, query->kernel, &only, &task->fault) < 0))
        return -1;
    for (size_t i = 0; i < catalog->kernel_count; i++) {
        const struct kernel *kernel = catalog->kernels[i];

        for (enum precision each = PRECISION_HALF; each < PRECISION_COUNT; each++)
            if (kernel->description && (!only || kernel == only) &&
                (!query->precision || each == query->precision))
                add_kernel(&listing, kernel, &target, each);
    }
    pack_json(&task->packed, result);
    return 0;
}

int method_withheld(struct call *call, struct fault *fault)
{
    return query_defer(call, list_withheld, fault);
}
