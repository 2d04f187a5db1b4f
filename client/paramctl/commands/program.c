#include "client/paramctl/commands/program.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/clblast/settings.h"
#include "client/paramctl/commands/adapters.h"
#include "client/paramctl/own_daemon.h"
#include "tables/base/memory.h"

enum {
    EXIT_CANNOT_EXECUTE = 126,
    EXIT_NOT_FOUND = 127,
};

static const char *mode_name(const struct invocation *invocation)
{
    if (invocation->options[OPTION_OBSERVE])
        return "observe";
    return invocation->options[OPTION_MEASURED_ONLY] ? "measured-only" : "apply";
}

/* Under a prolog or an outer `run` there is a mode already, and the more cautious one holds. */
const char *program_stricter_mode(const struct invocation *invocation)
{
    if (invocation->options[OPTION_OBSERVE] ||
        (invocation->options[OPTION_MEASURED_ONLY] && settings()->mode == MODE_APPLY))
        return mode_name(invocation);
    return NULL;
}

void program_prepare(const struct invocation *invocation)
{
    const char *socket = invocation->options[OPTION_SOCKET];

    if (socket) {
        AUTO_FREE char *absolute = realpath(socket, NULL); /* the program may change directory */

        setenv("PARAMD_SOCKET", absolute ?: socket, true);
    }
    if (!adapters_are_preloaded() || program_stricter_mode(invocation))
        setenv(SETTING_MODE, mode_name(invocation), true);
    if (settings()->mode == MODE_OFF)
        return;
    own_daemon_attach(true);
    adapters_enable();
}

enum exit_code program_execute(const struct invocation *invocation)
{
    int cause;

    execvp(invocation->operands[0], invocation->operands);
    cause = errno;
    note("cannot run %s: %m", invocation->operands[0]);
    return (enum exit_code)(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE);
}

bool program_did_not_start(int status)
{
    return WIFEXITED(status) &&
           (WEXITSTATUS(status) == EXIT_CANNOT_EXECUTE || WEXITSTATUS(status) == EXIT_NOT_FOUND);
}
