/* The devices of one model that this process may use. */
#pragma once

#include "proto/worker_device.h"

struct like_device {
    size_t count; /* of them all; if it is 0, the rest is empty */
    int64_t index;
    char uuid[40], pci[48];
};

/* Takes them in turn, starting at `model` itself if it is here. The caller loads no driver. */
int like_devices_pick(const struct worker_device *model, enum backend_kind backend, size_t turn,
                      struct like_device *picked, struct fault *fault);
