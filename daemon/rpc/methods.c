#include "daemon/rpc/methods.h"

#include "tables/base/memory.h"

enum right {
    RIGHT_READ,
    RIGHT_ADMIN,
};

#define ARGS_IDENTITY (ARG(DEVICE) | ARG(VENDOR) | ARG(TYPE) | ARG(ARCH))
#define ARGS_SUBJECT (ARGS_IDENTITY | ARG(PRECISION) | ARG(SHAPE))
#define ARGS_PAGE (ARG(AFTER) | ARG(LIMIT))
#define ARGS_LISTING (ARG(DEVICE) | ARG(KERNEL) | ARG(PRECISION) | ARGS_PAGE)
#define ARGS_JOB                                                                                   \
    (ARG(DEVICE) | ARG(PRECISION) | ARG(SHAPE) | ARG(RUNNER) | ARG(BACKEND) | ARG(PROGRESS) |      \
     ARG(DETACH) | ARG(PRIORITY))
#define ARGS_QUESTION                                                                              \
    (ARG(DEVICE) | ARG(KERNEL) | ARG(KEY) | ARG(SOURCE) | ARG(LIBRARY_VERSION) | ARG(NAMES) |      \
     ARG(CONFIGS))
#define ARGS_RULE (ARGS_SUBJECT | ARG(LIBRARY_VERSION) | ARG(KEY) | ARG(LABELS))

