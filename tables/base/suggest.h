/* "Did you mean": the nearest of some names to a mistyped one. */
#pragma once

#include <stddef.h>

/* Set `typed`, offer the candidates, and read `best`, which stays NULL if none is near. */
struct suggestion {
    const char *typed, *best;
    size_t cost;
};

/* Compares with `spelling`; if that is the nearest so far, suggests `name`. */
void suggestion_offer(struct suggestion *suggestion, const char *spelling, const char *name);
