/* An autotuner's question, as it is built up and packed. */
#pragma once

#include "client/lib/paramd.h"
#include "proto/pack.h"

enum {
    QUESTION_MAX_NAMES = 64,
    QUESTION_MAX_CONFIGS = 2048,
};

struct autotune_config {
    struct buffer values; /* packed, in the order in which they were added */
    struct {
        uint16_t offset, size;
    } columns[QUESTION_MAX_NAMES]; /* the place of each name's value; a size of 0 is none */
    struct buffer outcome;         /* packed, or empty */

    /* From the latest reply. */
    bool should_try, is_forbidden;
    double ms;
};

struct paramd_autotune {
    int error;
    struct buffer identity, key; /* packed pairs of a name and a value */
    size_t identity_count, key_count;
    char *names[QUESTION_MAX_NAMES];
    size_t name_count;
    struct autotune_config *configs;
    int config_count, choice;
    double lease_seconds, started; /* 0 if they were not set */
    bool is_thorough, is_inconclusive, is_scalar;
};

/* Starts the map of arguments with the question, leaving `more` pairs to the caller. */
void autotune_question_pack(const paramd_autotune *question, size_t more, struct buffer *out);
void autotune_question_pack_outcomes(const paramd_autotune *question, struct buffer *out);
