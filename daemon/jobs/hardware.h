/* Joins the back ends' lists into one, in which a GPU that several of them see appears once. */
#pragma once

#include "proto/worker_device.h"

struct backend_report {
    enum backend_kind backend;
    const char *failure; /* "failed", "crashed" or "timeout"; NULL if the probe answered */
    struct worker_listing listing;
};

/* Gives "devices", "backends" and "libraries". Where back ends differ on a device, the first report
 * is believed. */
json_t *hardware_merge(const struct backend_report *reports, size_t count);

void hardware_log(const json_t *hardware);
