/* paramctl run and prolog: start a program, or have Slurm start one, with the adapters. */
#include <stdlib.h>
#include <string.h>

#include "client/clblast/settings.h"
#include "client/paramctl/command.h"
#include "client/paramctl/commands/adapters.h"
#include "client/paramctl/commands/program.h"
#include "client/paramctl/commands/run_summary.h"
#include "client/paramctl/commands/supervise.h"
#include "tables/base/memory.h"

enum {
    PROLOG_LINE_BYTES = 4000, /* Slurm cuts a longer one */
};

/* The adapters are silent, so this is the user's only warning. Returns whether it answered. */
static bool check_daemon(struct connection *connection)
{
    const int64_t deadline = deadline_after(settings()->timeout_ms);
    AUTO(buffer_free) struct buffer request = { 0 };
    struct message reply;
    int r = connection_open(connection, NULL, deadline);

    message_begin_request(&request, 1, "hello");
    pack_map(&request, 0);
    if (r == 0)
        r = connection_send(connection, &request, deadline);
    if (r == 0)
        r = connection_receive(connection, &reply, deadline);
    if (r == PARAMD_ETIMEOUT)
        note("the daemon is not answering, so libraries keep their own parameters until it does");
    else if (r < 0)
        note("no daemon is running, so libraries keep their own parameters");
    connection_close(connection);
    return r == 0;
}

/* Returns in the process that is to become the program. */
static void fork_for_summary(bool has_daemon)
{
    const int file = run_summary_open();
    const pid_t program = file < 0 ? -1 : supervise_fork();

    if (program < 0) {
        note("running without a summary: %m");
    } else if (program > 0) {
        int status;

        supervise_release_descriptors(file);
        status = supervise_wait(program);
        run_summary_print(file);
        if (!has_daemon)
            note("no daemon answered when the program started");
        supervise_exit(status);
    }
}

/* The program runs whatever is amiss, so that this can wrap every job on a node. */
enum exit_code command_run(struct invocation *invocation)
{
    /* An outer `paramctl run` has checked, unless this one names a daemon of its own. */
    const bool is_checked = adapters_are_preloaded() && !invocation->options[OPTION_SOCKET];
    bool has_daemon;

    program_prepare(invocation);
    has_daemon =
        is_checked || settings()->mode == MODE_OFF || check_daemon(&invocation->connection);
    if (invocation->options[OPTION_SUMMARY])
        fork_for_summary(has_daemon);
    return program_execute(invocation);
}

/* Slurm takes the rest of the line as it stands. A value that a line cannot hold is left as the
 * user set it, and the program then runs without that adapter. */
static void print_export(const char *variable)
{
    const char *value = getenv(variable);

    if (value && !strpbrk(value, "\r\n") && strlen(value) < PROLOG_LINE_BYTES)
        printf("export %s=%s\n", variable, value);
}

/* It runs before every task, so it asks the daemon nothing. */
enum exit_code command_prolog(struct invocation *invocation)
{
    const char *mode = program_stricter_mode(invocation);

    if (settings()->mode == MODE_OFF)
        return EXIT_DONE;
    if (mode)
        printf("export %s=%s\n", SETTING_MODE, mode);
    adapters_enable();
    for (const char *const *variable = adapters_variables; *variable; variable++)
        print_export(*variable);
    return EXIT_DONE;
}
