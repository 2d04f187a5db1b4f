/* paramctl: the table of commands, and help. */
#include <limits.h>

#include "client/paramctl/options.h"
#include "client/paramctl/own_device.h"
#include "client/paramctl/print.h"
#include "client/paramctl/standalone/standalone.h"
#include "tables/base/suggest.h"
#include "tables/values/values.h"

#define EVERYWHERE (OPTION(SOCKET) | OPTION(JSON) | OPTION(HELP) | OPTION(VERSION))
#define IDENTITY (OPTION(VENDOR) | OPTION(TYPE) | OPTION(ARCH))
#define PROBLEM (OPTION(PRECISION) | OPTION(SHAPE))
#define RULE (PROBLEM | OPTION(KEY) | OPTION(LIBRARY_VERSION))
#define JOB                                                                                        \
    (PROBLEM | OPTION(RUNNER) | OPTION(BACKEND) | OPTION(ALL) | OPTION(DETACH) | OPTION(PRIORITY))

#define TAKES_A_FILE "KERNEL may be a description's FILE.json, which runs as you with no daemon."

/* clang-format off */
static const struct command {
    const char *name, *operands, *summary;
    int least, most; /* operands */
    uint64_t options;
    command_fn *run;     /* NULL in a row that heads a group */
    const char *remarks; /* for its help; the completions read a last line of "Formats: ..." */
} commands[] = {
    { .name = "Run programs with tuned parameters" },
    { "run", "-- COMMAND...", "run a CLBlast or Triton program under paramd", 1, INT_MAX,
      OPTION(OBSERVE) | OPTION(MEASURED_ONLY) | OPTION(SUMMARY), command_run, NULL },
    { "usage", "[DEVICE]", "list programs' calls, and the time saved", 0, 1, 0, command_usage, NULL },
    { "cache", "", "show or clear the cache of compiled kernels", 0, 0, OPTION(CLEAR), command_cache, NULL },
    { "forget", "[DEVICE [KERNEL]]", "remove your own records and rows, to tune again", 0, 2,
      OPTION(KEY), command_forget, NULL },

    { .name = "See what is served" },
    { "lookup", "[DEVICE] KERNEL", "show a kernel's or a routine's parameters", 0, 2,
      PROBLEM | IDENTITY | OPTION(LIMITS) | OPTION(LIBRARY_VERSION) | OPTION(EXPLAIN) | OPTION(FORMAT) |
      OPTION(CALL) | OPTION(MEASURED_ONLY) | OPTION(KEY),
      command_lookup, "Formats: text, defines, env, variant" },
    { "devices", "", "list the installed devices", 0, 0, 0, command_devices, NULL },
    { "kernels", "", "list the kernels", 0, 0, 0, command_kernels, NULL },
    { "space", "KERNEL", "show a kernel's search space", 1, 1, 0, command_space, TAKES_A_FILE },

    { .name = "Tune and verify" },
    { "tune", "[DEVICE] KERNEL", "search for faster parameters, and serve them", 0, 2,
      JOB | OPTION(BUDGET) | OPTION(TRIALS) | OPTION(SEED) | OPTION(CALLS) | OPTION(USAGE) |
      OPTION(OUTPUT) | OPTION(INCLUDE) | OPTION(SLURM) | OPTION(GPUS) | OPTION(IDLE) |
      OPTION(EXPLAIN) | OPTION(REPORT) | OPTION(T4), command_tune, TAKES_A_FILE },
    { "tune", "-- COMMAND...", "run a program once, and tune what it runs", 1, INT_MAX,
      OPTION(BUDGET) | OPTION(ALLOW_ROUNDING), tune_program, NULL },
    { "verify", "[DEVICE] KERNEL", "run a kernel and check its results", 0, 2,
      JOB | OPTION(PARAMS) | OPTION(TIMEOUT) | OPTION(INCLUDE), command_verify, TAKES_A_FILE },
    { "report", "[DEVICE [KERNEL]]", "write a web page about this node's searches", 0, 2,
      OPTION(PRECISION) | OPTION(OUTPUT) | OPTION(JOB), command_report, NULL },
    { "jobs", "", "list queued, running and recent jobs", 0, 0, 0, command_jobs, NULL },
    { "watch", "JOB", "follow a job, and show its result", 1, 1, OPTION(EXPLAIN), command_watch, NULL },
    { "cancel", "JOB", "stop a job", 1, 1, 0, command_cancel, NULL },

    { .name = "Overrule and roll back" },
    { "pin", "DEVICE KERNEL A=1,B=2", "serve these, whatever the tables say", 3, INT_MAX,
      RULE | IDENTITY, command_pin, NULL },
    { "unpin", "DEVICE KERNEL", "remove a pin or a winner", 2, 2, RULE | IDENTITY | OPTION(WINNER),
      command_unpin, NULL },
    { "ban", "DEVICE KERNEL A=1,B=2", "never serve a row or config that has these values", 3, INT_MAX,
      RULE | IDENTITY, command_ban, NULL },
    { "unban", "DEVICE KERNEL A=1,B=2", "remove a ban", 3, INT_MAX, RULE | IDENTITY,
      command_unban, NULL },
    { "history", "[DEVICE [KERNEL]]", "list past pins, bans, winners, searches and records", 0, 2,
      OPTION(PRECISION), command_history, NULL },
    { "revert", "ENTRY", "serve an earlier entry of the history again", 1, 1, 0, command_revert, NULL },

    { .name = "Share results" },
    { "export", "[DEVICE [KERNEL]]", "write pins and winners, or a device's answers", 0, 2,
      IDENTITY | OPTION(PRECISION) | OPTION(LIBRARY_VERSION) | OPTION(FORMAT) | OPTION(OUTPUT) |
      OPTION(INTO) | OPTION(JOB), command_export, "Formats: table, csv, header, clblast, libceed, t4" },
    { "import", "PATH...", "take in tables, tuners' results and T1 files", 1, INT_MAX,
      OPTION(INTO), command_import, NULL },
    { "merge", "PATH...", "merge many nodes' exports, or their usage", 1, INT_MAX,
      OPTION(OUTPUT) | OPTION(USAGE), command_merge, NULL },
    { "check", "FILE...", "check table files and kernel descriptions", 1, INT_MAX, 0, command_check, NULL },
    { "promote", "USER [DEVICE [KERNEL]]", "serve a user's Triton records to everyone", 1, 3,
      OPTION(UNCHECKED) | OPTION(CODE), command_promote, NULL },
    { "demote", "USER [DEVICE [KERNEL]]", "take a promotion back", 1, 3, 0, command_demote, NULL },

    { .name = "Look after a node" },
    { "status", "", "show tables, errors, jobs and what to tune next", 0, 0, OPTION(FORMAT),
      command_status, "Formats: text, prometheus" },
    { "health", "", "print each problem, and fail if there is any", 0, 0, 0, command_health, NULL },
    { "reload", "", "read the tables and probe the devices again", 0, 0, 0, command_reload, NULL },
    { "prune", "", "remove old history, trials, usage and records", 0, 0, OPTION(OLDER_THAN),
      command_prune, NULL },
    { "hold", "NAME", "stop idle searches until NAME is released", 1, 1, 0, command_hold, NULL },
    { "release", "NAME", "end a hold", 1, 1, 0, command_release, NULL },
    { "prolog", "", "print what `run` sets, for Slurm's TaskProlog", 0, 0,
      OPTION(OBSERVE) | OPTION(MEASURED_ONLY), command_prolog, NULL },
};
/* clang-format on */

