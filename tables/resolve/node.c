#include "tables/resolve/node.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tables/base/document.h"
#include "tables/description/verdict_key.h"
#include "tables/device/selector.h"

struct stored_verdict {
    const struct stored_verdict *next; /* for the same device, kernel, precision and parameters */
    const char *driver, *runner, *backend, *version, *shape, *word;
    json_t *whole_shape;      /* NULL if it is not known */
    const char *library_here; /* the version installed now, or NULL */
    size_t order;             /* in which they were reached */
    bool by_library, passed;
};

static map_key verdict_key(map_key device, const char *kernel, enum precision precision,
                           map_key params)
{
    const map_key key = key_add_number(key_add_number(device, names_kernel_key(kernel)), precision);

    return key_add_number(key, params);
}

static void add_device(struct node *node, json_t *json)
{
    struct installed *device = &node->devices[node->device_count++];
    const json_t *limits = json_object_get(json, "limits");
    struct fault ignored;

    device->identity = (struct identity){
        .name = document_text(json, "name"),
        .vendor = document_text(json, "vendor"),
        .arch = document_text(json, "arch"),
    };
    if (device_type_parse(document_text(json, "type") ?: "", &device->identity.type, &ignored) < 0)
        device->identity.type = DEVICE_ANY;
    identity_derive(&device->identity);
    device->limits.work_group = document_integer(limits, "work_group");
    device->limits.local_bytes = document_integer(limits, "local_bytes");
    device->uuid = document_text(json, "uuid");
    device->json = json;
}

const char *node_library_version(const struct node *node, const char *kernel)
{
    const json_t *libraries = json_object_get(node->hardware, "libraries");

    return json_string_value(json_object_getn(libraries, kernel, strcspn(kernel, "/")));
}

static void add_verdict(struct node *node, json_t *json, size_t order)
{
    const char *kernel = document_text(json, "kernel") ?: "";
    struct stored_verdict *verdict = arena_new(&node->arena, 1, sizeof(*verdict));
    enum precision precision;
    struct values params;
    struct fault ignored;
    map_key key;

    if (values_from_json(&params, json_object_get(json, "params"), &ignored) < 0 ||
        precision_parse(document_text(json, "precision") ?: "", &precision, &ignored) < 0)
        return;
    verdict->driver = document_text(json, "driver") ?: "";
    verdict->runner = document_text(json, "runner") ?: "";
    verdict->backend = document_text(json, "backend") ?: "";
    verdict->version = document_text(json, "version") ?: "";
    verdict->shape = document_text(json, "asked_shape") ?: "";
    verdict->whole_shape = json_object_get(json, "whole_shape");
    verdict->word = document_text(json, "verdict") ?: "";
    verdict->by_library = strcmp(verdict->runner, "library") == 0;
    verdict->passed = strcmp(verdict->word, "passed") == 0;
    verdict->library_here = node_library_version(node, kernel);
    verdict->order = order;
    key = verdict_key(names_device_key(document_text(json, "device")), kernel, precision,
                      values_key(&params));
    verdict->next = map_put(&node->verdicts, key, verdict);
    if (!verdict->passed && verdict->by_library)
        node->failures_key += key;
}

void node_init(struct node *node, json_t *hardware, json_t *verdicts)
{
    json_t *devices = json_object_get(hardware, "devices"), *each;
    size_t i;

    *node = (struct node){
        .hardware = json_incref(hardware),
        .verdict_list = json_incref(verdicts),
        .is_probing = document_flag(hardware, "probing"),
    };
    node->devices = arena_new(&node->arena, json_array_size(devices), sizeof(*node->devices));
    json_array_foreach(devices, i, each)
        add_device(node, each);
    json_array_foreach(verdicts, i, each)
        add_verdict(node, each, i);
}

void node_free(struct node *node)
{
    json_decref(node->hardware);
    json_decref(node->verdict_list);
    map_free(&node->verdicts);
    arena_free(&node->arena);
    *node = (struct node){ 0 };
}

static bool is_selected(const struct installed *device, const char *selector)
{
    const json_t *backends = json_object_get(device->json, "backends");
    const char *colon = strchr(selector, ':'), *rest = colon ? colon + 1 : selector;
    const json_t *owner = colon ? json_object_getn(backends, selector, colon - selector) : NULL;

    if (colon && !owner)
        return false;
    if (selector_uuid(rest))
        return device->uuid && strcasecmp(device->uuid, selector_uuid(rest)) == 0;
    return strtol(rest, NULL, 10) ==
           (owner ? document_integer(owner, "index") : document_integer(device->json, "id"));
}

