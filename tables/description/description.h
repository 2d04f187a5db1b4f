/* A kernel's description: its parameters, the rules they obey, its search space and its source. */
#pragma once

#include <jansson.h>

#include "tables/description/expr.h"
#include "tables/description/space.h"
#include "tables/values/precision.h"
#include "tables/values/values.h"

enum {
    DESCRIPTION_FORMAT = 1,
    SHAPE_MAX_AXES = 8,
    DESCRIPTION_MAX_LETS = 23,
    DESCRIPTION_MAX_VARIABLES = VALUES_MAX + SHAPE_MAX_AXES + 1 + DESCRIPTION_MAX_LETS,
};

struct constraint {
    const struct expr *rule;
    const char *before_library; /* if set, only older and unknown libraries need the rule */
    const char *why;            /* or NULL */
    const json_t *routines;     /* if set, a list of the only routines that need the rule */
    const char *layout, *flags; /* if set, only such calls of those routines need it */
};

struct kernel_source {
    const char *path, *text;
    bool is_cuda, has_includes;
    const char *const *folders; /* where its includes are looked for; ends with NULL */
};

/* A library's own kernel, built from its installed headers. */
struct installed_kernel {
    const char *const *folders; /* of the headers; ends with NULL */
    const struct run_spec *run;
    bool is_scouted; /* a quick search on the stand-in proposes its first candidates */
};

struct description {
    const char *path, *kernel, *routine, *summary;
    enum precision default_precision;
    unsigned precisions;

    /* What expressions may name, in this order: the parameters, the shape's axes,
     * `size` (the bytes in one element) and the "let" values. */
    const char *variables[DESCRIPTION_MAX_VARIABLES];
    size_t param_count, let_count, variable_count;
    const struct expr *lets[DESCRIPTION_MAX_LETS];
    struct values shape;  /* the axes, with the sizes assumed when none is given */
    struct values absent; /* what a row that lacks one of these parameters means by it */
    struct values exact;  /* the axes at which a row answers only for its own size */

    struct constraint *constraints;
    size_t constraint_count;
    const struct expr *work_group, *local_bytes; /* or NULL */
    struct space space;

    const struct kernel_source *source; /* or NULL */
    map_key version;                    /* changes when the description or a file of its does */
    const struct run_spec *run;         /* how to run and check the kernel, or NULL */

    const char *stands_in_for;                /* the library whose kernel `run` mimics, or NULL */
    const struct installed_kernel *installed; /* that kernel, if its headers were found */

    json_t *document;
    struct arena arena;
};

void description_free(struct description *description);

/* Parses an expression over the description's variables, given as text or as an integer. */
int description_parse_expr(struct description *description, const json_t *value,
                           const struct expr **out, struct fault *fault);

/* The same, or else the bare name of a parameter whose values are labels. `axis` is then that
 * parameter, and otherwise NULL. */
int description_parse_value(struct description *description, const json_t *value,
                            const struct expr **out, const struct axis **axis, struct fault *fault);

/* Whether `expr` uses one of `count` variables from `first` on, itself or through a "let". */
bool description_depends(const struct description *description, const struct expr *expr,
                         size_t first, size_t count);

/* A path that the description gives, from its own folder unless it is absolute. */
const char *description_locate(struct description *description, const char *name);

/* NULL for no description, so that it suits space_labels.h. */
static inline const struct space *description_space(const struct description *description)
{
    return description ? &description->space : NULL;
}

/* Refuses anything but "library/name" in letters, digits and "_.+-". */
int description_check_kernel_name(const char *name, struct fault *fault);
