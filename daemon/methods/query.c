#include "daemon/methods/query.h"

#include <inttypes.h>

#include "daemon/daemon.h"
#include "proto/json.h"
#include "tables/description/space_labels.h"

enum {
    MAX_TEXT_BYTES = 512,
    INTEGER_TEXT_BYTES = 24,
};

/* A device or a precision may come as an integer. */
static const char *text_of(const struct rpc *rpc, enum argument argument)
{
    const msgpack_object *value = rpc->arguments->of[argument];
    int64_t number;
    char *digits;

    if (!object_integer(value, &number))
        return object_text(value);
    digits = memory_check(msgpack_zone_malloc_no_align(&rpc->server->zone, INTEGER_TEXT_BYTES));
    snprintf(digits, INTEGER_TEXT_BYTES, "%" PRId64, number);
    return digits;
}

static int read_values(const struct rpc *rpc, enum argument argument, struct values *values,
                       struct fault *fault)
{
    const msgpack_object *map = rpc->arguments->of[argument];
    const size_t count = map ? map->via.map.size : 0;

    if (count > VALUES_MAX)
        return fault_set(fault, FAULT_BAD_REQUEST, "%s: more than %d names",
                         argument_name(argument), VALUES_MAX);
    for (size_t i = 0; i < count; i++) {
        values->names[i] = object_text(&map->via.map.ptr[i].key);
        values->numbers[i] = map->via.map.ptr[i].val.via.i64;
        if (values_check_name(values->names[i], fault) < 0)
            return fault_wrap(fault, "%s", argument_name(argument));
    }
    values->count = count;
    return 0;
}

static int read_limits(const struct rpc *rpc, struct limits *limits, struct fault *fault)
{
    struct values given;

    *limits = (struct limits){ 0 };
    if (read_values(rpc, ARG_LIMITS, &given, fault) < 0)
        return -1;
    for (size_t i = 0; i < given.count; i++) {
        const bool is_group = strcmp(given.names[i], "work_group") == 0;

        if (!is_group && strcmp(given.names[i], "local_bytes") != 0)
            return fault_set(fault, FAULT_BAD_REQUEST,
                             "unknown limit '%s'; use work_group or local_bytes", given.names[i]);
        if (given.numbers[i] <= 0)
            return fault_set(fault, FAULT_BAD_REQUEST, "the limit %s must be above zero",
                             given.names[i]);
        *(is_group ? &limits->work_group : &limits->local_bytes) = given.numbers[i];
    }
    return 0;
}

static int check_texts(const struct rpc *rpc, struct fault *fault)
{
    const char *version = text_of(rpc, ARG_LIBRARY_VERSION);

    /* A query's texts come first among the arguments. */
    for (enum argument each = 0; each <= ARG_LIBRARY_VERSION; each++) {
        const msgpack_object *value = rpc->arguments->of[each];

        if (value && value->type == MSGPACK_OBJECT_STR && value->via.str.size > MAX_TEXT_BYTES)
            return fault_set(fault, FAULT_BAD_REQUEST, "the argument '%s' is over %d bytes",
                             argument_name(each), MAX_TEXT_BYTES);
    }
    /* Any other text would compare as newer than every version. */
    if (version && (version[0] < '0' || version[0] > '9'))
        return fault_set(fault, FAULT_BAD_REQUEST,
                         "library_version must start with a digit, as in 1.6.3, not '%.40s'",
                         version);
    return 0;
}

int query_read(const struct rpc *rpc, struct query *query, struct fault *fault)
{
    const char *type = text_of(rpc, ARG_TYPE), *precision = text_of(rpc, ARG_PRECISION);

    query->kernel = text_of(rpc, ARG_KERNEL);
    query->device = (struct identity){
        .name = text_of(rpc, ARG_DEVICE),
        .vendor = text_of(rpc, ARG_VENDOR),
        .arch = text_of(rpc, ARG_ARCH),
    };
    query->precision = PRECISION_ANY;
    query->library_version = text_of(rpc, ARG_LIBRARY_VERSION);
    query->explain = arguments_flag(rpc->arguments, ARG_EXPLAIN, false);
    query->measured_only = arguments_flag(rpc->arguments, ARG_MEASURED_ONLY, false);
    query->is_for_job = false;
    query->user_rows = NULL;
    if (check_texts(rpc, fault) < 0 ||
        (type && device_type_parse(type, &query->device.type, fault) < 0) ||
        (precision && precision_parse(precision, &query->precision, fault) < 0) ||
        read_values(rpc, ARG_SHAPE, &query->shape, fault) < 0)
        return -1;
    return read_limits(rpc, &query->limits, fault);
}

int query_read_subject(const struct rpc *rpc, struct query *query, struct answer *subject,
                       struct fault *fault)
{
    if (query_read(rpc, query, fault) < 0)
        return -1;
    return resolve_subject(&rpc->daemon->snapshot->catalog, query, subject, fault);
}

/* A name outside the space is an error, unless the row that is served has it too. */
static int rename_to_space(const struct kernel *kernel, const struct values *served,
                           struct values *given, struct fault *fault)
{
    const struct space *space = kernel->space;

    for (size_t i = 0; i < given->count; i++) {
        const struct axis *axis = space_find(space, given->names[i]);

        if (axis && values_find(given->names, i, axis->name) >= 0)
            return fault_set(fault, FAULT_BAD_REQUEST, "%s is given twice", axis->name);
        if (axis)
            given->names[i] = axis->name;
        if (axis || values_find(served->names, served->count, given->names[i]) >= 0)
            continue;
        fault_describe(fault, FAULT_BAD_REQUEST, "%s has no parameter %s; it has", kernel->name,
                       given->names[i]);
        for (size_t j = 0; j < space->count; j++)
            fault_append(fault, " %s", space->axes[j].name);
        return -1;
    }
    return 0;
}