static void print_help(void)
{
    puts("Usage: paramctl [OPTION]... COMMAND [ARGUMENT]...");
    for (const struct command *each = commands; each < commands + COUNT_OF(commands); each++) {
        if (each->run)
            printf("  %s %-*s  %s\n", each->name, 29 - (int)strlen(each->name), each->operands,
                   each->summary);
        else
            printf("\n%s:\n", each->name);
    }
    puts("\nOptions:");
    options_print_help(EVERYWHERE);
    puts("\n`paramctl help COMMAND` lists a command's own options.\n"
         "A DEVICE is a name (\"RTX 4090\") or an installed one (0, cuda:0, a UUID).\n"
         "For space, verify and tune, a KERNEL may be a FILE.json, which needs no daemon.\n"
         "To revoke rows on many nodes, or to stop all delivery, give them a table file\n"
         "with \"revoked\" or \"delivery\"; see paramctl(1).\n"
         "Exit codes: 0 done, 1 no answer or a failed check, 2 misuse, 3 no daemon.");
}

/* The form that takes a program follows its command's usual one. */
static const struct command *find_program_form(const struct command *command)
{
    return command->run == command_tune ? command + 1 : NULL;
}

static void print_command_help(const struct command *command)
{
    const struct command *other = find_program_form(command);

    printf("Usage: paramctl %s [OPTION]... %s\n  %s\n\nOptions:\n", command->name,
           command->operands, command->summary);
    options_print_help(command->options | OPTION(SOCKET) | OPTION(JSON));
    if (command->remarks)
        printf("\n%s\n", command->remarks);
    if (other) {
        putchar('\n');
        print_command_help(other);
    }
}

static const struct command *find_command(const char *name)
{
    struct suggestion suggestion = { .typed = name };

    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (!commands[i].run)
            continue;
        if (strcmp(commands[i].name, name) == 0)
            return &commands[i];
        suggestion_offer(&suggestion, commands[i].name, commands[i].name);
    }
    if (suggestion.best)
        note("unknown command '%s'; did you mean %s?", name, suggestion.best);
    else
        note("unknown command '%s'; `paramctl --help` lists them", name);
    return NULL;
}

