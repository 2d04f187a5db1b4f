/* paramctl run: starts a program with the CLBlast and Triton adapters. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/clblast/settings.h"
#include "client/paramctl/command.h"
#include "tables/base/memory.h"
#include "tables/base/paths.h"

#define ADAPTER "libparamd-clblast.so.1"

/* As a shell has them. */
enum {
    EXIT_CANNOT_EXECUTE = 126,
    EXIT_NOT_FOUND = 127,
};

/* Joins the two with a colon if neither is empty. */
static void set_list(const char *variable, const char *first, const char *second)
{
    char *list = memory_printf("%s%s%s", first, *first && *second ? ":" : "", second);

    setenv(variable, list, true);
    free(list);
}

static void preload(void)
{
    char *library = paths_library(ADAPTER);

    if (access(library, R_OK) < 0) {
        note("running without tuned parameters: %s: %m", library);
    } else if (strpbrk(library, ": ")) {
        note("running without tuned parameters: LD_PRELOAD cannot name '%s'", library);
    } else {
        set_list("LD_PRELOAD", getenv("LD_PRELOAD") ?: "", library);
        /* AddressSanitizer refuses to start behind another library, in case that one replaces
         * malloc. Ours does not. */
        set_list("ASAN_OPTIONS", "verify_asan_link_order=0", getenv("ASAN_OPTIONS") ?: "");
    }
    free(library);
}

/* Python runs the sitecustomize.py in that folder, which hooks Triton if it is ever imported. */
static void extend_python_path(void)
{
    char *folder = paths_shipped("python"), *library = paths_library("libparamd.so.1");
    const char *others = getenv("PYTHONPATH") ?: "";
    const size_t length = strlen(folder);

    if (access(folder, X_OK) < 0) {
        note("running without the Triton adapter: %s: %m", folder);
    } else if (strchr(folder, ':')) {
        note("running without the Triton adapter: PYTHONPATH cannot name '%s'", folder);
    } else {
        if (strncmp(others, folder, length) != 0 || !strchr(":", others[length]))
            set_list("PYTHONPATH", folder, others);
        setenv("PARAMD_LIBRARY", library, false);
    }
    free(library);
    free(folder);
}

/* The adapters are silent, so this is the user's only warning. */
static void check_daemon(struct connection *connection)
{
    const int64_t deadline = deadline_after(settings()->timeout_ms);
    struct buffer request = { 0 };
    struct message reply;
    int r = connection_follow(connection, &settings()->route, deadline);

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
    buffer_free(&request);
}

static const char *mode_name(const struct invocation *invocation)
{
    if (invocation->options[OPTION_OBSERVE])
        return "observe";
    return invocation->options[OPTION_MEASURED_ONLY] ? "measured-only" : "apply";
}

/* The program runs whatever is amiss, so that this can wrap every job on a node. */
enum exit_code command_run(struct invocation *invocation)
{
    const char *socket = invocation->options[OPTION_SOCKET];
    const bool is_nested = strstr(getenv("LD_PRELOAD") ?: "", ADAPTER);
    int cause;

    if (socket) {
        char *absolute = realpath(socket, NULL); /* the program may change directory */

        setenv("PARAMD_SOCKET", absolute ?: socket, true);
        free(absolute);
    }
    setenv(SETTING_MODE, mode_name(invocation), true);
    if (settings()->mode != MODE_OFF) {
        /* An outer `paramctl run` has done both, unless this one names a daemon of its own. */
        if (!is_nested || socket)
            check_daemon(&invocation->connection);
        if (!is_nested)
            preload();
        extend_python_path();
    }
    execvp(invocation->operands[0], invocation->operands);
    cause = errno;
    note("cannot run %s: %m", invocation->operands[0]);
    return (enum exit_code)(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE);
}
