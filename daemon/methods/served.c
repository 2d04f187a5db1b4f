/* Every answer that one device would get. That is thousands of lookups, so the disk thread does it.
 */

#include "daemon/methods/lookup.h"
#include "daemon/methods/query.h"
#include "daemon/rpc/methods.h"
#include "proto/json.h"

enum {
    MAX_ANSWERS = 20000,
    MAX_WITHHELD_TRIED = 64, /* in one group */
};

struct listing {
    const struct catalog *catalog;
    struct query query;
    const char *library_version; /* as asked; an installed device defaults to what is installed */
    struct ranking shapes, ranking;
    struct map rows_listed;
    struct buffer answers, origins;
    size_t count;
};

/* A winner at one shape has its evidence in its "about". NULL for any other row. */
static json_t *describe_timing(const struct row *row)
{
    static const char *const fields[] = { "origin", "runner", "version", "shape", "ms", "speedup" };
    json_auto_t *about = NULL;
    json_t *timing;

    if (row->about->provenance != PROVENANCE_TUNED)
        return NULL;
    about = json_loads(row->about->text, 0, NULL);
    timing = json_object();
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        json_object_set(timing, fields[i], json_object_get(about, fields[i]));
    return timing;
}

/* No administrator wrote a shipped row, though it does not say so. */
static enum provenance provenance_of_answer(const struct answer *answer)
{
    if (answer->row->about->provenance == PROVENANCE_STATED &&
        answer->candidate->table->file->is_shipped)
        return PROVENANCE_IMPORTED;
    return answer->row->about->provenance;
}

/* A library's own rows go only where its descriptions are, which saves deriving thousands. */
static json_t *describe_requirement(const struct answer *answer)
{
    json_auto_t *stated = NULL;

    if (answer->row->requirement)
        return requirement_to_json(answer->row->requirement);
    if (!answer->kernel->description || provenance_of_answer(answer) == PROVENANCE_IMPORTED)
        return NULL;
    stated = row_to_json(answer->candidate->group, answer->row);
    json_object_set_new(stated, "precision", json_string(precision_name(answer->precision)));
    return requirement_derive(answer->kernel->description, stated,
                              answer->candidate->table->shape_keys, LIBRARY_NEWEST);
}

/* What a copy of the row needs, beyond the answer, to go on answering as the row does. */
static json_t *describe_rules(const struct answer *answer)
{
    const struct table *table = answer->candidate->table;
    const struct row *row = answer->row;
    json_auto_t *rules = json_pack("{ss*}", "needs_library", row->needs_library);
    json_t *keys = table->shape_keys ? json_pack("{s[] s[]}", "equal", "nearest") : NULL;
    json_t *from_shape = row->shape && row->from_shape ? json_object() : NULL;

    for (size_t i = 0; keys && i < table->shape_keys->count; i++)
        json_array_append_new(json_object_get(keys, i < table->equal_keys ? "equal" : "nearest"),
                              json_string(table->shape_keys->names[i]));
    for (size_t i = 0; from_shape && i < row->params->count; i++)
        if (row->from_shape >> i & 1)
            json_object_set_new(
                from_shape, row->params->names[i],
                json_string(row->shape->names[row->numbers[row->shape->count + i]]));
    if (row->evidence)
        json_object_set_new(rules, "evidence", evidence_to_json(row->evidence));
    else
        json_object_set_new(rules, "about", describe_timing(row));
    json_object_set_new(rules, "requires", describe_requirement(answer));
    json_object_set_new(rules, "shape_keys", keys);
    json_object_set_new(rules, "params", from_shape);
    return json_object_size(rules) ? json_pack("{sO}", "rules", rules) : NULL;
}

static void list_once(struct listing *listing, const struct answer *answer)
{
    const map_key row = key_add_number(KEY_START, (uintptr_t)answer->row);

    if (!map_put(&listing->rows_listed, key_add_number(row, answer->precision), listing)) {
        json_auto_t *rules = describe_rules(answer);

        lookup_pack_answer(&listing->answers, answer, rules);
        pack_word(&listing->origins, provenance_names[provenance_of_answer(answer)]);
        listing->count++;
    }
}

static void add_answer(struct listing *listing)
{
    struct answer answer;
    struct fault ignored;

    if (resolve(listing->catalog, &listing->query, &listing->ranking, &answer, &ignored) == 0)
        list_once(listing, &answer);
    answer_clear(&answer);
}

/* A lookup gives one row, but calls get any of a device's rows that have evidence. */
static void add_measured_row(struct listing *listing, const struct candidate *candidate,
                             const struct row *row)
{
    struct answer answer;
    struct fault ignored;

    if (row->evidence && candidate->match == MATCH_DEVICE &&
        resolve_row(listing->catalog, &listing->query, candidate, row, &answer, &ignored) == 0)
        list_once(listing, &answer);
}

