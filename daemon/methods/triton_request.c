#include "daemon/methods/triton_request.h"

#include <sys/utsname.h>

#include "proto/json.h"
#include "tables/base/memory.h"

int triton_request_read(const struct call *call, json_t **request, struct fault *fault)
{
    static const enum argument wanted[] = {
        ARG_DEVICE,          ARG_KERNEL,    ARG_KEY,   ARG_SOURCE,
        ARG_LIBRARY_VERSION, ARG_PRECISION, ARG_NAMES, ARG_CONFIGS,
        ARG_OUTCOMES,        ARG_SECONDS,   ARG_NOTE,  ARG_PROGRAM,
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

void triton_request_sign(const struct call *call, json_t *json)
{
    struct utsname host;

    uname(&host);
    json_object_update_new(json,
                           json_pack("{sI so* sI}", "user", (json_int_t)call->user->uid, "node",
                                     json_string(host.nodename), "time", (json_int_t)time(NULL)));
}
