/* What running a variant showed. The names are stored, and are part of the protocol. */
#pragma once

enum verdict {
    VERDICT_ERROR, /* no verdict; the fault's code says why */
    VERDICT_PASSED,
    VERDICT_WRONG,
    VERDICT_INVALID,
    VERDICT_BUILD_FAILED,
    VERDICT_CRASHED,
    VERDICT_TIMEOUT,
    VERDICT_UNSUPPORTED,
    VERDICT_COUNT,
};

extern const char *const verdict_names[VERDICT_COUNT];
