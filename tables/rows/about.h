/* The facts in a row's "about" that decide whether a program gets the row. They are read once, when
 * the file is loaded. The rest of the map is only shown and copied. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "tables/base/memory.h"
#include "tables/values/values.h"

/* Who chose the parameters. It decides whether a program may get them without evidence, so a copy
 * of a row must keep it. */
enum provenance {
    PROVENANCE_STATED, /* written by an administrator */
    PROVENANCE_PINNED,
    PROVENANCE_TUNED,
    PROVENANCE_IMPORTED, /* from a library's database or its tuners */
    PROVENANCE_GUESS,    /* a copy, for one device, of a row that did not name that device */
    PROVENANCE_COUNT,
};

struct about {
    const char *text;   /* the whole map as JSON, or NULL if the row has none */
    const char *source; /* or NULL */
    enum provenance provenance;

    /* How a search at one shape timed its winner. */
    enum {
        TIMED_NOWHERE,
        TIMED_ON_LIBRARY,
        TIMED_ON_OWN_SOURCE,
    } runner;
    const char *version;        /* of the library; empty if it is not stated */
    const struct values *shape; /* empty if it is not stated */
    double ms, speedup;
};

/* `text` is `json` written out, and both may be NULL. The result lives in `arena`. */
const struct about *about_read(const json_t *json, const char *text, bool is_in_database,
                               struct arena *arena);

/* The values of "origin". */
extern const char *const provenance_names[PROVENANCE_COUNT];

/* `about` is the row's, or NULL. `is_in_database` says that its whole file was imported. */
enum provenance provenance_of(const json_t *about, bool is_in_database);

/* Whether a table file is a library's own database, as `paramctl import` wrote it. */
bool provenance_is_database(const json_t *document);

/* Whether it is where `paramctl import` puts files, whose rows 0.2 did not mark. */
bool provenance_is_import_path(const char *path);