const struct installed *node_select(const struct node *node, const char *selector)
{
    for (size_t i = 0; i < node->device_count; i++)
        if (is_selected(&node->devices[i], selector))
            return &node->devices[i];
    return NULL;
}

/* A driver or library whose version is not known, as during a probe, counts as unchanged. */
static bool is_current(const struct stored_verdict *verdict, const struct verdict_query *query)
{
    const json_t *backends =
        query->installed ? json_object_get(query->installed->json, "backends") : NULL;
    const char *driver = document_text(json_object_get(backends, verdict->backend), "driver");
    const char *library = query->library_version ?: verdict->library_here;

    if (!query->description || (driver && strcmp(driver, verdict->driver) != 0))
        return false;
    /* A kernel from a library's headers has the description's version, which covers them. */
    if (verdict->by_library && !query->description->stands_in_for)
        return !library || strcmp(library, verdict->version) == 0;
    return strtoull(verdict->version, NULL, 16) == query->description->version;
}

/* The same request can mean another shape after an edit of the defaults. An axis that an edit has
 * added or removed is not compared. */
static bool has_same_shape(const struct stored_verdict *a, const struct stored_verdict *b)
{
    const char *axis;
    json_t *size;

    if (!json_is_object(a->whole_shape) || !json_is_object(b->whole_shape))
        return strcmp(a->shape, b->shape) == 0;
    json_object_foreach(a->whole_shape, axis, size)
        if (!json_equal(size, json_object_get(b->whole_shape, axis) ?: size))
            return false;
    return true;
}

/* A failure stands until the same check passes. While the driver, library and source are those that
 * failed, the pass must be later and made with them too. Once one of them has changed, any later
 * pass will do, and so will an earlier one that was made with the present ones. */
static bool lifts(const struct stored_verdict *pass, const struct stored_verdict *failure,
                  const struct verdict_query *query)
{
    const bool is_later = pass->order > failure->order;

    if (!pass->passed || pass->by_library != failure->by_library)
        return false;
    if (is_current(failure, query) ? !is_later || !is_current(pass, query)
                                   : !is_later && !is_current(pass, query))
        return false;
    if (strcmp(pass->backend, failure->backend) == 0 && has_same_shape(pass, failure))
        return true;
    return query->description &&
           !verdict_key_can_repeat(query->description, failure->backend, failure->shape);
}

/* A row's verdicts, in a list for each form of its parameters. */
struct verdicts {
    const struct stored_verdict *lists[VERDICT_KEY_FORMS];
    size_t count;
};

static bool is_lifted(const struct verdicts *verdicts, const struct stored_verdict *failure,
                      const struct verdict_query *query)
{
    for (size_t i = 0; i < verdicts->count; i++)
        for (const struct stored_verdict *each = verdicts->lists[i]; each; each = each->next)
            if (lifts(each, failure, query))
                return true;
    return false;
}

static void find_verdicts(const struct node *node, const struct verdict_query *query,
                          struct verdicts *verdicts)
{
    map_key forms[VERDICT_KEY_FORMS];

    verdicts->count =
        node->verdicts.count ? verdict_key_forms(query->description, query->params, forms) : 0;
    for (size_t i = 0; i < verdicts->count; i++)
        verdicts->lists[i] =
            map_get(&node->verdicts, verdict_key(query->identity->name_key, query->kernel,
                                                 query->precision, forms[i]));
}

enum verified node_verified(const struct node *node, const struct verdict_query *query,
                            struct fault *why)
{
    enum verified verified = VERIFIED_UNKNOWN;
    struct verdicts verdicts;

    find_verdicts(node, query, &verdicts);
    for (size_t i = 0; i < verdicts.count; i++) {
        for (const struct stored_verdict *each = verdicts.lists[i]; each; each = each->next) {
            if (!each->passed && !is_lifted(&verdicts, each, query)) {
                fault_describe(why, FAULT_INVALID,
                               "failed verification on this device: %s (%s, %s%s%s); paramctl "
                               "verify checks it again",
                               each->word, each->runner, each->backend, *each->shape ? ", at " : "",
                               each->shape);
                return VERIFIED_FAILED;
            }
            if (each->passed && is_current(each, query))
                verified = VERIFIED_PASSED;
            else
                verified = verified ?: VERIFIED_STALE;
        }
    }
    return verified;
}

const char *verified_name(enum verified verified)
{
    static const char *const names[] = { "unknown", "passed", "stale", "failed" };

    return names[verified];
}
