/* What the fake drivers share: the hardware to imitate, as JSON in the file that $FAKE_DEVICES
 * names. {"opencl": ..., "cuda": ...} holds a list of devices, or "hang" or "crash". It may also
 * have the "cuda_version", the OpenCL "platform" with its "name", and "nvrtc". */
#pragma once

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))
#define FUNCTION(name, ...)                                                                        \
    EXPORT int name(__VA_ARGS__);                                                                  \
    int name(__VA_ARGS__)

static inline json_t *fake_devices(const char *backend)
{
    static json_t *all;
    json_t *devices;

    all = all ?: json_load_file(getenv("FAKE_DEVICES"), 0, NULL);
    devices = json_object_get(all, backend);
    if (json_is_string(devices) && strcmp(json_string_value(devices), "crash") == 0)
        abort();
    while (json_is_string(devices))
        pause();
    return devices;
}

static inline const char *fake_text(const json_t *device, const char *field)
{
    return json_string_value(json_object_get(device, field)) ?: "";
}

static inline int fake_number(const json_t *device, const char *field)
{
    return (int)json_integer_value(json_object_get(device, field));
}
