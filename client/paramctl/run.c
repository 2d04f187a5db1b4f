/* paramctl run: starts a program with libparamd-clblast.so preloaded. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/paramctl/command.h"
#include "tables/base/memory.h"
#include "tables/base/paths.h"

/* As a shell has them. */
enum {
    EXIT_CANNOT_EXECUTE = 126,
    EXIT_NOT_FOUND = 127,
};

static void preload(const char *library)
{
    const char *others = getenv("LD_PRELOAD");
    char *list = memory_printf("%s%s%s", others ?: "", others && *others ? ":" : "", library);

    if (access(library, R_OK) < 0)
        note("running without tuned parameters: %s: %m", library);
    else if (strpbrk(library, ": "))
        note("running without tuned parameters: LD_PRELOAD cannot name '%s'", library);
    else
        setenv("LD_PRELOAD", list, true);
    free(list);
}

/* The program runs whatever is amiss, so that this can wrap every job on a node. */
enum exit_code command_run(struct invocation *invocation)
{
    const char *socket = invocation->options[OPTION_SOCKET];
    char *library = paths_library("libparamd-clblast.so.1");
    int cause;

    if (socket) {
        char *absolute = realpath(socket, NULL); /* the program may change directory */

        setenv("PARAMD_SOCKET", absolute ?: socket, true);
        free(absolute);
    }
    if (connection_open(&invocation->connection, socket, deadline_after(1000)) < 0)
        note("no daemon is running, so CLBlast keeps its own parameters");
    preload(library);
    free(library);
    execvp(invocation->operands[0], invocation->operands);
    cause = errno;
    note("cannot run %s: %m", invocation->operands[0]);
    return (enum exit_code)(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE);
}
