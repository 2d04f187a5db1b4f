/* Every argument that any method takes. A name has one type, whichever method it goes to. */
#pragma once

#include "proto/message.h"

enum argument {
    ARG_KERNEL,
    ARG_DEVICE,
    ARG_PRECISION,
    ARG_SHAPE,
    ARG_VENDOR,
    ARG_TYPE,
    ARG_ARCH,
    ARG_LIBRARY_VERSION,
    ARG_LIMITS,
    ARG_EXPLAIN,
    ARG_COUNTER,
    ARG_PROBE,
    ARG_PARAMS,
    ARG_RUNNER,
    ARG_BACKEND,
    ARG_TIMEOUT,
    ARG_BUDGET,
    ARG_PROGRESS,
    ARG_WINNER,
    ARG_JOB,
    ARG_ENTRY,
    ARG_CALL,
    ARG_CALLS,
    ARG_USAGE,
    ARG_MEASURED_ONLY,
    ARG_PROGRAM,
    ARG_DETACH,
    ARG_PRIORITY,
    ARG_CONCURRENT,
    ARG_AFTER,
    ARG_LIMIT,
    ARG_OLDER_THAN,
    ARG_KEY,
    ARG_SOURCE,
    ARG_NAMES,
    ARG_CONFIGS,
    ARG_OBSERVE,
    ARG_OUTCOMES,
    ARG_SECONDS,
    ARG_NOTE,
    ARG_LABELS,
    ARG_USER,
    ARG_UNCHECKED,
    ARG_OWN,
    ARG_IDLE,
    ARG_NAME,
    ARG_SEED,
    ARG_TRIALS,
    ARG_VALID,
    ARG_LEASE,
    ARG_STARTED,
    ARG_INCONCLUSIVE,
    ARG_SCALAR,
    ARG_THOROUGH,
    ARG_REQUEST,
    ARG_LIBRARY,
    ARG_ROW,
    ARG_PROCESS,
    ARG_COUNT,
};

/* A set of arguments has one bit for each. */
#define ARG(name) (UINT64_C(1) << ARG_##name)

/* NULL where an argument is absent or nil. */
struct arguments {
    const msgpack_object *of[ARG_COUNT];
};

const char *argument_name(enum argument argument);

/* Sorts a request's map, which may be NULL, into `arguments`. On false, `problem` names the
 * argument that is unknown, missing or of the wrong type. */
bool arguments_read(struct arguments *arguments, const msgpack_object *map, uint64_t allowed,
                    uint64_t required, char *problem, size_t problem_size);

bool arguments_flag(const struct arguments *arguments, enum argument argument, bool fallback);
double arguments_number(const struct arguments *arguments, enum argument argument, double fallback);
