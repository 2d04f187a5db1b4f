/* The sizes of the small calls that check a set of rows. CLBlast chooses among its kernels by
 * whether a size is a multiple of a tile, so the sizes follow from the rows. */
#pragma once

#include "tables/calls/routine_call.h"
#include "tables/calls/row_set.h"

enum case_shape {
    CASE_RAGGED, /* over one tile, and a multiple of nothing */
    CASE_WHOLE,  /* whole tiles, which the fast kernels need */
    CASE_SPACED, /* small and ragged, for a call with offsets and gaps */
    CASE_HALVES, /* whole vectors but not whole tiles, for which AXPY has a third kernel */
    CASE_SHAPE_COUNT,
};

/* Sets the sizes of a call whose kind is chosen. False if the routine has no use for the shape. */
bool case_sizes_choose(struct routine_call *call, enum case_shape shape,
                       const struct row_set *rows);
