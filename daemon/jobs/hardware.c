#include "daemon/jobs/hardware.h"

#include <string.h>

#include "daemon/log.h"
#include "tables/base/document.h"

/* The slices of a partitioned GPU share its PCI address, so a UUID settles it if both have one. */
static bool is_same_device(const json_t *a, const json_t *b)
{
    const char *field = json_object_get(a, "uuid") && json_object_get(b, "uuid") ? "uuid" : "pci";

    return json_equal(json_object_get(a, field), json_object_get(b, field));
}

static json_t *find_twin(json_t *devices, const json_t *found, const char *backend)
{
    json_t *device;
    size_t i;

    json_array_foreach(devices, i, device)
        if (is_same_device(device, found) &&
            !json_object_get(json_object_get(device, "backends"), backend))
            return device;
    return NULL;
}

/* A row must fit whichever back end the application uses. */
static void take_lower_limits(json_t *limits, const json_t *other)
{
    const char *name;
    json_t *limit;

    json_object_foreach(limits, name, limit)
        if (document_integer(other, name) > 0 &&
            document_integer(other, name) < json_integer_value(limit))
            json_integer_set(limit, document_integer(other, name));
}

static void add_device(json_t *devices, const json_t *found, const char *backend)
{
    json_auto_t *copy = json_deep_copy(found);
    json_t *device = find_twin(devices, found, backend);

    if (!document_text(found, "name"))
        return;
    if (!device) {
        device = json_pack("{si s{}}", "id", 0, "backends");
        json_array_append_new(devices, device);
    }
    json_object_set_new(json_object_get(device, "backends"), backend,
                        json_pack("{sO* sO* sO*}", "index", json_object_get(copy, "index"),
                                  "driver", json_object_get(copy, "driver"), "precisions",
                                  json_object_get(copy, "precisions")));
    json_object_del(copy, "index");
    take_lower_limits(json_object_get(device, "limits"), json_object_get(found, "limits"));
    json_object_update_missing(device, copy);
}

static json_t *number_devices(json_t *devices)
{
    static const char *const order[] = { "gpu", "accelerator", "cpu" };
    json_t *numbered = json_array(), *device;
    size_t i;

    for (size_t rank = 0; rank < sizeof(order) / sizeof(*order); rank++) {
        json_array_foreach(devices, i, device) {
            if (strcmp(document_text(device, "type") ?: "accelerator", order[rank]) != 0)
                continue;
            json_object_set_new(device, "id", json_integer((json_int_t)json_array_size(numbered)));
            json_array_append(numbered, device);
        }
    }
    return numbered;
}

json_t *hardware_merge(json_t *listings)
{
    json_auto_t *devices = json_array();
    json_t *backends = json_object(), *libraries = json_object(), *listing, *found;
    const char *backend;
    size_t i;

    json_object_foreach(listings, backend, listing) {
        json_t *list = json_object_get(listing, "devices");
        const char *state = json_array_size(list) ? "ok" : "none";

        json_array_foreach(list, i, found)
            add_device(devices, found, backend);
        json_object_update(libraries, json_object_get(listing, "libraries"));
        json_object_set_new(
            backends, backend,
            json_pack("{ss sI ss*}", "state", document_text(listing, "state") ?: state, "devices",
                      (json_int_t)json_array_size(list), "note", document_text(listing, "note")));
    }
    return json_pack("{so so so}", "devices", number_devices(devices), "backends", backends,
                     "libraries", libraries);
}

void hardware_log(const json_t *hardware)
{
    const char *backend;
    json_t *each;
    size_t i;

    json_array_foreach(json_object_get(hardware, "devices"), i, each)
        log_line(LOG_INFO, "device %zu: %s", i, document_text(each, "name"));
    json_object_foreach(json_object_get(hardware, "backends"), backend, each)
        if (document_text(each, "note"))
            log_line(LOG_NOTICE, "%s: %s", backend, document_text(each, "note"));
}
