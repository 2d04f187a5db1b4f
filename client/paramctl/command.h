/* What a command is given, and the commands. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "client/lib/connection.h"
#include "client/lib/visible.h"
#include "tables/base/fault.h"

enum exit_code {
    EXIT_DONE,
    EXIT_FAILED, /* no answer, or a failed check */
    EXIT_MISUSE,
    EXIT_NO_DAEMON,
};

enum option_id {
    OPTION_SOCKET,
    OPTION_JSON,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_PRECISION,
    OPTION_SHAPE,
    OPTION_VENDOR,
    OPTION_TYPE,
    OPTION_ARCH,
    OPTION_LIMITS,
    OPTION_LIBRARY_VERSION,
    OPTION_EXPLAIN,
    OPTION_FORMAT,
    OPTION_PARAMS,
    OPTION_RUNNER,
    OPTION_BACKEND,
    OPTION_TIMEOUT,
    OPTION_BUDGET,
    OPTION_TRIALS,
    OPTION_SEED,
    OPTION_ALL,
    OPTION_WINNER,
    OPTION_INTO,
    OPTION_OUTPUT,
    OPTION_INCLUDE,
    OPTION_JOB,
    OPTION_CALL,
    OPTION_CALLS,
    OPTION_USAGE,
    OPTION_OBSERVE,
    OPTION_MEASURED_ONLY,
    OPTION_SUMMARY,
    OPTION_DETACH,
    OPTION_PRIORITY,
    OPTION_OLDER_THAN,
    OPTION_KEY,
    OPTION_UNCHECKED,
    OPTION_SLURM,
    OPTION_GPUS,
    OPTION_IDLE,
    OPTION_REPORT,
    OPTION_T4,
    OPTION_CLEAR,
    OPTION_CODE,
    OPTION_ALLOW_ROUNDING,
    OPTION_COUNT,
};

#define OPTION(name) (UINT64_C(1) << OPTION_##name)

enum {
    MAX_SHAPES = 64,
};

struct invocation {
    const char *options[OPTION_COUNT]; /* NULL if absent, and "" for a flag */
    const char *shapes[MAX_SHAPES];    /* each --shape; `options` has the one being worked on */
    size_t shape_count;
    char **operands; /* after the command's name; NULL-terminated */
    int operand_count;
    bool names_program;                      /* the operands all follow "--" */
    char own_device[VISIBLE_SELECTOR_BYTES]; /* see own_device.h */

    /* Set while the command has a daemon of its own. */
    bool is_standalone;
    size_t finished_shapes;

    json_int_t last_job; /* the one that was followed last, or 0 */
    json_t *reported;    /* the searches for --report so far, which outlive their private daemons */

    bool may_start_first_daemon; /* see own_daemon.h */
    struct connection connection;
    uint32_t last_id;
    int patience_ms; /* for the daemon to answer; 0 for the default */
};

typedef enum exit_code command_fn(struct invocation *invocation);

command_fn command_lookup, command_devices, command_kernels, command_space, command_status,
    command_reload, command_check, command_verify, command_tune, command_pin, command_unpin,
    command_revert, command_history, command_jobs, command_cancel, command_run, command_import,
    command_export, command_merge, command_report, command_usage, command_watch, command_prune;
command_fn command_ban, command_unban, command_promote, command_demote, command_forget;
command_fn command_health, command_hold, command_release, command_prolog, command_cache;

/* The forms that an option gives those commands. */
command_fn export_libceed, idle_tune, lookup_call, merge_usage, tune_program;

/* Checks every row that the device in `arguments` is served, and prints each result as it comes. */
enum exit_code verify_all(struct invocation *invocation, json_t *arguments);

/* Both write "paramctl: ..." on stderr. */
__attribute__((format(printf, 1, 2))) void note(const char *format, ...);
enum exit_code complain(const struct fault *fault); /* and gives the exit code that fits */

/* For the fault of a decoder, which would otherwise blame the user. */
enum exit_code complain_of_reply(struct fault *fault);

#define misuse(...) (note(__VA_ARGS__), EXIT_MISUSE)