static void find_served(const struct rpc *rpc, const struct query *query, struct values *served)
{
    struct answer answer;
    struct fault ignored;

    served->count = 0;
    if (resolve(&rpc->daemon->snapshot->catalog, query, &rpc->daemon->ranking, &answer, &ignored) ==
        0)
        *served = answer.params;
    answer_clear(&answer);
}

/* With no space, the row that is served is all that says which parameters there are. */
static int overlay_on_served(const struct kernel *kernel, const struct values *given,
                             struct values *params, struct fault *fault)
{
    const bool has_row = params->count > 0;

    for (size_t i = 0; i < given->count; i++) {
        if (has_row && values_find(params->names, params->count, given->names[i]) < 0)
            return fault_set(fault, FAULT_BAD_REQUEST, "%s has no parameter %s", kernel->name,
                             given->names[i]);
        values_set(params, given->names[i], given->numbers[i]);
    }
    return 0;
}

static bool take_from(const struct values *source, const char *name, struct values *params)
{
    const int at = values_find(source->names, source->count, name);

    if (at >= 0)
        values_set(params, name, source->numbers[at]);
    return at >= 0;
}

/* A row may have parameters that no search varies. Its users still need them. */
static int add_outside_space(const struct kernel *kernel, const struct values *given,
                             const struct values *served, struct values *params,
                             struct fault *fault)
{
    for (size_t i = 0; i < served->count; i++) {
        if (space_find(kernel->space, served->names[i]))
            continue;
        if (params->count == VALUES_MAX)
            return fault_set(fault, FAULT_BAD_REQUEST, "%s has more than %d parameters",
                             kernel->name, VALUES_MAX);
        if (!take_from(given, served->names[i], params))
            take_from(served, served->names[i], params);
    }
    return 0;
}

/* Adds the request's labels as numbers. An integer that is given for such a parameter is its label
 * too. */
static int read_labels(const struct rpc *rpc, const struct kernel *kernel, struct values *given,
                       struct fault *fault)
{
    const struct space *space = description_space(kernel->description);
    const msgpack_object *map = rpc->arguments->of[ARG_LABELS];
    json_auto_t *labels = map ? object_to_json(map) : NULL, *by_name = json_object();
    const char *name;
    json_t *value;

    json_object_foreach(labels, name, value) {
        const struct axis *axis = space_find(space, name);

        if (!axis || !axis->labels)
            return fault_set(fault, FAULT_BAD_REQUEST, "%.64s must be a 64-bit integer", name);
        json_object_set(by_name, axis->name, value);
    }
    if (space_labels_add(space, by_name, given, fault) == 0)
        return 0;
    fault->code = FAULT_BAD_REQUEST;
    return -1;
}

int query_read_params(const struct rpc *rpc, const struct query *query, const struct kernel *kernel,
                      struct values *params, struct fault *fault)
{
    struct values given, served;

    if (read_values(rpc, ARG_PARAMS, &given, fault) < 0)
        return -1;
    if (given.count == 0 && !rpc->arguments->of[ARG_LABELS])
        return fault_set(fault, FAULT_BAD_REQUEST, "the argument 'params' is empty");
    find_served(rpc, query, &served);
    if (!kernel->space || kernel->space->count == 0) {
        *params = served;
        return read_labels(rpc, kernel, &given, fault)
                   ?: overlay_on_served(kernel, &given, params, fault);
    }
    if (rename_to_space(kernel, &served, &given, fault) < 0 ||
        read_labels(rpc, kernel, &given, fault) < 0)
        return -1;
    params->count = 0;
    for (size_t i = 0; i < kernel->space->count; i++) {
        const char *name = kernel->space->axes[i].name;

        if (!take_from(&given, name, params) && !take_from(&served, name, params) &&
            !(kernel->description && take_from(&kernel->description->absent, name, params)))
            return fault_set(fault, FAULT_BAD_REQUEST,
                             "give a value for %s too: no row of %s supplies one", name,
                             kernel->name);
    }
    return add_outside_space(kernel, &given, &served, params, fault);
}

/* A copy, text and all, that outlasts the request. */
static const struct query *query_keep(const struct query *borrowed, struct arena *arena)
{
    struct query *query = arena_copy(arena, borrowed, 1, sizeof(*borrowed));

    query->kernel = arena_string(arena, query->kernel);
    query->device.name = arena_string(arena, query->device.name);
    query->device.vendor = arena_string(arena, query->device.vendor);
    query->device.arch = arena_string(arena, query->device.arch);
    query->library_version = arena_string(arena, query->library_version);
    for (size_t i = 0; i < query->shape.count; i++)
        query->shape.names[i] = arena_string(arena, query->shape.names[i]);
    return query;
}

int query_defer(struct rpc *rpc, disk_work *work, struct fault *fault)
{
    struct disk_task *task;
    struct target target;
    struct query query;

    if (query_read(rpc, &query, fault) < 0 ||
        identify(&rpc->daemon->snapshot->catalog, &query.device, &target, fault) < 0)
        return -1;
    task = disk_answer(rpc, work, NULL, fault);
    if (!task)
        return -1;
    task->query = query_keep(&query, &task->arena);
    disk_submit(&rpc->daemon->disk, task);
    return 0;
}
