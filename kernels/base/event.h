/* Sends the daemon the events that proto/worker.h describes. */
#pragma once

#include "proto/worker.h"

/* Takes over standard output, and sends whatever drivers print there to standard error. */
void event_open(void);

/* Takes `fields`, an encoded message. Ends the process if nobody is listening any more. */
void event_send(const char *event, json_t *fields);

/* For WORKER_EVENT_PROGRESS and WORKER_EVENT_NOTE. */
__attribute__((format(printf, 2, 3))) void event_say(const char *event, const char *format, ...);

void event_send_fault(const struct fault *fault);

/* A compiler's log as a JSON string: made valid UTF-8, and cut to a readable length. */
json_t *event_text(const char *bytes);
