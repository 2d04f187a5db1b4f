/* Makes CLBlast hold several sets of rows at once, and switches between them for free.
 *
 * An override takes most of a millisecond and affects every thread, so it cannot be made between
 * calls. But CLBlast files its rows under the device's platform id, asks for that id at every call,
 * and uses it for nothing else. So each set is filed under a made-up id, a token, and platform.c
 * answers with the token that the calling thread has selected. The real id keeps the library's own
 * rows and the program's overrides. */
#pragma once

#include <stdatomic.h>

#include "client/clblast/library.h"
#include "tables/calls/plan.h"

enum {
    TOKEN_TEXT_BYTES = 512,
};

/* One bit for each routine. */
typedef uint64_t routine_set;

/* Its address is the platform id. It is never freed, since CLBlast never forgets it. */
struct token {
    struct token *next;
    map_key key;
    atomic_bool is_refused;
    _Atomic routine_set has_run;
    char text[TOKEN_TEXT_BYTES]; /* the kernels, their parameters, and where they come from */
};

/* What the calling thread is doing in CLBlast. */
struct selection {
    bool is_inside;      /* a wrapper has called the library, and it has not yet returned */
    bool was_asked;      /* the library has been given `token` */
    struct token *token; /* or NULL for the real platform id */
};

extern _Thread_local struct selection selection;

/* Whether the library is a supported release, and asks us for the platform id. This also makes it
 * set up its database, which is not safe in two threads at once. Needs the devices' lock. */
bool tokens_are_supported(cl_device_id id);

/* The token of the chosen rows, which are handed to CLBlast the first time. NULL means the
 * library's own rows. `tokens` is the device's list. Needs the devices' lock. */
struct token *token_get(struct token **tokens, cl_device_id id, enum precision precision,
                        const struct plan_choice *choice);

/* Hands CLBlast a row for the selected token, or for the real platform id if none is selected.
 * False if it refuses the row. */
bool token_override(cl_device_id id, enum precision precision, const struct kernel_row *row);
