/* A call: a routine, with everything that affects its speed. As text it is one line, such as
 * "gemm s row NT 64 5120 5120": the routine, the precision, the layout, the flags and the sizes. */
#pragma once

#include <stdint.h>

#include "tables/base/map.h"
#include "tables/calls/routine.h"
#include "tables/values/precision.h"

enum {
    CALL_TEXT_BYTES = 128,
    CALL_MAX_SIZE = INT32_MAX, /* the libraries' kernels index with 32 bits */
};

/* Calls of one kind differ only in their sizes. Evidence never carries from one kind to another. */
struct call_kind {
    const struct routine *routine;
    enum precision precision;
    bool is_row_major;
    char flags[ROUTINE_MAX_FLAGS + 1]; /* padded with zeros */
};

struct routine_call {
    struct call_kind kind;
    uint32_t sizes[ROUTINE_MAX_SIZES]; /* padded with zeros */
};

/* Words may be separated by blanks, commas or semicolons. A list with the same columns for every
 * routine may fill the ones that a routine lacks with "col", "N", "-" or 0. */
int routine_call_parse(struct routine_call *call, const char *text, struct fault *fault);

/* Returns `text`. */
const char *routine_call_format(const struct routine_call *call, char text[CALL_TEXT_BYTES]);

/* Counts through the layouts and flags of the kind's routine, in its precision. Sets the `nth` of
 * them, and returns false once that is past the last. */
bool call_kind_enumerate(struct call_kind *kind, size_t nth);

map_key call_kind_key(const struct call_kind *kind);
map_key routine_call_key(const struct routine_call *call);

/* Floating-point operations if the routine is compute-bound, and otherwise bytes moved. */
double routine_call_work(const struct routine_call *call);

/* A guess from the work and a typical device, good only for ranking calls that nobody has timed. */
double routine_call_guess_ms(const struct routine_call *call, bool on_cpu);
