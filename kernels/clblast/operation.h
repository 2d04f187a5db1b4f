/* What a routine's call means: its arguments, its operands, and a formula for its result. */
#pragma once

#include "kernels/clblast/api.h"
#include "kernels/clblast/operand.h"
#include "tables/calls/routine_call.h"

enum purpose {
    PURPOSE_TIME,         /* dense, with values that stay in range however often it is repeated */
    PURPOSE_CHECK,        /* dense */
    PURPOSE_CHECK_SPACED, /* with offsets, and gaps between elements, columns and matrices */
};

enum form {
    FORM_PRODUCT,      /* output = the sum of factor * left * right, + beta * output */
    FORM_ELEMENTWISE,  /* the same, element by element */
    FORM_SWAP,         /* output = left, and left = output */
    FORM_SOLVE,        /* left * right = beta * the old output; one of the two is the new one */
    FORM_NORM,         /* of `left`, as are the rest */
    FORM_ABSOLUTE_SUM, /* of the real and imaginary parts */
    FORM_FIND_PLANTED, /* the place of the planted element, as an unsigned int */
};

struct term {
    double complex factor;
    struct operand left, right; /* a `right` without a name is all ones */
};

struct operation {
    struct clblast_call call; /* all but the buffers and the queue */

    /* In the order of the call's arrays. An operand's seed is its place here. */
    struct operand operands[CLBLAST_MAX_ARRAYS];
    size_t operand_count;

    enum form form;
    struct term terms[2];
    size_t term_count;
    double complex beta;
    struct operand output;
};

static inline bool operation_writes(const struct operation *operation,
                                    const struct operand *operand)
{
    return operation->form == FORM_SWAP || operand->pattern.seed == operation->output.pattern.seed;
}
