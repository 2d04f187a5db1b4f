/* What the worker tells the daemon: one JSON object a line, each with an "event" field. */
#pragma once

#include <jansson.h>

#include "tables/base/fault.h"

/* Takes over standard output, and sends whatever drivers print there to standard error. */
void event_open(void);

/* Takes `fields`. Ends the process if nobody is listening any more. */
void event_send(const char *event, json_t *fields);

/* A "progress" or a "note". */
__attribute__((format(printf, 2, 3))) void event_say(const char *event, const char *format, ...);

void event_send_fault(const struct fault *fault);

/* A JSON string from bytes that may not be text, cut to a length that fits any event. */
json_t *event_text(const char *bytes);
