#pragma once

#include <stdbool.h>

/* Whether `text` is a way to pick an installed device: "0", "cuda:0", "opencl:0" or a UUID. */
bool selector_is_valid(const char *text);

/* The UUID within `text`, or NULL if it is none. */
const char *selector_uuid(const char *text);
