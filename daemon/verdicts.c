#include "daemon/verdicts.h"

#include <stdlib.h>

int verdicts_save(struct store *store, const json_t *record, struct fault *fault)
{
    json_auto_t *columns = json_deep_copy(record);
    /* The parameters are part of the key, so they must always be written the same way. */
    char *params = json_dumps(json_object_get(record, "params"), JSON_COMPACT | JSON_SORT_KEYS);

    json_object_set_new(columns, "params", json_string(params));
    free(params);
    return store_run(
        store,
        "INSERT OR REPLACE INTO verdicts VALUES (:device, :driver, :kernel, :precision,"
        " :params, :runner, :backend, :version, :verdict, :detail, :time)",
        columns, NULL, fault);
}
