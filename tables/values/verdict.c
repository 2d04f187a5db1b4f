#include "tables/values/verdict.h"

const char *const verdict_names[VERDICT_COUNT] = {
    "error", "passed", "wrong", "invalid", "build_failed", "crashed", "timeout", "unsupported",
};
