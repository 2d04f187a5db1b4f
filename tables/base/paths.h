/* Where paramd keeps things. The caller frees each result. */
#pragma once

#include <stdbool.h>

/* Whose locations: the system service's, or the XDG ones of the user running the program. */
enum scope {
    SCOPE_SYSTEM,
    SCOPE_USER,
};

/* The system's for root and for the service's own account. */
enum scope paths_scope(void);

char *paths_state(enum scope scope);
char *paths_cache(enum scope scope);
char *paths_imported_tables(enum scope scope);
char *paths_site_tables(enum scope scope);
char *paths_site_kernels(enum scope scope);
char *paths_own_daemon_options(void);

/* These are found from the running program, so that a build folder, an installed tree and a moved
 * one all work. */
char *paths_shipped(const char *name); /* a folder of data, such as "tables" */
char *paths_program(const char *name);
char *paths_helper_program(const char *name);
char *paths_library(const char *name);

/* False if either is missing. */
bool paths_are_same_file(const char *a, const char *b);

/* Like mkdir -p. Sets errno. */
bool paths_make_directory(const char *path);
