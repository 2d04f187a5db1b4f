#include "kernels/list_devices.h"

#include "kernels/backend/probe.h"
#include "kernels/base/event.h"
#include "kernels/run/library.h"

static json_t *library_versions(enum backend_kind backend)
{
    json_t *versions = json_object();
    struct fault ignored;

    for (const struct library *library = library_first(); library; library = library->next) {
        AUTO_FREE char *version = library->backend == backend ? library->version(&ignored) : NULL;

        if (version)
            json_object_set_new(versions, library->name, codec_encode(&codec_text, &version));
    }
    return versions;
}

void list_devices(enum backend_kind backend)
{
    struct worker_listing listing = { 0 };
    struct arena arena = { 0 };

    probe_list(backend, &listing, &arena);
    listing.libraries = library_versions(backend);
    event_send(WORKER_EVENT_RESULT, worker_listing_encode(&listing));
    json_decref(listing.libraries);
    arena_free(&arena);
}
