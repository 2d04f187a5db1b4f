/* What each routine computes, as a formula over its operands. */
#pragma once

#include "kernels/clblast/operation_builder.h"

struct meaning {
    const char *routine;
    void (*pose)(struct operation_builder *builder);
    unsigned traits;
};

/* NULL if the routine is NULL or not CLBlast's. */
const struct meaning *meaning_find(const struct routine *routine);
