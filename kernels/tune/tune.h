/* Searches a kernel's space for parameters that beat what an app gets now. */
#pragma once

#include <jansson.h>

/* Takes a tune_order. Sends the job's events, up to and including the last. */
void tune(json_t *encoded_order);
