#include "tables/rows/policy.h"

#include <string.h>

#include "tables/autotune/question.h"
#include "tables/base/document.h"
#include "tables/base/text.h"
#include "tables/device/selector.h"
#include "tables/values/precision_json.h"

const char *const delivery_names[DELIVERY_COUNT] = { "on", "verified", "off" };

static const char *keep_json(const json_t *json, struct arena *arena)
{
    AUTO_FREE char *text = json_dumps(json, JSON_COMPACT | JSON_SORT_KEYS);

    return arena_string(arena, text);
}

static int read_devices(struct identity *devices, const json_t *json, struct arena *arena,
                        struct fault *fault)
{
    static const char *const fields[] = { "device", "vendor", "arch" };
    const char **const texts[] = { &devices->name, &devices->vendor, &devices->arch };
    const char *type = document_text(json, "type");

    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        *texts[i] = arena_string(arena, document_text(json, fields[i]));
        if (*texts[i] && text_is_blank(*texts[i]))
            return fault_set(fault, FAULT_BAD_FILE,
                             "\"%s\" is blank; name one, or leave the field out to mean any",
                             fields[i]);
    }
    if (devices->name && selector_is_valid(devices->name))
        return fault_set(fault, FAULT_BAD_FILE,
                         "\"device\" must be a model's name, not a number or a UUID");
    identity_derive(devices);
    return type ? device_type_parse(type, &devices->type, fault) : 0;
}

static int read_values(struct revocation *revocation, json_t *json, struct arena *arena,
                       struct fault *fault)
{
    json_t *params = json_object_get(json, "params"), *labels = json_object_get(json, "labels");

    if (json_object_size(params) + json_object_size(labels) == 0)
        return fault_set(fault, FAULT_BAD_FILE, "\"params\" is empty, and would match every row");
    if (values_from_json(&revocation->params, params, fault) < 0)
        return fault_wrap(fault, "params");
    if (labels && labels_check(labels, params, fault) < 0)
        return fault_wrap(fault, "labels");
    for (size_t i = 0; i < revocation->params.count; i++)
        revocation->params.names[i] = arena_string(arena, revocation->params.names[i]);
    revocation->labels = labels ? keep_json(labels, arena) : NULL;
    return 0;
}

int revocation_read(struct revocation *revocation, json_t *json, struct arena *arena,
                    struct fault *fault)
{
    static const struct field fields[] = {
        { "kernel", .types = FIELD_TEXT, .required = true },
        { "params", .types = FIELD_MAP, .required = true },
        { "labels", .types = FIELD_MAP },
        { "precision", .types = FIELD_TEXT | FIELD_INTEGER },
        { "vendor", .types = FIELD_TEXT },
        { "type", .types = FIELD_TEXT },
        { "arch", .types = FIELD_TEXT },
        { "device", .types = FIELD_TEXT },
        { "reason", .types = FIELD_TEXT },
        { 0 },
    };
    const char *kernel = document_text(json, "kernel");

    if (document_check_fields(json, fields, fault) < 0)
        return -1;
    if (autotune_is_kernel_name(kernel))
        return fault_set(fault, FAULT_BAD_FILE, "a Triton config is revoked by a ban");
    if (precision_from_json(json_object_get(json, "precision"), &revocation->precision, fault) <
            0 ||
        read_devices(&revocation->devices, json, arena, fault) < 0)
        return -1;
    revocation->kernel = arena_string(arena, kernel);
    revocation->kernel_key = names_kernel_key(kernel);
    revocation->reason = arena_string(arena, document_text(json, "reason"));
    return read_values(revocation, json, arena, fault);
}

static int find_delivery(const json_t *document)
{
    return values_find(delivery_names, DELIVERY_COUNT, document_text(document, "delivery") ?: "on");
}

enum delivery policy_delivery_of(const json_t *document)
{
    return (enum delivery)find_delivery(document);
}

int policy_read(struct policy *policy, const json_t *document, struct arena *arena,
                struct fault *fault)
{
    const json_t *revoked = json_object_get(document, "revoked");
    const size_t count = json_array_size(revoked);

    if (find_delivery(document) < 0)
        return fault_set(fault, FAULT_BAD_FILE, "\"delivery\" must be on, verified or off");
    if (count > POLICY_MAX_REVOCATIONS)
        return fault_set(fault, FAULT_BAD_FILE, "\"revoked\" has over %d items",
                         POLICY_MAX_REVOCATIONS);
    *policy = (struct policy){ .delivery = policy_delivery_of(document) };
    if (count == 0 && policy->delivery == DELIVERY_ON)
        return 0;
    policy->key = key_add_number(KEY_START, policy->delivery);
    policy->revocations = arena_new(arena, count, sizeof(*policy->revocations));
    for (size_t i = 0; i < count; i++) {
        if (revocation_read(&policy->revocations[i], json_array_get(revoked, i), arena, fault) < 0)
            return fault_wrap(fault, "revoked, item %zu", i + 1);
        policy->key = key_add_text(policy->key, keep_json(json_array_get(revoked, i), arena));
    }
    policy->revocation_count = count;
    return 0;
}

/* A revocation must reach every device that a row with the same fields does; see rank.c. */
static bool is_among(const struct identity *device, const struct identity *stated)
{
    const map_key name = stated->name_key;

    if (!identity_agrees(stated, device))
        return false;
    if (name)
        return name == device->name_key || name == device->family_key ||
               name == identity_cut_name_key(device) || name == identity_arch_as_name_key(device);
    return (!stated->arch || device->arch) && (!stated->vendor || device->vendor);
}

const struct revocation *policy_next_concerning(const struct policy *policy,
                                                const struct policy_row *row,
                                                const struct revocation *last)
{
    const map_key full_name = names_kernel_key(row->kernel);
    const map_key short_name = names_kernel_key(strchr(row->kernel, '/') + 1);

    for (size_t i = last ? (size_t)(last - policy->revocations) + 1 : 0;
         i < policy->revocation_count; i++) {
        const struct revocation *each = &policy->revocations[i];

        if ((each->kernel_key == full_name || each->kernel_key == short_name) &&
            (!each->precision || each->precision == row->precision) &&
            is_among(row->device, &each->devices))
            return each;
    }
    return NULL;
}

static bool has_labels(const struct revocation *revocation, const char *text)
{
    json_auto_t *wanted = json_loads(revocation->labels, 0, NULL);
    json_auto_t *labels = json_loads(text ?: "{}", 0, NULL);

    return typed_values_include(labels, wanted);
}

const struct revocation *policy_find_revocation(const struct policy *policy,
                                                const struct policy_row *row)
{
    const struct revocation *each = NULL;

    while ((each = policy_next_concerning(policy, row, each)))
        if (values_contain(row->params, &each->params) &&
            (!each->labels || has_labels(each, row->labels)))
            break;
    return each;
}
