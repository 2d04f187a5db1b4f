#include "client/paramctl/commands/adapters.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/paramctl/command.h"
#include "tables/base/map.h"
#include "tables/base/memory.h"
#include "tables/base/paths.h"

#define ADAPTER "libparamd-clblast.so.1"

const char *const adapters_variables[] = { "LD_PRELOAD", "ASAN_OPTIONS", "PYTHONPATH",
                                           "PARAMD_LIBRARY", NULL };

/* Joins the two with a colon if neither is empty. */
static void set_list(const char *variable, const char *first, const char *second)
{
    AUTO_FREE char *list = memory_printf("%s%s%s", first, *first && *second ? ":" : "", second);

    setenv(variable, list, true);
}

/* LD_PRELOAD cannot name a path with a space, but it can name a link to one. The link is not in
 * /tmp: the variable may travel to other nodes, where anyone could make a file of that name. */
static char *find_adapter(void)
{
    AUTO_FREE char *state = paths_state(SCOPE_USER), *link = NULL;
    char *library = paths_library(ADAPTER);

    link = memory_printf("%s/%016" PRIx64 "-" ADAPTER, state, key_add_text(KEY_START, library));
    if (!strpbrk(library, ": ") || strpbrk(link, ": ") || !paths_make_directory(state) ||
        (symlink(library, link) < 0 && !paths_are_same_file(library, link)))
        return library;
    free(library);
    return memory_printf("%s", link);
}

static void preload(void)
{
    AUTO_FREE char *library = find_adapter();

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
}

/* Python runs the sitecustomize.py in that folder, which hooks Triton if it is ever imported. */
static void extend_python_path(void)
{
    AUTO_FREE char *folder = paths_shipped("python"), *library = paths_library("libparamd.so.1");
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
}

bool adapters_are_preloaded(void)
{
    return strstr(getenv("LD_PRELOAD") ?: "", ADAPTER);
}

void adapters_enable(void)
{
    if (!adapters_are_preloaded())
        preload();
    extend_python_path();
}
