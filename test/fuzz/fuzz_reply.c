/* A daemon's bytes, as libparamd and paramctl read them. */
#include "client/lib/connection.h"
#include "client/lib/params.h"
#include "proto/json.h"
#include "test/fuzz/fuzz.h"

/* Whatever the daemon said, the options that an app hands its compiler are only definitions. */
static void check_params(const paramd_params *params)
{
    static const char allowed[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-= ";
    const char *defines = params->code == 0 ? paramd_params_defines(params) : "";
    const char *source = params->code == 0 ? paramd_params_info(params, "source") : NULL;
    int64_t value;

    require(strspn(defines, allowed) == strlen(defines));
    require(!source || *source);
    for (size_t i = 0; i < paramd_params_count(params); i++)
        require(*paramd_params_at(params, i, &value));
    require(*paramd_strerror(params->code));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct connection connection = CONNECTION_CLOSED;
    struct message message;

    /* The deadline has passed, so nothing more is read once these bytes run out. */
    buffer_append(&connection.input, data, size);
    while (connection_receive(&connection, &message, 0) == 0) {
        paramd_params *params;

        if (message.body)
            json_decref(object_to_json(message.body));
        if (message.kind == MESSAGE_REPLY && params_from_reply(&message, &params) == 0) {
            check_params(params);
            paramd_params_free(params);
        }
    }
    connection_close(&connection);
    return 0;
}
