#include "daemon/methods/triton_request.h"

#include <math.h>
#include <sys/time.h>

#include "daemon/daemon.h"
#include "daemon/methods/triton_visible.h"
#include "proto/json.h"
#include "tables/base/document.h"
#include "tables/base/host.h"
#include "tables/resolve/identify.h"

int triton_request_read(const struct call *call, json_t **request, struct fault *fault)
{
    static const enum argument wanted[] = {
        ARG_DEVICE,    ARG_KERNEL,  ARG_KEY,     ARG_SOURCE,   ARG_LIBRARY_VERSION,
        ARG_PRECISION, ARG_NAMES,   ARG_CONFIGS, ARG_OUTCOMES, ARG_SECONDS,
        ARG_NOTE,      ARG_PROGRAM, ARG_SHAPE,   ARG_PARAMS,   ARG_LABELS,
        ARG_EXPLAIN,   ARG_STARTED, ARG_LEASE,   ARG_SCALAR,
    };
    json_auto_t *json = json_object();

    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        const msgpack_object *value = call->arguments->of[wanted[i]];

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

static bool is_in_tables(const struct call *call, const char *name)
{
    const struct kernel *kernel;
    struct fault fault;

    return catalog_find_kernel(&call->daemon->snapshot->catalog, name, &kernel, &fault) == 0 ||
           fault.code != FAULT_UNKNOWN_KERNEL;
}

static json_t *full_name(const char *name)
{
    return json_sprintf("%s%s", triton_is_kernel_name(name) ? "" : TRITON_PREFIX, name);
}

bool triton_request_is_meant(const struct call *call)
{
    const msgpack_object *const *given = call->arguments->of;
    const char *name = object_text(given[ARG_KERNEL]);
    json_auto_t *prefixed = NULL;

    if (given[ARG_KEY] || given[ARG_SOURCE])
        return true;
    if (!name || given[ARG_KERNEL]->via.str.size > TRITON_MAX_TEXT_BYTES ||
        is_in_tables(call, name))
        return false;
    prefixed = full_name(name);
    return triton_is_kernel_name(name) ||
           triton_visible_has(call, NULL, json_string_value(prefixed));
}

static int complete_kernel(const struct call *call, json_t *filter, struct fault *fault)
{
    const json_t *name = json_object_get(filter, "kernel");

    if (!name)
        return 0;
    if (triton_text_check(name, fault) < 0)
        return fault_wrap(fault, "kernel");
    if (!triton_is_kernel_name(json_string_value(name)) &&
        is_in_tables(call, json_string_value(name)))
        return fault_set(fault, FAULT_UNSUPPORTED,
                         "this is only for Triton kernels, and '%.100s' is not one",
                         json_string_value(name));
    return json_object_set_new(filter, "kernel", full_name(json_string_value(name)));
}

static int complete_device(const struct call *call, json_t *filter, struct fault *fault)
{
    const json_t *given = json_object_get(filter, "device");
    struct identity asked = { 0 };
    struct target target;

    if (!given)
        return 0;
    if (json_is_integer(given))
        json_object_set_new(filter, "device", json_sprintf("%lld", json_integer_value(given)));
    if (triton_text_check(json_object_get(filter, "device"), fault) < 0)
        return fault_wrap(fault, "device");
    asked.name = document_text(filter, "device");
    if (identify(&call->daemon->snapshot->catalog, &asked, &target, fault) < 0)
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

static int read_typed(const struct call *call, const char *default_device, json_t **out,
                      struct fault *fault)
{
    static const enum argument foreign[] = { ARG_VENDOR, ARG_TYPE, ARG_ARCH, ARG_LIMITS,
                                             ARG_WINNER };
    json_auto_t *json = NULL;

    if (triton_request_read(call, &json, fault) < 0 || complete_kernel(call, json, fault) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        if (call->arguments->of[foreign[i]])
            return fault_set(fault, FAULT_BAD_REQUEST, "'%s' is not for Triton kernels",
                             argument_name(foreign[i]));
    if (default_device && !json_object_get(json, "device"))
        json_object_set_new(json, "device", json_string(default_device));
    if (json_is_integer(json_object_get(json, "precision")))
        json_object_set_new(json, "precision",
                            json_sprintf("%lld", document_integer(json, "precision")));
    join_maps(json, "key", "shape");
    join_maps(json, "params", "labels");
    if (complete_device(call, json, fault) < 0 || triton_scope_check(json, fault) < 0)
        return -1;
    *out = json_incref(json);
    return 0;
}

int triton_request_read_filter(const struct call *call, json_t **filter, struct fault *fault)
{
    return read_typed(call, NULL, filter, fault);
}

int triton_request_read_subject(const struct call *call, json_t **subject, struct fault *fault)
{
    return read_typed(call, "0", subject, fault);
}

/* The time has a fraction, because the newer of two pins or records can decide an answer.
 * Five decimals keep it within the 15 digits that print plainly. */
void triton_request_sign(const struct call *call, json_t *json)
{
    char node[HOST_NAME_BYTES];
    struct timeval now;

    gettimeofday(&now, NULL);
    json_object_update_new(
        json, json_pack("{sI so* sf}", "user", (json_int_t)call->user->uid, "node",
                        json_string(host_name(node)), "time",
                        floor((double)now.tv_sec * 1e5 + (double)now.tv_usec / 10) / 1e5));
}
