#include "daemon/state/measured.h"

#include <string.h>

#include "tables/calls/estimate.h"
#include "tables/resolve/offers.h"

enum {
    MAX_RACED = 200000, /* four times the usage's rows; past it, the oldest go */
};

static const char *installed_version(const struct measured *measured, const struct call_kind *kind)
{
    return node_library_version(&measured->catalog->node, kind->routine->library);
}

static void read_evidence(struct measured *measured, const char *device,
                          const struct call_kind *kind)
{
    const struct query query = {
        .device.name = device,
        .library_version = installed_version(measured, kind),
        .is_for_job = true,
    };
    AUTO(arena_free) struct arena arena = { 0 };
    struct plan plan = { 0 };
    struct fault ignored;

    offers_resolve(measured->catalog, &query, kind, &plan, &arena, NULL, &ignored);
    for (size_t i = 0; i < plan.count; i++) {
        const struct offer *offer = &plan.offers[i];

        for (size_t j = 0; j < offer->measurement_count; j++) {
            const struct routine_call call = measurement_call(&offer->measurements[j], kind);

            map_put(&measured->calls, key_add_text(routine_call_key(&call), device), measured);
        }
    }
}

bool measured_has_evidence(struct measured *measured, const char *device,
                           const struct routine_call *call)
{
    if (!map_put(&measured->kinds, key_add_text(call_kind_key(&call->kind), device), measured))
        read_evidence(measured, device, &call->kind);
    return map_get(&measured->calls, key_add_text(routine_call_key(call), device));
}

bool measured_was_raced(struct measured *measured, const char *device,
                        const struct routine_call *call)
{
    static const char sql[] =
        "SELECT 1 AS value FROM raced WHERE call = :call"
        " AND version = :version AND device_key(device) = device_key(:device)";
    char text[CALL_TEXT_BYTES];
    json_auto_t *values =
        json_pack("{ss ss* ss}", "call", routine_call_format(call, text), "version",
                  installed_version(measured, &call->kind), "device", device);
    json_int_t is_there = 0;
    struct fault ignored;

    store_read_integer(measured->store, sql, values, &is_there, &ignored);
    return is_there;
}

void measured_free(struct measured *measured)
{
    map_free(&measured->kinds);
    map_free(&measured->calls);
}

/* An inconclusive search raced nothing against the library, so its calls are left out. */
int measured_add_run(struct store *store, int64_t job, struct fault *fault)
{
    static const char add[] =
        "INSERT OR REPLACE INTO raced"
        " SELECT json_extract(value, '$.call'), json_extract(started, '$.version'), device, time"
        " FROM runs, json_each(result, '$.calls') WHERE job = :job AND outcome != 'inconclusive'";
    static const char trim[] =
        "DELETE FROM raced WHERE rowid <= (SELECT max(rowid) FROM raced) - :most";
    json_auto_t *values = json_pack("{sI si}", "job", (json_int_t)job, "most", MAX_RACED);

    if (store_run(store, add, values, NULL, fault) < 0)
        return -1;
    return store_run(store, trim, values, NULL, fault);
}
