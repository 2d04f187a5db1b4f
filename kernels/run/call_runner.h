/* Makes a library's public calls as a program would, on made-up data. The library's back end must
 * be open. Each function takes the rows to run with; an empty set is the library's own choice,
 * whatever was used before. */
#pragma once

#include "kernels/run/reference.h"
#include "tables/calls/routine_call.h"
#include "tables/calls/row_set.h"

struct call_runner {
    /* Whether the functions below can make this routine's calls. Needs no device. */
    bool (*can_run)(const struct routine *routine);

    /* Whether the library has the routine in this precision. Needs no device. */
    bool (*has)(const struct routine *routine, enum precision precision);

    /* Routines that share host code launch their kernels alike, so checking a row through one
     * of them does for all. Needs no device. */
    bool (*share_host_code)(const struct routine *one, const struct routine *other);

    /* The device memory that a call's operands take. Needs no device. */
    double (*bytes)(const struct routine_call *call);

    /* The row that the library chooses by itself, or VERDICT_UNSUPPORTED if it cannot be told. */
    int (*own_row)(const char *kernel, enum precision precision, const struct values *names,
                   struct values *row, struct failure *failure);

    /* Compiles, unless this process has done so before. Launches nothing. */
    int (*build)(const struct call_kind *kind, const struct row_set *rows, struct failure *failure);

    /* Makes the call `repeats` times and waits for the device. Gives the mean time on the host's
     * clock, which is what a program sees. Calls share their operands, so only a call that is
     * larger than all before it pays for filling them. */
    int (*time)(const struct routine_call *call, const struct row_set *rows, size_t repeats,
                double *ms, struct failure *failure);

    /* Makes the call, and compares every result: with the CPU's, or if that would take long, with
     * what the library's own choice gives. */
    int (*check)(const struct routine_call *call, const struct row_set *rows,
                 struct accuracy *accuracy, struct failure *failure);

    /* Compares every result of small calls of the routine: each layout and flag, whole and ragged
     * tiles, offsets and padded leading dimensions. */
    int (*check_routine)(const struct routine *routine, enum precision precision,
                         const struct row_set *rows, struct accuracy *accuracy,
                         struct failure *failure);

    /* Drops what this process has built. A library is slow to find a program among hundreds, so do
     * this after a search and before a race that is to count as evidence. */
    void (*forget_builds)(void);
};
