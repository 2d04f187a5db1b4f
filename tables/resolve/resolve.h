/* Finds the row that answers a lookup. docs/reference/ranking.md gives the rules. */
#pragma once

#include "tables/resolve/rank.h"

struct query {
    const char *kernel;
    struct identity device; /* its text and type only */
    enum precision precision;
    struct values shape;
    struct limits limits;
    const char *library_version;
    const struct table_file *user_rows; /* the asker's own winners and bans, for a plan; or NULL */
    bool explain;
    bool measured_only; /* withholds the rows that were timed on a stand-in */
    bool is_for_job;    /* no program gets the answer, so delivery may be off */
};

/* Why a row that keeps its kernel's rules is withheld all the same. */
enum withholding {
    WITHHOLDING_NONE,
    WITHHOLDING_FAILED,
    WITHHOLDING_REVOKED,
    WITHHOLDING_UNVERIFIED,
    WITHHOLDING_COUNT,
};

struct answer {
    const struct kernel *kernel;
    struct target target;
    enum precision precision;

    const struct candidate *candidate; /* valid until the ranking is used again */
    const struct row *row;
    struct values params; /* with numbers for the labels that the description lists */
    const char *labels;   /* as JSON text, or NULL */
    enum verified verified;
    enum withholding withholding; /* of the last row that was tried */

    json_t *skipped;    /* the better rows that were withheld, or NULL */
    json_t *considered; /* with `explain`: every row that applied, and what became of it */
};

/* Settles the answer's kernel, target and precision, without choosing a row. */
int resolve_subject(const struct catalog *catalog, const struct query *query, struct answer *answer,
                    struct fault *fault);

/* The limits that the query states, and for the rest the installed device's. */
struct limits resolve_limits(const struct query *query, const struct answer *subject);

/* The answer borrows from the catalog and the query. Clear it after success or failure. */
int resolve(const struct catalog *catalog, const struct query *query, struct ranking *ranking,
            struct answer *answer, struct fault *fault);
void answer_clear(struct answer *answer);

/* The answer that one row would give. Fails if the row is withheld. */
int resolve_row(const struct catalog *catalog, const struct query *query,
                const struct candidate *candidate, const struct row *row, struct answer *answer,
                struct fault *fault);

/* Sets the subject's `verified` and `withholding` for these parameters, and fails if they are
 * withheld. `file` is the one that has them as a row, or NULL. */
int resolve_standing(const struct catalog *catalog, const struct query *query,
                     const struct table_file *file, const struct values *params,
                     struct answer *subject, struct fault *why);

/* The file that a row is in, or the job or user that made it. */
const char *row_source(const struct table *table, const struct row *row);

/* Whether it was tuned on a kernel that only mimics the library's. `description` may be NULL. */
bool row_is_from_stand_in(const struct description *description, const struct row *row);

/* A row as a table file would state it, with every field spelt out. */
json_t *row_to_json(const struct row_group *group, const struct row *row);
