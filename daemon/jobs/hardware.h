/* Joins the back ends' lists into one, in which a GPU that several of them see stands once. */
#pragma once

#include <jansson.h>

/* `listings` maps a back end's name to its probe's result. Gives "devices", "backends" and
 * "libraries". Where back ends differ on a device, the first one's word stands. */
json_t *hardware_merge(json_t *listings);

void hardware_log(const json_t *hardware);