/* clang-format off */
static const struct method {
    const char *name;
    enum right needs;
    method_fn *run;
    uint64_t required, optional;
} methods[] = {
    { "lookup",  RIGHT_READ,  method_lookup,  ARG(KERNEL),
      ARGS_SUBJECT | ARG(LIBRARY_VERSION) | ARG(LIMITS) | ARG(EXPLAIN) | ARG(KEY) | ARG(SOURCE) |
      ARG(MEASURED_ONLY) },
    { "hello",   RIGHT_READ,  method_hello,   0, ARG(COUNTER) | ARG(PROCESS) },
    { "kernels", RIGHT_READ,  method_kernels, 0, 0 },
    { "space",   RIGHT_READ,  method_space,   ARG(KERNEL), ARG(VALID) },
    { "devices", RIGHT_READ,  method_devices, 0, ARG(PROBE) },
    { "status",  RIGHT_READ,  method_status,  0, ARG(USAGE) },
    { "served",  RIGHT_READ,  method_served,  0,
      ARGS_IDENTITY | ARG(KERNEL) | ARG(PRECISION) | ARG(LIBRARY_VERSION) },
    { "withheld", RIGHT_READ, method_withheld, 0, ARG(DEVICE) | ARG(KERNEL) | ARG(PRECISION) },
    { "jobs",    RIGHT_READ,  method_jobs,    0, 0 },
    { "history", RIGHT_READ,  method_history, 0, ARGS_LISTING },
    { "runs",    RIGHT_READ,  method_runs,    0, ARGS_LISTING | ARG(JOB) },
    { "trials",  RIGHT_READ,  method_trials,  ARG(JOB), ARGS_PAGE },
    { "export",  RIGHT_READ,  method_export,  0, ARG(AFTER) },
    { "watch",   RIGHT_READ,  method_watch,   ARG(JOB), ARG(PROGRESS) },
    { "plan",    RIGHT_READ,  method_plan,    ARG(CALL), ARGS_IDENTITY | ARG(LIBRARY_VERSION) |
                                                         ARG(LIMITS) },
    { "choose",  RIGHT_READ,  method_choose,  ARG(CALL), ARGS_IDENTITY | ARG(LIBRARY_VERSION) |
                                                         ARG(LIMITS) | ARG(MEASURED_ONLY) },
    { "keep",    RIGHT_READ,  method_keep,    ARG(KERNEL) | ARG(ROW), 0 },
    { "record",  RIGHT_READ,  method_add_usage,  ARG(CALLS) | ARG(PROGRAM) | ARG(DEVICE),
                                              ARGS_IDENTITY | ARG(LIBRARY_VERSION) },
    { "usage",   RIGHT_READ,  method_usage,   0, ARG(DEVICE) | ARGS_PAGE },
    { "autotune", RIGHT_READ, method_autotune, ARGS_QUESTION,
      ARG(PRECISION) | ARG(PROGRAM) | ARG(TIMEOUT) | ARG(OBSERVE) | ARG(EXPLAIN) | ARG(STARTED) |
      ARG(LEASE) | ARG(THOROUGH) },
    { "autotuning", RIGHT_READ, method_autotuning, 0, 0 },
    { "autotuned", RIGHT_READ, method_autotuned, ARGS_QUESTION | ARG(OUTCOMES),
      ARG(PRECISION) | ARG(PROGRAM) | ARG(SECONDS) | ARG(NOTE) | ARG(EXPLAIN) | ARG(STARTED) |
      ARG(INCONCLUSIVE) | ARG(SCALAR) | ARG(THOROUGH) },
    { "launch_winners", RIGHT_READ, method_launch_winners, ARG(REQUEST), 0 },
    { "launch_evidence", RIGHT_READ, method_launch_evidence, ARG(REQUEST), 0 },
    { "tunings", RIGHT_READ,  method_tunings, 0, ARG(NAME) | ARG(DEVICE) | ARG(KERNEL) | ARG(PRECISION) },
    { "records", RIGHT_READ,  method_records, 0, ARGS_LISTING | ARG(OWN) },
    { "forget",  RIGHT_READ,  method_forget,  0, ARG(DEVICE) | ARG(KERNEL) | ARG(KEY) },
    { "cache",   RIGHT_READ,  method_cache,   0, 0 },
    { "cache_get", RIGHT_READ, method_cache_get, ARG(LIBRARY) | ARG(NAME), ARG(PROCESS) },
    { "cache_draft", RIGHT_READ, method_cache_draft, 0, 0 },
    { "cache_put", RIGHT_READ, method_cache_put, ARG(LIBRARY) | ARG(NAME), ARG(SECONDS) },
    { "cache_clear", RIGHT_READ, method_cache_clear, 0, 0 },
    { "cache_share", RIGHT_ADMIN, method_cache_share, ARG(USER), 0 },
    { "cache_unshare", RIGHT_ADMIN, method_cache_unshare, ARG(USER), 0 },
    { "reload",  RIGHT_ADMIN, method_reload,  0, ARG(PROBE) },
    { "verify",  RIGHT_ADMIN, method_verify,  ARG(KERNEL), ARGS_JOB | ARG(PARAMS) | ARG(TIMEOUT) |
                                                           ARG(CONCURRENT) | ARG(LABELS) },
    { "tune",    RIGHT_ADMIN, method_tune,    ARG(KERNEL), ARGS_JOB | ARG(BUDGET) | ARG(SEED) |
                                                           ARG(TRIALS) },
    { "tune_calls", RIGHT_ADMIN, method_tune_calls, 0,
      ARG(DEVICE) | ARG(CALLS) | ARG(USAGE) | ARG(BUDGET) | ARG(PROGRESS) | ARG(DETACH) |
      ARG(PRIORITY) | ARG(SEED) | ARG(IDLE) },
    { "hold",    RIGHT_ADMIN, method_hold,    ARG(NAME), 0 },
    { "release", RIGHT_ADMIN, method_release, ARG(NAME), 0 },
    { "prune",   RIGHT_ADMIN, method_prune,   ARG(OLDER_THAN), 0 },
    { "cancel",  RIGHT_ADMIN, method_cancel,  ARG(JOB), 0 },
    { "pin",     RIGHT_ADMIN, method_pin,     ARG(KERNEL) | ARG(PARAMS), ARGS_RULE },
    { "unpin",   RIGHT_ADMIN, method_unpin,   ARG(KERNEL), ARGS_SUBJECT | ARG(WINNER) | ARG(KEY) |
                                                           ARG(LIBRARY_VERSION) },
    { "revert",  RIGHT_ADMIN, method_revert,  ARG(ENTRY), 0 },
    { "ban",     RIGHT_ADMIN, method_ban,     ARG(KERNEL) | ARG(PARAMS), ARGS_RULE },
    { "unban",   RIGHT_ADMIN, method_unban,   ARG(KERNEL) | ARG(PARAMS), ARGS_RULE },
    { "promote", RIGHT_ADMIN, method_promote, ARG(USER), ARG(DEVICE) | ARG(KERNEL) | ARG(UNCHECKED) },
    { "demote",  RIGHT_ADMIN, method_demote,  ARG(USER), ARG(DEVICE) | ARG(KERNEL) },
};

/* These take the place of the methods of the same name, with the same right and arguments, when the
 * request is for a kernel that has an autotuner's records in place of rows. */
