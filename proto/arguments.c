#include "proto/arguments.h"

#include <stdio.h>

enum type {
    TYPE_TEXT,
    TYPE_TEXT_OR_INTEGER,
    TYPE_INTEGER,
    TYPE_NUMBER,
    TYPE_FLAG,
    TYPE_INTEGERS,
    TYPE_LIST,
    TYPE_MAP,
};

static const char *const type_names[] = {
    [TYPE_TEXT] = "text",          [TYPE_TEXT_OR_INTEGER] = "text or an integer",
    [TYPE_INTEGER] = "an integer", [TYPE_NUMBER] = "a number",
    [TYPE_FLAG] = "true or false", [TYPE_INTEGERS] = "a map of 64-bit signed integers",
    [TYPE_LIST] = "a list",        [TYPE_MAP] = "a map",
};

static const struct {
    char name[20]; /* not a pointer, which libparamd would have to relocate */
    enum type type;
} known[ARG_COUNT] = {
    [ARG_KERNEL] = { "kernel", TYPE_TEXT },
    [ARG_DEVICE] = { "device", TYPE_TEXT_OR_INTEGER },
    [ARG_PRECISION] = { "precision", TYPE_TEXT_OR_INTEGER },
    [ARG_SHAPE] = { "shape", TYPE_INTEGERS },
    [ARG_VENDOR] = { "vendor", TYPE_TEXT },
    [ARG_TYPE] = { "type", TYPE_TEXT },
    [ARG_ARCH] = { "arch", TYPE_TEXT },
    [ARG_LIBRARY_VERSION] = { "library_version", TYPE_TEXT },
    [ARG_LIMITS] = { "limits", TYPE_INTEGERS },
    [ARG_EXPLAIN] = { "explain", TYPE_FLAG },
    [ARG_COUNTER] = { "counter", TYPE_FLAG },
    [ARG_PROBE] = { "probe", TYPE_FLAG },
    [ARG_PARAMS] = { "params", TYPE_INTEGERS },
    [ARG_RUNNER] = { "runner", TYPE_TEXT },
    [ARG_BACKEND] = { "backend", TYPE_TEXT },
    [ARG_TIMEOUT] = { "timeout", TYPE_NUMBER },
    [ARG_BUDGET] = { "budget", TYPE_NUMBER },
    [ARG_PROGRESS] = { "progress", TYPE_FLAG },
    [ARG_WINNER] = { "winner", TYPE_FLAG },
    [ARG_JOB] = { "job", TYPE_INTEGER },
    [ARG_ENTRY] = { "entry", TYPE_INTEGER },
    [ARG_CALL] = { "call", TYPE_TEXT },
    [ARG_CALLS] = { "calls", TYPE_LIST },
    [ARG_USAGE] = { "usage", TYPE_FLAG },
    [ARG_MEASURED_ONLY] = { "measured_only", TYPE_FLAG },
    [ARG_PROGRAM] = { "program", TYPE_TEXT },
    [ARG_DETACH] = { "detach", TYPE_FLAG },
    [ARG_PRIORITY] = { "priority", TYPE_INTEGER },
    [ARG_SEED] = { "seed", TYPE_INTEGER },
    [ARG_TRIALS] = { "trials", TYPE_INTEGER },
    [ARG_VALID] = { "valid", TYPE_FLAG },
    [ARG_CONCURRENT] = { "concurrent", TYPE_FLAG },
    [ARG_AFTER] = { "after", TYPE_INTEGER },
    [ARG_LIMIT] = { "limit", TYPE_INTEGER },
    [ARG_OLDER_THAN] = { "older_than", TYPE_NUMBER },
    [ARG_KEY] = { "key", TYPE_MAP },
    [ARG_SOURCE] = { "source", TYPE_TEXT },
    [ARG_NAMES] = { "names", TYPE_LIST },
    [ARG_CONFIGS] = { "configs", TYPE_LIST },
    [ARG_OBSERVE] = { "observe", TYPE_FLAG },
    [ARG_OUTCOMES] = { "outcomes", TYPE_LIST },
    [ARG_SECONDS] = { "seconds", TYPE_NUMBER },
    [ARG_NOTE] = { "note", TYPE_TEXT },
    [ARG_LABELS] = { "labels", TYPE_MAP },
    [ARG_USER] = { "user", TYPE_TEXT_OR_INTEGER },
    [ARG_UNCHECKED] = { "unchecked", TYPE_FLAG },
    [ARG_OWN] = { "own", TYPE_FLAG },
    [ARG_IDLE] = { "idle", TYPE_FLAG },
    [ARG_NAME] = { "name", TYPE_TEXT },
    [ARG_LEASE] = { "lease", TYPE_NUMBER },
    [ARG_STARTED] = { "started", TYPE_NUMBER },
    [ARG_INCONCLUSIVE] = { "inconclusive", TYPE_FLAG },
    [ARG_SCALAR] = { "scalar", TYPE_FLAG },
    [ARG_THOROUGH] = { "thorough", TYPE_FLAG },
    [ARG_REQUEST] = { "request", TYPE_TEXT },
    [ARG_LIBRARY] = { "library", TYPE_TEXT },
    [ARG_ROW] = { "row", TYPE_TEXT },
    [ARG_PROCESS] = { "process", TYPE_INTEGER },
};

