#include "daemon/state/verdicts.h"

#include <stdlib.h>

#include "tables/resolve.h"

/* These are part of the key, so they must always be written the same way. */
static void spell_out(json_t *columns, const char *name)
{
    char *text = json_dumps(json_object_get(columns, name), JSON_COMPACT | JSON_SORT_KEYS);

    json_object_set_new(columns, name, json_string(text ?: ""));
    free(text);
}

int verdicts_save(struct store *store, const json_t *record, struct fault *fault)
{
    json_auto_t *columns = json_deep_copy(record);

    spell_out(columns, "params");
    spell_out(columns,
              "asked_shape"); /* so that a pass at one shape erases no failure at another */
    return store_run(store,
                     "INSERT OR REPLACE INTO verdicts VALUES (:device, :driver, :kernel,"
                     " :precision, :params, :runner, :backend, :version, :asked_shape, :verdict,"
                     " :detail, :time)",
                     columns, NULL, fault);
}

bool verdicts_has_failed(const struct catalog *catalog, const char *device, const char *kernel,
                         const char *precision, json_t *params)
{
    struct query query = { .kernel = kernel, .device.name = device };
    struct answer subject;
    struct values values;
    struct fault ignored;

    if (!device || !kernel || !precision ||
        precision_parse(precision, &query.precision, &ignored) < 0 ||
        values_from_json(&values, params, &ignored) < 0 ||
        resolve_subject(catalog, &query, &subject, &ignored) < 0)
        return false;
    return resolve_verified(catalog, &subject, &values, NULL, &ignored) == VERIFIED_FAILED;
}
