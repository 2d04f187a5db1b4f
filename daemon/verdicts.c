#include "daemon/verdicts.h"

#include <stdlib.h>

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
