#include "daemon/methods/withheld.h"

#include "daemon/methods/device_rows.h"
#include "daemon/methods/query.h"
#include "daemon/rpc/methods.h"
#include "daemon/state/verdicts.h"
#include "proto/json.h"
#include "tables/base/document.h"
#include "tables/description/space_labels.h"
#include "tables/description/verdict_key.h"

struct listing {
    const struct catalog *catalog;
    json_t *checks, *unverified;
};

static bool has_params(const struct answer *answer, const struct values *stored)
{
    map_key forms[VERDICT_KEY_FORMS];

    for (size_t i = verdict_key_forms(answer->kernel->description, &answer->params, forms);
         i-- > 0;)
        if (forms[i] == values_key(stored))
            return true;
    return false;
}

static bool is_failure_of(const json_t *stored, const struct answer *answer)
{
    struct values params;
    struct fault ignored;

    if (document_has_text(stored, "verdict", verdict_names[VERDICT_PASSED]) ||
        names_kernel_key(document_text(stored, "kernel") ?: "") !=
            names_kernel_key(answer->kernel->name) ||
        !document_has_text(stored, "precision", precision_name(answer->precision)) ||
        values_from_json(&params, json_object_get(stored, "params"), &ignored) < 0)
        return false;
    return names_device_key(document_text(stored, "device")) == answer->target.identity.name_key &&
           has_params(answer, &params);
}

static json_t *describe_row(const struct answer *answer, const struct values *params)
{
    json_t *row = json_pack("{ss ss}", "kernel", answer->kernel->name, "precision",
                            precision_name(answer->precision));

    space_labels_write(&answer->kernel->description->space, params, row);
    return row;
}

static json_t *describe_check(const json_t *stored, const struct answer *answer,
                              const struct values *params)
{
    static const char *const copied[] = { "runner", "backend", "verdict", "detail" };
    json_t *check = describe_row(answer, params);

    json_object_set_new(check, "default_precision",
                        json_boolean(answer->precision == answer->kernel->default_precision));
    json_object_set_new(check, "shape",
                        verdict_key_shape(answer->kernel->description,
                                          answer->target.identity.type == DEVICE_CPU, stored));
    for (size_t i = 0; i < COUNT_OF(copied); i++)
        if (!json_is_null(json_object_get(stored, copied[i])))
            json_object_set_new(check, copied[i],
                                json_deep_copy(json_object_get(stored, copied[i])));
    if (!verdict_key_can_repeat(answer->kernel->description, document_text(stored, "backend") ?: "",
                                document_text(stored, "asked_shape") ?: "")) {
        json_object_del(check, "backend");
        json_object_del(check, "shape");
    }
    json_object_set_new(
        check, "repeatable",
        json_boolean(!document_has_text(stored, "detail", VERDICT_DETAIL_OF_CALLS)));
    return check;
}

/* Only the check that stored a failure can clear it, so each is listed with its setting. */
static void add_row(void *context, const struct answer *answer)
{
    const struct description *description = answer->kernel->description;
    const struct listing *listing = context;
    struct values params;
    struct fault ignored;
    json_t *stored;
    size_t i;

    if (!description || constraints_normalise(description, &answer->params, &params, &ignored) < 0)
        return;
    /* With delivery off, `served` lists nothing, and that is just when rows need checking. */
    if (answer->withholding == WITHHOLDING_UNVERIFIED ||
        (answer->withholding == WITHHOLDING_NONE && listing->catalog->delivery == DELIVERY_OFF))
        json_array_append_new(listing->unverified, describe_row(answer, &params));
    if (answer->withholding != WITHHOLDING_FAILED)
        return;
    json_array_foreach(listing->catalog->node.verdict_list, i, stored)
        if (is_failure_of(stored, answer))
            json_array_append_new(listing->checks, describe_check(stored, answer, &params));
}

bool withheld_find_best(const struct catalog *catalog, const struct query *query,
                        const struct answer *subject, struct values *params)
{
    json_auto_t *checks = json_array();
    struct listing listing = { catalog, checks, NULL };
    const struct description *description = subject->kernel->description;
    struct values stored;
    struct fault ignored;
    json_t *check;
    size_t i;

    device_rows_visit(catalog, query, subject, add_row, &listing);
    json_array_foreach(checks, i, check)
        if (document_flag(check, "repeatable") &&
            values_from_json(&stored, json_object_get(check, "params"), &ignored) == 0 &&
            space_labels_add(&description->space, json_object_get(check, "labels"), &stored,
                             &ignored) == 0)
            return constraints_normalise(description, &stored, params, &ignored) == 0;
    return false;
}

struct failed_call withheld_find_failed_call(const struct catalog *catalog, struct answer subject,
                                             const struct values *params)
{
    const json_t *verdicts = catalog->node.verdict_list;
    struct failed_call found;
    struct fault ignored;

    subject.params = *params;
    for (size_t i = json_array_size(verdicts); i-- > 0;) {
        const json_t *stored = json_array_get(verdicts, i);

        if (is_failure_of(stored, &subject) &&
            failed_call_decode(&found, json_object_get(stored, "failed_call"), NULL, &ignored) == 0)
            return found;
    }
    return (struct failed_call){ 0 };
}

static int list_withheld(struct disk_thread *disk, struct disk_task *task)
{
    json_auto_t *result = json_pack("{s[] s[]}", "checks", "unverified");
    struct listing listing = { &disk->latest->catalog, json_object_get(result, "checks"),
                               json_object_get(result, "unverified") };

    if (device_rows_visit_all(listing.catalog, task->query, add_row, &listing, &task->fault) < 0)
        return -1;
    pack_json(&task->packed, result);
    return 0;
}

int method_withheld(struct rpc *rpc, struct fault *fault)
{
    return query_defer(rpc, list_withheld, fault);
}
