#include "daemon/methods/autotune_request.h"

#include <math.h>
#include <sys/time.h>

#include "daemon/daemon.h"
#include "daemon/log.h"
#include "daemon/methods/autotune_visible.h"
#include "daemon/rpc/methods.h"
#include "proto/json.h"
#include "tables/base/document.h"
#include "tables/base/host.h"
#include "tables/base/text.h"
#include "tables/resolve/identify.h"

int autotune_request_read(const struct rpc *rpc, json_t **request, struct fault *fault)
{
    static const enum argument wanted[] = {
        ARG_DEVICE,    ARG_KERNEL,  ARG_KEY,     ARG_SOURCE,   ARG_LIBRARY_VERSION,
        ARG_PRECISION, ARG_NAMES,   ARG_CONFIGS, ARG_OUTCOMES, ARG_SECONDS,
        ARG_NOTE,      ARG_PROGRAM, ARG_SHAPE,   ARG_PARAMS,   ARG_LABELS,
        ARG_EXPLAIN,   ARG_STARTED, ARG_LEASE,   ARG_SCALAR,   ARG_THOROUGH,
    };
    json_auto_t *json = json_object();

    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        const msgpack_object *value = rpc->arguments->of[wanted[i]];

        if (!value)
            continue;
        /* Triton's time for a config that failed is infinite, and may well become null. */
        if (wanted[i] != ARG_OUTCOMES && !object_fits_json(value))
            return fault_set(fault, FAULT_BAD_REQUEST,
                             "the argument '%s' has bytes, an integer past 64 bits, or a float "
                             "that is not finite",
                             argument_name(wanted[i]));
        json_object_set_new(json, argument_name(wanted[i]), object_to_json(value));
    }
    *request = json_incref(json);
    return 0;
}

static bool is_in_tables(const struct rpc *rpc, const char *name)
{
    const struct kernel *kernel;
    struct fault fault;

    return catalog_find_kernel(&rpc->daemon->snapshot->catalog, name, &kernel, &fault) == 0 ||
           fault.code != FAULT_UNKNOWN_KERNEL;
}

static json_t *full_name(const char *name)
{
    return json_sprintf("%s%s", autotune_is_kernel_name(name) ? "" : AUTOTUNE_PREFIX, name);
}

bool autotune_request_is_meant(const struct rpc *rpc, bool takes_new_kernels)
{
    const msgpack_object *const *given = rpc->arguments->of;
    const char *name = object_text(given[ARG_KERNEL]);
    json_auto_t *prefixed = NULL;

    if (given[ARG_KEY] || given[ARG_SOURCE])
        return true;
    if (!name || given[ARG_KERNEL]->via.str.size > TYPED_MAX_TEXT_BYTES || is_in_tables(rpc, name))
        return false;
    if (autotune_is_kernel_name(name) ||
        (takes_new_kernels && strchr(name, '.') && !strchr(name, '/')))
        return true;
    prefixed = full_name(name);
    return autotune_visible_has(rpc, NULL, json_string_value(prefixed));
}

static int complete_kernel(const struct rpc *rpc, json_t *filter, struct fault *fault)
{
    const json_t *name = json_object_get(filter, "kernel");

    if (!name)
        return 0;
    if (typed_text_check(name, fault) < 0)
        return fault_wrap(fault, "kernel");
    if (!autotune_is_kernel_name(json_string_value(name)) &&
        is_in_tables(rpc, json_string_value(name)))
        return fault_set(fault, FAULT_UNSUPPORTED,
                         "this is only for Triton kernels, and '%.100s' is not one",
                         json_string_value(name));
    return json_object_set_new(filter, "kernel", full_name(json_string_value(name)));
}

static int complete_device(const struct rpc *rpc, json_t *filter, struct fault *fault)
{
    const json_t *given = json_object_get(filter, "device");
    struct identity asked = { 0 };
    struct target target;

    if (!given)
        return 0;
    if (json_is_integer(given))
        json_object_set_new(filter, "device", json_sprintf("%lld", json_integer_value(given)));
    if (typed_text_check(json_object_get(filter, "device"), fault) < 0)
        return fault_wrap(fault, "device");
    asked.name = document_text(filter, "device");
    if (identify(&rpc->daemon->snapshot->catalog, &asked, &target, fault) < 0)
        return fault->code == FAULT_AMBIGUOUS ? 0 : -1;
    if (target.installed && target.installed->identity.name)
        json_object_set_new(filter, "device", json_string(target.installed->identity.name));
    return 0;
}

static void join_maps(json_t *json, const char *into, const char *from)
{
    json_t *more = json_object_get(json, from);

    if (more && json_object_update(json_object_get(json, into), more) < 0)
        json_object_set(json, into, more);
    json_object_del(json, from);
}

static int read_typed(const struct rpc *rpc, const char *default_device, json_t **out,
                      struct fault *fault)
{
    static const enum argument foreign[] = { ARG_VENDOR, ARG_TYPE, ARG_ARCH, ARG_LIMITS,
                                             ARG_WINNER };
    json_auto_t *json = NULL;

    if (autotune_request_read(rpc, &json, fault) < 0 || complete_kernel(rpc, json, fault) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        if (rpc->arguments->of[foreign[i]])
            return fault_set(fault, FAULT_BAD_REQUEST, "'%s' is not for Triton kernels",
                             argument_name(foreign[i]));
    if (default_device && !json_object_get(json, "device"))
        json_object_set_new(json, "device", json_string(default_device));
    if (json_is_integer(json_object_get(json, "precision")))
        json_object_set_new(json, "precision",
                            json_sprintf("%lld", document_integer(json, "precision")));
    join_maps(json, "key", "shape");
    join_maps(json, "params", "labels");
    if (complete_device(rpc, json, fault) < 0 || autotune_scope_check(json, fault) < 0)
        return -1;
    *out = json_incref(json);
    return 0;
}

int autotune_request_read_filter(const struct rpc *rpc, json_t **filter, struct fault *fault)
{
    return read_typed(rpc, NULL, filter, fault);
}

int autotune_request_read_subject(const struct rpc *rpc, json_t **subject, struct fault *fault)
{
    return read_typed(rpc, "0", subject, fault);
}

/* The time has a fraction, because the newer of two pins or records can decide an answer.
 * Five decimals keep it within the 15 digits that print plainly. */
void autotune_request_sign(const struct rpc *rpc, json_t *json)
{
    char node[HOST_NAME_BYTES];
    struct timeval now;

    gettimeofday(&now, NULL);
    json_object_update_new(
        json, json_pack("{so so* sf}", "user", owner_to_json(rpc->user->name), "node",
                        json_string(host_name(node)), "time",
                        floor((double)now.tv_sec * 1e5 + (double)now.tv_usec / 10) / 1e5));
}

void autotune_request_shorten(json_t *json, const char *field)
{
    char text[TYPED_MAX_TEXT_BYTES + 1];

    if (!document_text(json, field))
        return;
    snprintf(text, sizeof(text), "%s", document_text(json, field));
    json_object_set_new(json, field, json_string(text_scrub(text)));
}

void autotune_request_keep(const struct rpc *rpc, struct autotune_record *record)
{
    struct own_records *records = &rpc->daemon->disk.own;
    const size_t evicted = records->evicted;

    if (record)
        own_records_put(records, rpc->user->owner, record);
    if (records->evicted > evicted)
        log_limited("a Triton record of user %s went over a quota; evicted %zu", rpc->user->name,
                    records->evicted - evicted);
    disk_save_soon(&rpc->daemon->disk);
}
