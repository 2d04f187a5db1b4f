#include "daemon/state/verdicts.h"

#include <stdlib.h>

#include "tables/base/document.h"
#include "tables/description/space_labels.h"
#include "tables/resolve.h"

/* These are part of the key, so they must always be written the same way. */
static void spell_out(json_t *columns, const char *name)
{
    char *text = json_dumps(json_object_get(columns, name), JSON_COMPACT | JSON_SORT_KEYS);

    json_object_set_new(columns, name, json_string(text ?: ""));
    free(text);
}

int verdicts_load(struct store *store, json_t **list, struct fault *fault)
{
    return store_run(store, "SELECT * FROM verdicts", NULL, list, fault);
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

/* Passes go first, since forgetting a failure would serve its row again. A tenth goes at once, so
 * that the list is seldom read again. */
static int trim(struct store *store, json_t *list, struct fault *fault)
{
    static const char sql[] = "DELETE FROM verdicts WHERE rowid IN (SELECT rowid FROM verdicts "
                              "WHERE rowid != last_insert_rowid()"
                              " ORDER BY verdict = 'passed', time DESC LIMIT -1 OFFSET :kept)";
    json_auto_t *values = json_pack("{si}", "kept", VERDICTS_MAX - VERDICTS_MAX / 10), *rest = NULL;

    if (store_run(store, sql, values, NULL, fault) < 0 || verdicts_load(store, &rest, fault) < 0)
        return -1;
    json_array_clear(list);
    return json_array_extend(list, rest);
}

int verdicts_save(struct store *store, json_t *list, const json_t *record, struct fault *fault)
{
    static const char insert[] =
        "INSERT OR REPLACE INTO verdicts VALUES (:device, :driver, :kernel, :precision, :params,"
        " :runner, :backend, :version, :asked_shape, :verdict, :detail, :time)";
    static const char read_back[] = "SELECT * FROM verdicts WHERE rowid = last_insert_rowid()";
    json_auto_t *columns = json_copy((json_t *)record), *saved = NULL;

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
    return json_array_size(list) > VERDICTS_MAX ? trim(store, list, fault) : 0;
}

/* `row` has "params". Unless it is a stored verdict, which has numbers, it may have "labels" too.
 */
static bool has_failed(const struct catalog *catalog, const char *device, const char *kernel,
                       const char *precision, const json_t *row, bool is_verdict)
{
    struct query query = { .kernel = kernel, .device.name = device, .is_for_job = true };
    char *labels;
    struct answer subject;
    struct values values;
    struct fault ignored;
    bool is_withheld;

    if (!device || !kernel || !precision ||
        precision_parse(precision, &query.precision, &ignored) < 0 ||
        values_from_json(&values, json_object_get(row, "params"), &ignored) < 0 ||
        resolve_subject(catalog, &query, &subject, &ignored) < 0)
        return false;
    if (!is_verdict && space_labels_add(description_space(subject.kernel->description),
                                        json_object_get(row, "labels"), &values, &ignored) < 0)
        return false;
    subject.labels = labels = json_dumps(json_object_get(row, "labels"), 0);
    is_withheld = resolve_standing(catalog, &query, NULL, &values, &subject, &ignored) < 0;
    free(labels);
    return is_withheld;
}

bool verdicts_has_failed(const struct catalog *catalog, const char *kernel, const json_t *row)
{
    return has_failed(catalog, document_text(row, "device"), kernel,
                      document_text(row, "precision"), row, false);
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

static void add_revoked(const struct catalog *catalog, const char *device, const char *kernel,
                        enum precision precision, json_t *list)
{
    const struct query query = { .kernel = kernel, .device.name = device, .precision = precision };
    struct answer subject;
    const struct policy_row row = { kernel, &subject.target.identity, precision, NULL, NULL };
    struct fault ignored;

    if (resolve_subject(catalog, &query, &subject, &ignored) < 0)
        return;
    for (size_t i = 0; i < catalog->policy_file_count; i++)
        for (const struct revocation *each = NULL;
             (each = policy_next_concerning(&catalog->policy_files[i]->policy, &row, each));)
            add_revocation(&subject, each, list);
}

json_t *verdicts_list_failed(const struct catalog *catalog, const char *device, const char *kernel,
                             enum precision precision)
{
    json_t *failed = json_array(), *stored;
    size_t i;

    json_array_foreach(catalog->node.verdict_list, i, stored) {
        json_t *params = json_object_get(stored, "params");

        if (strcmp(document_text(stored, "kernel") ?: "", kernel) == 0 &&
            has_failed(catalog, device, kernel, precision_name(precision), stored, true))
            json_array_append(failed, params);
    }
    add_revoked(catalog, device, kernel, precision, failed);
    return failed;
}
