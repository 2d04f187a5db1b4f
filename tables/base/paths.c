#include "tables/base/paths.h"

#include <errno.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "layout.h"
#include "tables/base/memory.h"

enum scope paths_scope(void)
{
    const struct passwd *account = geteuid() ? getpwuid(geteuid()) : NULL;

    return geteuid() == 0 || (account && strcmp(account->pw_name, "paramd") == 0) ? SCOPE_SYSTEM
                                                                                  : SCOPE_USER;
}

static char *xdg_path(const char *variable, const char *under_home, const char *leaf)
{
    const char *base = getenv(variable);

    if (base && base[0] == '/')
        return memory_printf("%s/paramd%s", base, leaf);
    return memory_printf("%s/%s/paramd%s", getenv("HOME") ?: "", under_home, leaf);
}

static char *config_path(enum scope scope, const char *leaf)
{
    return scope == SCOPE_SYSTEM ? memory_printf("/etc/paramd%s", leaf)
                                 : xdg_path("XDG_CONFIG_HOME", ".config", leaf);
}

char *paths_state(enum scope scope)
{
    return scope == SCOPE_SYSTEM ? memory_printf("/var/lib/paramd")
                                 : xdg_path("XDG_STATE_HOME", ".local/state", "");
}

char *paths_cache(enum scope scope)
{
    return scope == SCOPE_SYSTEM ? memory_printf("/var/cache/paramd/compiled")
                                 : xdg_path("XDG_CACHE_HOME", ".cache", "/compiled");
}

char *paths_imported_tables(enum scope scope)
{
    return scope == SCOPE_SYSTEM ? memory_printf("/var/lib/paramd/imported")
                                 : xdg_path("XDG_DATA_HOME", ".local/share", "/imported");
}

char *paths_site_tables(enum scope scope)
{
    return config_path(scope, "/tables");
}

char *paths_site_kernels(enum scope scope)
{
    return config_path(scope, "/kernels");
}

char *paths_own_daemon_options(void)
{
    return config_path(SCOPE_USER, "/options");
}

/* A build folder holds everything side by side, and is known by the worker being there. */
static char *near_program(const char *if_built, const char *if_installed, const char *name)
{
    AUTO_FREE char *folder = memory_check(realpath("/proc/self/exe", NULL) ?: strdup("./program"));
    AUTO_FREE char *worker = NULL, *path = NULL;

    *strrchr(folder, '/') = '\0';
    worker = memory_printf("%s/paramd-worker", folder);
    path = memory_printf("%s/%s%s", folder, access(worker, F_OK) ? if_installed : if_built, name);
    return memory_check(realpath(path, NULL) ?: strdup(path));
}

char *paths_shipped(const char *name)
{
    return near_program("data/", "../share/paramd/", name);
}

char *paths_program(const char *name)
{
    return near_program("", "", name);
}

char *paths_helper_program(const char *name)
{
    return near_program("", "../libexec/paramd/", name);
}

char *paths_library(const char *name)
{
    return near_program("", LIBDIR_FROM_BINDIR "/", name);
}

bool paths_are_same_file(const char *a, const char *b)
{
    struct stat left, right;

    return stat(a, &left) == 0 && stat(b, &right) == 0 && left.st_dev == right.st_dev &&
           left.st_ino == right.st_ino;
}

bool paths_make_directory(const char *path)
{
    AUTO_FREE char *copy = memory_printf("%s/", path);
    bool made = true;

    for (char *slash = strchr(copy + 1, '/'); slash && made; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        made = mkdir(copy, 0755) == 0 || errno == EEXIST;
        *slash = '/';
    }
    return made;
}