static const struct autotune_method {
    const char *name;
    method_fn *run;
    bool takes_new_kernels; /* see autotune_request_is_meant */
} autotune_methods[] = {
    { "lookup",  method_autotune_lookup,  false },
    { "history", method_autotune_history, false },
    { "runs",    method_autotune_runs,    false },
    { "pin",     method_autotune_pin,     false },
    { "unpin",   method_autotune_unpin,   false },
    { "ban",     method_autotune_ban,     true },
    { "unban",   method_autotune_unban,   true },
};
/* clang-format on */

static const struct method *find_method(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        if (strcmp(methods[i].name, name) == 0)
            return &methods[i];
    return NULL;
}

static method_fn *choose_handler(const struct method *method, const struct rpc *rpc)
{
    for (size_t i = 0; i < COUNT_OF(autotune_methods); i++) {
        const struct autotune_method *other = &autotune_methods[i];

        if (strcmp(other->name, method->name) == 0 &&
            autotune_request_is_meant(rpc, other->takes_new_kernels))
            return other->run;
    }
    return method->run;
}

static int deny(const struct user *user, const char *method, struct fault *fault)
{
    fault_describe(fault, FAULT_DENIED,
                   "only root, the daemon's own user and the group 'paramd' may %s", method);
    if (user->uid == (uid_t)-1)
        fault_append(fault, ", and not from a container or through a tenant's socket");
    return -1;
}

static int run_request(struct peer *peer, const struct message *request,
                       struct frame_bytes question, struct fault *fault)
{
    const struct method *method = find_method(request->name);
    struct server *server = peer->server;
    struct arguments arguments;
    struct rpc rpc = {
        .daemon = server->daemon,
        .server = server,
        .peer = peer,
        .user = peer->user,
        .id = request->id,
        .arguments = &arguments,
        .question = question,
    };

    if (!method)
        return fault_set(fault, FAULT_UNKNOWN_METHOD, "unknown method '%.64s'", request->name);
    if (method->needs == RIGHT_ADMIN && !peer->is_admin)
        return deny(peer->user, method->name, fault);
    fault->code = FAULT_BAD_REQUEST;
    if (!arguments_read(&arguments, request->body, method->required | method->optional,
                        method->required, fault->message, sizeof(fault->message)))
        return -1;
    rpc.only_reads = method->needs == RIGHT_READ;
    rpc.wants_progress = arguments_flag(&arguments, ARG_PROGRESS, false);
    return choose_handler(method, &rpc)(&rpc, fault);
}

static bool decode_and_run(struct peer *peer, const char *frame, size_t size,
                           struct frame_bytes question)
{
    struct server *server = peer->server;
    struct message request;
    struct fault fault;
    const char *problem = message_decode(&request, frame, size, &server->zone);
    int r;

    if (!problem && request.kind != MESSAGE_REQUEST)
        problem = "the daemon takes only requests: [0, id, method, [args]]";
    r = problem ? fault_set(&fault, FAULT_BAD_REQUEST, "%s", problem)
                : run_request(peer, &request, question, &fault);
    msgpack_zone_clear(&server->zone);

    if (peer->is_suspended || (r < 0 && fault.code == FAULT_PROBING && server->may_park))
        return false;
    if (r < 0) {
        server->stats.errors++;
        message_pack_error(&peer->output, request.id, fault_code_name(fault.code), fault.message);
    }
    return true;
}

/* Answers a request that is, byte for byte, a recent lookup. False if it is not one. */
static bool answer_repeat(struct peer *peer, uint32_t id, struct frame_bytes question)
{
    const struct cached_reply *entry = reply_cache_find(&peer->server->replies, question);

    if (!entry || !stats_count_repeat(&peer->server->stats, entry->tally))
        return false;
    message_begin_result(&peer->output, id);
    buffer_append(&peer->output, entry->bytes + entry->question_size, entry->result_size);
    return true;
}

enum dispatched methods_dispatch(struct peer *peer, const char *frame, size_t size)
{
    uint32_t id;
    const size_t head = message_peek_id(frame, size, &id);
    const struct frame_bytes question = { frame + head, head ? size - head : 0 };
    const bool is_repeat = answer_repeat(peer, id, question);

    if (!is_repeat && !decode_and_run(peer, frame, size, question))
        return DISPATCHED_LATER;
    peer->server->stats.requests++;
    return is_repeat ? DISPATCHED_REPEAT : DISPATCHED_ANEW;
}
