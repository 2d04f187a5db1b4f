/* What the environment asks of the adapter. `paramctl run` sets it. */
#pragma once

#include "client/clblast/summary_file.h"
#include "client/lib/connection.h"

#define SETTING_MODE "PARAMD_MODE"
#define SETTING_TUNE "PARAMD_TUNE"

enum adapter_mode {
    MODE_OFF,
    MODE_OBSERVE,
    MODE_MEASURED_ONLY,
    MODE_APPLY,
};

struct settings {
    enum adapter_mode mode;
    bool is_verbose;
    bool is_tuning; /* under `paramctl tune`, which reads the calls from the summary */
    int timeout_ms; /* how long a process waits for a stuck daemon, in all */
    struct connection_route route;
    char summary[SUMMARY_SETTING_BYTES]; /* empty without --summary */
};

/* Read at first use and never again, since getenv is not safe beside another thread's setenv. */
const struct settings *settings(void);

/* Prints a line on stderr if PARAMD_VERBOSE asks for it. */
__attribute__((format(printf, 1, 2))) void settings_log(const char *format, ...);
