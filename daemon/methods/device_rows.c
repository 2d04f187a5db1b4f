#include "daemon/methods/device_rows.h"

#include "tables/base/document.h"

struct walk {
    const struct catalog *catalog;
    struct query query;
    device_row_visitor *visit;
    void *context;
    struct map seen;
};

/* True if the row is served at every shape, so that lookups get no worse one. */
static bool visit_row(struct walk *walk, const struct candidate *candidate, const struct row *row)
{
    struct answer answer = { 0 };
    struct fault ignored;
    bool is_served;

    row_shape(row, &walk->query.shape);
    is_served = resolve_row(walk->catalog, &walk->query, candidate, row, &answer, &ignored) == 0;
    if ((is_served || answer.withholding != WITHHOLDING_NONE) &&
        !map_put(&walk->seen, key_add_number(values_key(&answer.params), answer.withholding), walk))
        walk->visit(walk->context, &answer);
    return is_served && !row->shape && !row->evidence;
}

/* Calls may get a row with evidence even if lookups never reach it. */
void device_rows_visit(const struct catalog *catalog, const struct query *query,
                       const struct answer *subject, device_row_visitor *visit, void *context)
{
    struct walk walk = { catalog, *query, visit, context, { 0 } };
    AUTO(ranking_free) struct ranking ranking = { 0 };
    bool is_covered = false;

    walk.query.kernel = subject->kernel->name;
    walk.query.precision = subject->precision;
    walk.query.library_version = node_library_version(&catalog->node, subject->kernel->name);
    walk.query.is_for_job = true;
    ranking_fill(&ranking, subject->kernel, &subject->target, subject->precision,
                 &(struct values){ 0 });
    for (size_t i = 0; i < ranking.count; i++) {
        const bool is_reached = !is_covered;

        for (const struct row *row = ranking.candidates[i].group->first; row; row = row->next)
            if (is_reached || row->evidence)
                is_covered |= visit_row(&walk, &ranking.candidates[i], row);
    }
    map_free(&walk.seen);
}

int device_rows_visit_all(const struct catalog *catalog, const struct query *query,
                          device_row_visitor *visit, void *context, struct fault *fault)
{
    const struct kernel *only = NULL;
    struct answer subject = { 0 };

    if (identify(catalog, &query->device, &subject.target, fault) < 0 ||
        (query->kernel && catalog_find_kernel(catalog, query->kernel, &only, fault) < 0))
        return -1;
    for (size_t i = 0; i < catalog->kernel_count; i++) {
        subject.kernel = catalog->kernels[i];
        for (subject.precision = PRECISION_HALF; subject.precision < PRECISION_COUNT;
             subject.precision++)
            if ((!only || subject.kernel == only) &&
                (query->precision ? subject.precision == query->precision
                                  : subject.kernel->precisions & PRECISION_BIT(subject.precision)))
                device_rows_visit(catalog, query, &subject, visit, context);
    }
    return 0;
}

static void count_row(void *counts, const struct answer *answer)
{
    static const char *const fields[WITHHOLDING_COUNT] = {
        [WITHHOLDING_NONE] = "stale",
        [WITHHOLDING_FAILED] = "failed",
        [WITHHOLDING_REVOKED] = "revoked",
        [WITHHOLDING_UNVERIFIED] = "unverified",
    };
    const char *field = fields[answer->withholding];

    if (answer->withholding != WITHHOLDING_NONE || answer->verified == VERIFIED_STALE)
        document_add(counts, field, 1);
}

json_t *device_rows_count(const struct catalog *catalog)
{
    json_t *list = json_array();
    AUTO(map_free) struct map models = { 0 };
    struct fault ignored;

    for (size_t i = 0; i < catalog->node.device_count; i++) {
        const struct identity *device = &catalog->node.devices[i].identity;
        const struct query query = { .device = { .name = device->name, .arch = device->arch } };
        json_t *counts;

        if (map_put(&models, device->name_key, list))
            continue;
        counts = json_pack("{ss si si si si}", "device", device->name, "stale", 0, "failed", 0,
                           "revoked", 0, "unverified", 0);
        device_rows_visit_all(catalog, &query, count_row, counts, &ignored);
        json_array_append_new(list, counts);
    }
    return list;
}
