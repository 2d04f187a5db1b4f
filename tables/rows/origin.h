/* Who chose a row's parameters, as "origin" in its "about" says. It decides whether a program may
 * get the row without evidence, so a copy of a row must keep it. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

enum provenance {
    PROVENANCE_STATED, /* written by an administrator */
    PROVENANCE_PINNED,
    PROVENANCE_TUNED,
    PROVENANCE_IMPORTED, /* from a library's database or its tuners */
    PROVENANCE_GUESS,    /* a copy, for one device, of a row that did not name that device */
    PROVENANCE_COUNT,
};

/* The values of "origin". */
extern const char *const provenance_names[PROVENANCE_COUNT];

/* `about` is the row's, or NULL. `is_in_database` says that its whole file was imported. */
enum provenance provenance_of(const json_t *about, bool is_in_database);

/* Whether a table file is a library's own database, as `paramctl import` wrote it. */
bool provenance_is_database(const json_t *document);

/* Whether it is where `paramctl import` puts files, whose rows 0.2 did not mark. */
bool provenance_is_import_path(const char *path);