/* A slip in the last shape is reported before the first has been worked on for minutes. */
static enum exit_code run_each_shape(const struct command *command, struct invocation *invocation)
{
    enum exit_code code = EXIT_DONE;
    struct fault fault;

    if (command->run != command_tune && command->run != command_verify)
        return misuse("%s takes one --shape; join its axes with commas, as in m=4,n=512",
                      command->name);
    for (size_t i = 0; i < invocation->shape_count; i++) {
        json_auto_t *shape = NULL;

        if (values_parse(invocation->shapes[i], &shape, &fault) < 0)
            return misuse("--shape: %s", fault.message);
    }
    for (size_t i = 0; i < invocation->shape_count && code <= EXIT_FAILED; i++) {
        invocation->options[OPTION_SHAPE] = invocation->shapes[i];
        code = command->run(invocation) ?: code;
    }
    return code;
}

/* A job that names only its kernel, or its calls, runs on device 0. A lone number is a device
 * whose kernel was forgotten. The new operand takes the place of the command's name. */
static void add_default_device(struct invocation *invocation)
{
    const char *const *options = invocation->options, *first = invocation->operands[0];
    const bool needs_kernel =
        !options[OPTION_ALL] && !options[OPTION_USAGE] && !options[OPTION_CALLS];

    if (options[OPTION_IDLE] || invocation->operand_count != needs_kernel ||
        (first && !first[strspn(first, "0123456789")]))
        return;
    *--invocation->operands = "0";
    invocation->operand_count++;
}

/* A private daemon has the caller's own numbers. lookup finds its device by itself. */
static int translate_device(const struct command *command, struct invocation *invocation,
                            struct fault *fault)
{
    const int place = strncmp(command->operands, "USER ", strlen("USER ")) == 0;

    if (!strstr(command->operands, "DEVICE") || place >= invocation->operand_count ||
        !*invocation->operands[place] || command->run == command_lookup ||
        standalone_is_needed(invocation))
        return 0;
    return own_device_translate(invocation, (const char **)&invocation->operands[place], fault);
}

static enum exit_code run_command(const struct command *command, struct invocation *invocation)
{
    struct fault fault;

    if (invocation->options[OPTION_HELP]) {
        print_command_help(command);
        return EXIT_DONE;
    }
    if (invocation->names_program)
        command = find_program_form(command) ?: command;
    for (enum option_id option = 0; option < OPTION_COUNT; option++)
        if (invocation->options[option] &&
            !((command->options | EVERYWHERE) & UINT64_C(1) << option))
            return misuse("%s%s does not take --%s", command->name,
                          command->run == tune_program ? " -- COMMAND" : "", option_name(option));
    invocation->operands++;
    invocation->operand_count--;
    if (invocation->operand_count < command->least || invocation->operand_count > command->most)
        return misuse("usage: paramctl %s %s", command->name, command->operands);
    if (command->run == command_tune || command->run == command_verify)
        add_default_device(invocation);
    if (invocation->options[OPTION_INCLUDE] && !standalone_is_needed(invocation))
        return misuse(
            "--include is for a description's FILE.json; a daemon takes it when it starts");
    invocation->may_start_first_daemon = command->run == command_tune;
    if (translate_device(command, invocation, &fault) < 0)
        return complain(&fault);
    if (invocation->shape_count > 1)
        return run_each_shape(command, invocation);
    return command->run(invocation);
}

static enum exit_code dispatch(struct invocation *invocation)
{
    const struct command *command;

    if (invocation->options[OPTION_VERSION]) {
        puts("paramctl " PARAMD_VERSION);
        return EXIT_DONE;
    }
    if (invocation->operand_count > 0 && strcmp(invocation->operands[0], "help") == 0) {
        invocation->options[OPTION_HELP] = "";
        invocation->operands++;
        invocation->operand_count--;
    }
    if (invocation->operand_count == 0 && !invocation->options[OPTION_HELP])
        return misuse("give a command; `paramctl --help` lists them");
    if (invocation->operand_count == 0) {
        print_help();
        return EXIT_DONE;
    }
    command = find_command(invocation->operands[0]);
    return command ? run_command(command, invocation) : EXIT_MISUSE;
}

int main(int argc, char **argv)
{
    json_auto_t *reported = json_array();
    struct invocation invocation = { .reported = reported, .connection = CONNECTION_CLOSED };
    const enum exit_code code = options_parse(&invocation, argc, argv) ?: dispatch(&invocation);

    connection_close(&invocation.connection);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        note("cannot write the output: %m");
        return EXIT_FAILED;
    }
    return (int)code;
}
