/* One call on its way through a wrapper: which rows it gets, and what happens if it fails. */
#pragma once

#include "client/clblast/tallies.h"

/* Each wrapper has one. The last two fields are found at its first call. */
struct entry_point {
    const char *symbol, *routine_name;
    enum precision precision;

    const struct routine *_Atomic routine;
    void *_Atomic real;
};

struct interception {
    bool is_outermost;   /* the C API calls the C++ one, and the call must count once */
    bool is_first_use;   /* it holds the device's lock of that name */
    struct tally *tally; /* NULL if the call only passes through */
    struct token *token; /* the rows that it started with, or NULL */
    int failure;         /* the status that our rows gave, when the call is being repeated */
};

/* Selects the call's rows, and returns the real function, or NULL if no library has it. `key` holds
 * the layout, flags and sizes. Without a `queue`, the call only passes through. */
void *interception_begin(struct interception *interception, struct entry_point *entry,
                         const cl_command_queue *queue, const size_t *key);

/* Takes the real function's status. True if our rows failed, and the library's own are selected. */
bool interception_must_repeat(struct interception *interception, int status);

/* Selects the library's own rows. False if they already were. */
bool interception_drop_rows(struct interception *interception);

void interception_end(struct interception *interception);
