#include "client/clblast/settings.h"

#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    /* `paramctl run` and the program each wait this long, and together stay under 0.2 s. */
    DEFAULT_TIMEOUT_MS = 80,
    LOG_LINE_BYTES = 1024,
};

static struct settings current;

static bool is_set(const char *name)
{
    const char *value = secure_getenv(name);

    return value && *value && strcmp(value, "0") != 0;
}

static enum adapter_mode read_mode(void)
{
    const char *mode = secure_getenv(SETTING_MODE);

    if (is_set("PARAMD_DISABLE"))
        return MODE_OFF;
    if (!mode || !*mode || strcmp(mode, "apply") == 0)
        return MODE_APPLY;
    /* A misspelt mode must not change more than was meant. */
    return strcmp(mode, "measured-only") == 0 ? MODE_MEASURED_ONLY : MODE_OBSERVE;
}

static int read_timeout(void)
{
    char *end;
    const long ms = strtol(secure_getenv("PARAMD_TIMEOUT_MS") ?: "", &end, 10);

    return !*end && ms > 0 && ms <= INT_MAX ? (int)ms : DEFAULT_TIMEOUT_MS;
}

static void read_settings(void)
{
    current.mode = read_mode();
    current.is_verbose = is_set("PARAMD_VERBOSE");
    current.is_tuning = is_set(SETTING_TUNE);
    current.timeout_ms = read_timeout();
    connection_find_route(&current.route, NULL);
    snprintf(current.summary, sizeof(current.summary), "%s", secure_getenv(SETTING_SUMMARY) ?: "");
}

const struct settings *settings(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, read_settings);
    return &current;
}

void settings_log(const char *format, ...)
{
    char line[LOG_LINE_BYTES];
    va_list arguments;

    if (!settings()->is_verbose)
        return;
    va_start(arguments, format);
    vsnprintf(line, sizeof(line), format, arguments);
    va_end(arguments);
    fprintf(stderr, "paramd: %s\n", line);
}
