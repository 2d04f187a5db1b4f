#include "daemon/state/verdicts.h"

#include <stdlib.h>

#include "tables/base/document.h"
#include "tables/description/space_labels.h"
#include "tables/description/verdict_key.h"
#include "tables/resolve/resolve.h"

/* These are part of the key, so they must always be written the same way. */
static void spell_out(json_t *columns, const char *name)
{
    AUTO_FREE char *text =
        json_dumps(json_object_get(columns, name), JSON_COMPACT | JSON_SORT_KEYS);

    json_object_set_new(columns, name, json_string(text ?: ""));
}

int verdicts_load(struct store *store, json_t **list, struct fault *fault)
{
    return store_run(store, "SELECT * FROM verdicts ORDER BY rowid", NULL, list, fault);
}

/* Whether two rows have the same primary key. */
static bool is_same_check(const json_t *a, const json_t *b)
{
    static const char *const key[] = { "params", "kernel",  "device",  "precision",  "driver",
                                       "runner", "backend", "version", "asked_shape" };

    for (size_t i = 0; i < COUNT_OF(key); i++)
        if (!json_equal(json_object_get(a, key[i]), json_object_get(b, key[i])))
            return false;
    return true;
}

/* Only passes are deleted, and not those of a row that has also failed, since they decide whether
 * it is served. A tenth is deleted at once, so that the list is seldom read again. */
static int trim(struct store *store, json_t *list, struct fault *fault)
{
    static const char sql[] =
        "DELETE FROM verdicts WHERE rowid IN (SELECT rowid FROM verdicts"
        " WHERE (kernel, device, precision, params) NOT IN"
        " (SELECT kernel, device, precision, params FROM verdicts WHERE verdict != 'passed')"
        " ORDER BY rowid DESC LIMIT -1 OFFSET :kept)";
    json_auto_t *values = json_pack("{si}", "kept", VERDICTS_MAX - VERDICTS_MAX / 10), *rest = NULL;

    if (store_run(store, sql, values, NULL, fault) < 0 || verdicts_load(store, &rest, fault) < 0)
        return -1;
    json_array_clear(list);
    return json_array_extend(list, rest);
}

/* A trim may leave too many verdicts, so it is tried only now and then, not at every save. */
static bool is_due_for_trim(const json_t *list)
{
    const size_t count = json_array_size(list);

    return count > VERDICTS_MAX && count % (VERDICTS_MAX / 10) == 1;
}

int verdicts_save(struct store *store, json_t *list, const json_t *verdict, struct fault *fault)
{
    static const char insert[] =
        "INSERT OR REPLACE INTO verdicts VALUES (:device, :driver, :kernel, :precision, :params,"
        " :runner, :backend, :version, :asked_shape, :verdict, :detail, :time, :whole_shape,"
        " :failed_call)";
    static const char read_back[] = "SELECT * FROM verdicts WHERE rowid = last_insert_rowid()";
    json_auto_t *columns = json_copy((json_t *)verdict), *saved = NULL;

    spell_out(columns, "params");
    /* So that a pass at one shape erases no failure at another. */
    spell_out(columns, "asked_shape");
    if (store_run(store, insert, columns, NULL, fault) < 0 ||
        store_run(store, read_back, NULL, &saved, fault) < 0)
        return -1;
    for (size_t i = json_array_size(list); i-- > 0;)
        if (is_same_check(json_array_get(list, i), json_array_get(saved, 0)))
            json_array_remove(list, i);
    json_array_extend(list, saved);
    return is_due_for_trim(list) ? trim(store, list, fault) : 0;
}

void verdicts_add_unsaved(json_t *list, const json_t *verdicts)
{
    for (size_t i = 0; i < json_array_size(verdicts); i++) {
        json_t *row = json_copy(json_array_get(verdicts, i));

        spell_out(row, "asked_shape");
        json_array_append_new(list, row);
    }
}

