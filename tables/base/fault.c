#include "tables/base/fault.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *fault_code_name(enum fault_code code)
{
    static const char *const names[] = {
        [FAULT_BAD_REQUEST] = "bad_request",
        [FAULT_UNKNOWN_METHOD] = "unknown_method",
        [FAULT_UNKNOWN_KERNEL] = "unknown_kernel",
        [FAULT_UNKNOWN_DEVICE] = "unknown_device",
        [FAULT_AMBIGUOUS] = "ambiguous",
        [FAULT_NO_MATCH] = "no_match",
        [FAULT_NOT_FOUND] = "not_found",
        [FAULT_INVALID] = "invalid",
        [FAULT_UNSUPPORTED] = "unsupported",
        [FAULT_BAD_FILE] = "bad_file",
        [FAULT_DENIED] = "denied",
        [FAULT_BUSY] = "busy",
        [FAULT_PROBING] = "busy",
        [FAULT_CANCELLED] = "cancelled",
        [FAULT_STORAGE] = "storage",
        [FAULT_NO_DAEMON] = "no_daemon",
        [FAULT_SYSTEM] = "system",
    };

    return names[code];
}

enum fault_code fault_code_parse(const char *name)
{
    enum fault_code code = 0;

    while (code < FAULT_SYSTEM && strcmp(fault_code_name(code), name) != 0)
        code++;
    return code;
}

void fault_describe(struct fault *fault, enum fault_code code, const char *format, ...)
{
    va_list args;

    fault->code = code;
    va_start(args, format);
    vsnprintf(fault->message, sizeof(fault->message), format, args);
    va_end(args);
}

void fault_append(struct fault *fault, const char *format, ...)
{
    const size_t used = strlen(fault->message);
    va_list args;

    va_start(args, format);
    vsnprintf(fault->message + used, sizeof(fault->message) - used, format, args);
    va_end(args);
}

void fault_add_context(struct fault *fault, const char *format, ...)
{
    const struct fault cause = *fault;
    char context[sizeof(fault->message) / 2];
    va_list args;

    va_start(args, format);
    vsnprintf(context, sizeof(context), format, args);
    va_end(args);
    fault_describe(fault, cause.code, "%s: %s", context, cause.message);
}