const char *argument_name(enum argument argument)
{
    return known[argument].name;
}

static bool is_float(const msgpack_object *value)
{
    return value->type == MSGPACK_OBJECT_FLOAT32 || value->type == MSGPACK_OBJECT_FLOAT64;
}

static bool has_type(const msgpack_object *value, enum type type)
{
    int64_t number;

    switch (type) {
    case TYPE_TEXT:
        return value->type == MSGPACK_OBJECT_STR;
    case TYPE_TEXT_OR_INTEGER:
        return value->type == MSGPACK_OBJECT_STR || object_integer(value, &number);
    case TYPE_INTEGER:
        return object_integer(value, &number);
    case TYPE_NUMBER:
        return is_float(value) || object_integer(value, &number);
    case TYPE_FLAG:
        return value->type == MSGPACK_OBJECT_BOOLEAN;
    case TYPE_LIST:
        return value->type == MSGPACK_OBJECT_ARRAY;
    case TYPE_MAP:
        return value->type == MSGPACK_OBJECT_MAP;
    case TYPE_INTEGERS:
        break;
    }
    if (value->type != MSGPACK_OBJECT_MAP)
        return false;
    for (size_t i = 0; i < value->via.map.size; i++)
        if (!object_integer(&value->via.map.ptr[i].val, &number))
            return false;
    return true;
}

static enum argument find_argument(const char *name, uint64_t allowed)
{
    for (; allowed; allowed &= allowed - 1) {
        const enum argument argument = __builtin_ctzll(allowed);

        if (known[argument].name[0] == name[0] && strcmp(known[argument].name, name) == 0)
            return argument;
    }
    return ARG_COUNT;
}

static void name_unknown(const char *name, uint64_t allowed, char *problem, size_t size)
{
    size_t used = (size_t)snprintf(problem, size, "unknown argument '%.64s'; this method takes%s",
                                   name, allowed ? "" : " none");

    for (; allowed && used < size; allowed &= allowed - 1)
        used += (size_t)snprintf(problem + used, size - used, " %s%s",
                                 known[__builtin_ctzll(allowed)].name,
                                 allowed & (allowed - 1) ? "," : "");
}

bool arguments_read(struct arguments *arguments, const msgpack_object *map, uint64_t allowed,
                    uint64_t required, char *problem, size_t problem_size)
{
    *arguments = (struct arguments){ 0 };
    for (size_t i = 0; map && i < map->via.map.size; i++) {
        const char *name = map->via.map.ptr[i].key.via.str.ptr;
        const msgpack_object *value = &map->via.map.ptr[i].val;
        const enum argument argument = find_argument(name, allowed);

        if (argument == ARG_COUNT) {
            name_unknown(name, allowed, problem, problem_size);
            return false;
        }
        if (value->type == MSGPACK_OBJECT_NIL)
            continue;
        if (!has_type(value, known[argument].type)) {
            snprintf(problem, problem_size, "the argument '%s' must be %s", name,
                     type_names[known[argument].type]);
            return false;
        }
        arguments->of[argument] = value;
        required &= ~(UINT64_C(1) << argument);
    }
    if (required)
        snprintf(problem, problem_size, "the argument '%s' is missing",
                 known[__builtin_ctzll(required)].name);
    return !required;
}

bool arguments_flag(const struct arguments *arguments, enum argument argument, bool fallback)
{
    return arguments->of[argument] ? arguments->of[argument]->via.boolean : fallback;
}

double arguments_number(const struct arguments *arguments, enum argument argument, double fallback)
{
    const msgpack_object *value = arguments->of[argument];

    if (!value)
        return fallback;
    return is_float(value) ? value->via.f64 : (double)value->via.i64;
}