/* A row without a shape answers where no shaped row does: at sizes of one, or where no row
 * has the size that must be equal. */
static void add_row(struct listing *listing, const struct kernel *kernel, const struct table *table,
                    const struct row *row, bool has_shaped_rows)
{
    struct values *shape = &listing->query.shape;

    row_shape(row, shape);
    if (!row->shape && has_shaped_rows && kernel->axes.count <= SHAPE_MAX_AXES)
        *shape = kernel->axes;
    for (size_t i = 0; !row->shape && i < table->equal_keys; i++)
        values_set(shape, table->shape_keys->names[i], INT32_MAX);
    add_answer(listing);
}

static bool is_withheld(struct listing *listing, const struct candidate *candidate,
                        const struct row *row)
{
    struct answer answer;
    struct fault ignored;

    row_shape(row, &listing->query.shape);
    return resolve_row(listing->catalog, &listing->query, candidate, row, &answer, &ignored) < 0;
}

static void add_kernel(struct listing *listing, const struct kernel *kernel,
                       const struct target *target, enum precision precision)
{
    bool has_shaped_rows = false;

    listing->query.kernel = kernel->name;
    listing->query.precision = precision;
    listing->query.library_version = listing->library_version;
    if (!listing->library_version && target->installed)
        listing->query.library_version =
            node_library_version(&listing->catalog->node, kernel->name);
    ranking_fill(&listing->shapes, kernel, target, precision, &(struct values){ 0 });
    for (size_t i = 0; i < listing->shapes.count; i++) {
        const struct candidate *candidate = &listing->shapes.candidates[i];
        size_t withheld = 0;

        for (const struct row *row = candidate->group->first; row && listing->count <= MAX_ANSWERS;
             row = row->next) {
            has_shaped_rows |= row->shape != NULL;
            /* A lookup at a withheld row's shape may read the whole group, only to find a row that
             * is listed at its own shape too. */
            if (row->shape && is_withheld(listing, candidate, row) &&
                ++withheld > MAX_WITHHELD_TRIED)
                continue;
            add_row(listing, kernel, candidate->table, row, has_shaped_rows);
            add_measured_row(listing, candidate, row);
        }
    }
}

static int add_kernels(struct listing *listing, const struct target *target, struct fault *fault)
{
    const struct catalog *catalog = listing->catalog;
    const enum precision wanted = listing->query.precision;
    const struct kernel *only = NULL;

    if (listing->query.kernel &&
        catalog_find_kernel(catalog, listing->query.kernel, &only, fault) < 0)
        return -1;
    for (size_t i = 0; i < catalog->kernel_count; i++) {
        const struct kernel *kernel = catalog->kernels[i];

        for (enum precision each = PRECISION_HALF; each < PRECISION_COUNT; each++)
            if ((!only || kernel == only) &&
                (wanted ? each == wanted : kernel->precisions & PRECISION_BIT(each)))
                add_kernel(listing, kernel, target, each);
    }
    if (listing->count > MAX_ANSWERS)
        return fault_set(fault, FAULT_BUSY, "over %d answers; ask for one kernel at a time",
                         MAX_ANSWERS);
    return 0;
}

static int list_served(struct disk_thread *disk, struct disk_task *task)
{
    struct listing listing = { .catalog = &disk->latest->catalog,
                               .query = *task->query,
                               .library_version = task->query->library_version };
    json_auto_t *device = NULL;
    struct target target;
    int r;

    if (identify(listing.catalog, &listing.query.device, &target, &task->fault) < 0)
        return -1;
    r = add_kernels(&listing, &target, &task->fault);
    if (r == 0) {
        device = target_to_json(&target);
        pack_map(&task->packed, 3);
        pack_word(&task->packed, "device");
        pack_json(&task->packed, device);
        pack_word(&task->packed, "answers");
        pack_array(&task->packed, listing.count);
        buffer_append(&task->packed, listing.answers.data, listing.answers.size);
        pack_word(&task->packed, "origins");
        pack_array(&task->packed, listing.count);
        buffer_append(&task->packed, listing.origins.data, listing.origins.size);
    }
    buffer_free(&listing.answers);
    buffer_free(&listing.origins);
    map_free(&listing.rows_listed);
    ranking_free(&listing.shapes);
    ranking_free(&listing.ranking);
    return r;
}

int method_served(struct rpc *rpc, struct fault *fault)
{
    return query_defer(rpc, list_served, fault);
}
