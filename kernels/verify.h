/* Is this row right on this device, and how fast is it? */
#pragma once

#include <jansson.h>

/* Takes a verify_order. Sends the job's events, up to and including the last. */
void verify(json_t *encoded_order);