bool verdicts_has_failed(const struct catalog *catalog, const char *kernel, const json_t *row)
{
    struct query query = { .kernel = kernel,
                           .device.name = document_text(row, "device"),
                           .is_for_job = true };
    const char *precision = document_text(row, "precision");
    json_t *labels = json_object_get(row, "labels");
    struct answer subject;
    struct values values;
    struct fault ignored;
    AUTO_FREE char *text = json_dumps(labels, 0);

    if (!query.device.name || !kernel || !precision ||
        precision_parse(precision, &query.precision, &ignored) < 0 ||
        values_from_json(&values, json_object_get(row, "params"), &ignored) < 0 ||
        resolve_subject(catalog, &query, &subject, &ignored) < 0 ||
        space_labels_add(description_space(subject.kernel->description), labels, &values,
                         &ignored) < 0)
        return false;
    subject.labels = text;
    return resolve_standing(catalog, &query, NULL, &values, &subject, &ignored) < 0;
}

/* The worker knows a label by its number. */
static void add_revocation(const struct answer *subject, const struct revocation *revocation,
                           json_t *list)
{
    json_auto_t *labels = json_loads(revocation->labels ?: "", 0, NULL);
    const struct space *space = description_space(subject->kernel->description);
    struct values params = revocation->params;
    struct fault ignored;

    if (!labels ||
        (space_has_labels(space) && space_labels_add(space, labels, &params, &ignored) == 0))
        json_array_append_new(list, values_to_json(&params));
}

static void add_revoked(const struct catalog *catalog, const struct query *query,
                        const struct answer *subject, json_t *list)
{
    const struct policy_row row = { query->kernel, &subject->target.identity, query->precision,
                                    NULL, NULL };

    for (size_t i = 0; i < catalog->policy_file_count; i++)
        for (const struct revocation *each = NULL;
             (each = policy_next_concerning(&catalog->policy_files[i]->policy, &row, each));)
            add_revocation(subject, each, list);
}

/* Whether the source has been edited since, and a search at `shape` repeats the check that failed.
 */
static bool deserves_retrial(const json_t *stored, const struct answer *subject,
                             const struct values *shape)
{
    const struct description *description = subject->kernel->description;
    json_auto_t *failed_at =
        verdict_key_shape(description, subject->target.identity.type == DEVICE_CPU, stored);
    json_auto_t *asked = shape && shape->count ? values_to_json(shape) : NULL;

    return shape && !document_has_text(stored, "runner", "library") &&
           strtoull(document_text(stored, "version") ?: "", NULL, 16) != description->version &&
           (failed_at == asked || json_equal(failed_at, asked));
}

static void add_failed(const struct catalog *catalog, const struct query *query,
                       struct answer *subject, const struct values *shape, json_t *list)
{
    const struct description *description = subject->kernel->description;
    struct values params;
    struct fault ignored;
    json_t *stored;
    size_t i;

    json_array_foreach(catalog->node.verdict_list, i, stored) {
        if (!document_has_text(stored, "kernel", query->kernel) ||
            document_has_text(stored, "verdict", "passed") ||
            deserves_retrial(stored, subject, shape) ||
            values_from_json(&params, json_object_get(stored, "params"), &ignored) < 0)
            continue;
        verdict_key_number_labels(description, &params);
        if (resolve_standing(catalog, query, NULL, &params, subject, &ignored) < 0)
            json_array_append_new(list, values_to_json(&params));
    }
}

json_t *verdicts_list_barred(const struct catalog *catalog, const char *device, const char *kernel,
                             enum precision precision, const struct values *shape)
{
    const struct query query = {
        .kernel = kernel, .device.name = device, .precision = precision, .is_for_job = true
    };
    json_t *barred = json_array();
    struct answer subject;
    struct fault ignored;

    if (resolve_subject(catalog, &query, &subject, &ignored) < 0)
        return barred;
    if (subject.kernel->description)
        add_failed(catalog, &query, &subject, shape, barred);
    add_revoked(catalog, &query, &subject, barred);
    return barred;
}
