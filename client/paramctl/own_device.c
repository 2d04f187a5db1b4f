#include "client/paramctl/own_device.h"

#include "client/paramctl/remote.h"
#include "proto/json.h"
#include "tables/base/memory.h"

int own_device_translate(struct invocation *invocation, const char **device, struct fault *fault)
{
    json_auto_t *listing = NULL;
    AUTO(buffer_free) struct buffer packed = { 0 };
    struct message reply;
    msgpack_zone *zone;
    bool is_found;

    if (!visible_may_differ(*device))
        return 0;
    if (remote_ask(invocation, "devices", NULL, &listing, fault) < 0)
        return -1;
    zone = memory_check(msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE));
    message_begin_result(&packed, 0);
    pack_json(&packed, listing);
    is_found = !message_decode(&reply, packed.data, packed.size, zone) &&
               visible_translate(reply.body, *device, invocation->own_device);
    msgpack_zone_free(zone);
    if (!is_found)
        return fault_set(fault, FAULT_UNKNOWN_DEVICE,
                         "this process has no device '%s', though the node may; numbers follow "
                         "CUDA_VISIBLE_DEVICES, and a name or a UUID does not",
                         *device);
    *device = *invocation->own_device ? invocation->own_device : NULL;
    return 0;
}

int own_device_for_lookup(struct invocation *invocation, const char **device, struct fault *fault)
{
    const char *const *options = invocation->options;

    if (!*device && (options[OPTION_VENDOR] || options[OPTION_TYPE] || options[OPTION_ARCH]))
        return 0;
    return own_device_translate(invocation, device, fault);
}
