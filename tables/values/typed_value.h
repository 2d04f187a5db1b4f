/* The values in a Triton kernel's keys and configs: integers, floats, strings, bools and null.
 * Two are equal only if their types are, so 1 is neither 1.0 nor true. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

#include "tables/base/fault.h"
#include "tables/base/map.h"

enum {
    AUTOTUNE_MAX_NAMES = 64, /* in a key or a config */
    AUTOTUNE_MAX_TEXT_BYTES = 512,
};

/* For a name, or any other text that may not be empty. */
int autotune_text_check(const json_t *text, struct fault *fault);
int autotune_value_check(const json_t *value, struct fault *fault);

/* A sum of these identifies a map, whatever the order of its names. */
map_key autotune_pair_key(map_key name, const json_t *value);

/* Writes one line of JSON in ASCII. Floats keep every bit, since keys are matched exactly. */
void autotune_write_json(FILE *out, const json_t *json);

/* The rest take maps from names to values. NULL reads as an empty one. */
int autotune_values_check(json_t *values, struct fault *fault);
map_key autotune_values_key(json_t *values);

/* Whether `whole` has each value of `part`. A name that it lacks counts as null. */
bool autotune_values_include(const json_t *whole, json_t *part);

/* "A=1,B=true,C=text", sorted by name. The caller frees it. */
char *autotune_values_format(json_t *values);

/* Reads that form into a new map. A word that is no number or constant is a string. */
int autotune_values_parse(const char *text, json_t **values, struct fault *fault);
