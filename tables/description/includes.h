/* The files that a source includes, as far as they can be found without a preprocessor. */
#pragma once

#include "tables/description/description.h"

struct included {
    const char *name; /* as it is written; "" if a macro gives it */
    const char *text; /* NULL if it was not found, or cannot be read */
};

/* Returns true to end the walk. */
typedef bool include_visitor(void *context, const struct included *file);

enum include_scope {
    INCLUDES_OWN, /* not those that an absolute path or the compiler's options lead to */
    INCLUDES_ALL,
};

/* Visits each file once, whatever #if it is under. True if the visitor ended the walk. */
bool includes_walk(const struct description *description, const struct kernel_source *source,
                   enum include_scope scope, include_visitor *visit, void *context);

/* Returns the start of the next token, comment or literal. */
const char *includes_skip_token(const char *at);
