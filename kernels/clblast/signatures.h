/* How each of CLBlast's C functions is named and called. */
#pragma once

#include "kernels/clblast/arguments.h"

/* The batched routines take a list where others take one value. */
struct batch_lists {
    void *alphas, *betas;
    size_t *offsets[CLBLAST_MAX_ARRAYS];
};

void batch_lists_init(struct batch_lists *lists, const struct clblast_call *call);
void batch_lists_free(struct batch_lists *lists);

struct signature {
    const char *routine;

    /* Returns CLBlast's status. */
    int (*call)(void *function, const struct clblast_call *call, const struct batch_lists *lists);

    /* BLAS marks a special result in the name: SAXPY, but iSAMAX and ScNRM2. */
    enum {
        RESULT_PLAIN,
        RESULT_INDEX,
        RESULT_REAL
    } result;
    const char *symbol; /* if it is not the routine's name */
};

/* NULL if the worker cannot call it. */
const struct signature *signature_find(const struct routine *routine);
