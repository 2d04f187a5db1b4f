#include "kernels/base/event.h"

#include <fcntl.h>
#include <float.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "tables/base/memory.h"
#include "tables/base/text.h"

enum {
    MAX_TEXT_BYTES = 16 * 1024,
    MEASURED_DIGITS = 6,
};

static FILE *events;

void event_open(void)
{
    events = memory_check(fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, WORKER_LOCK_FD + 1), "w"));
    dup2(STDERR_FILENO, STDOUT_FILENO);
}

void event_send(const char *event, json_t *fields)
{
    json_auto_t *line = json_pack("{ss}", "event", event);
    /* A label that is a float must arrive as it is. */
    const int digits = json_object_get(fields, "labels") ? DBL_DECIMAL_DIG : MEASURED_DIGITS;

    json_object_update_new(line, fields);
    json_dumpf(line, events, JSON_COMPACT | JSON_REAL_PRECISION(digits));
    fputc('\n', events);
    if (fflush(events) != 0)
        _exit(EXIT_FAILURE);
}

void event_say(const char *event, const char *format, ...)
{
    char message[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    event_send(event, worker_message_encode(&(struct worker_message){ message }));
}

void event_send_fault(const struct fault *fault)
{
    const struct worker_error error = { fault->code, fault->message };

    event_send(WORKER_EVENT_ERROR, worker_error_encode(&error));
}

json_t *event_text(const char *bytes)
{
    AUTO_FREE char *copy = memory_printf("%.*s", MAX_TEXT_BYTES, bytes);

    return json_string(text_scrub(copy));
}
