/* Values that have a type, as in a row's labels and an autotuner's keys and configs: integers,
 * floats, strings, bools and null. Two are equal only if their types are, so 1 is neither 1.0 nor
 * true. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

#include "tables/base/fault.h"
#include "tables/base/map.h"

enum {
    TYPED_MAX_NAMES = 64, /* in a key or a config */
    TYPED_MAX_TEXT_BYTES = 512,
};

/* For a name, or any other text that may not be empty. */
int typed_text_check(const json_t *text, struct fault *fault);
int typed_value_check(const json_t *value, struct fault *fault);

/* A sum of these identifies a map, whatever the order of its names. */
map_key typed_pair_key(map_key name, const json_t *value);

/* A string as it is, "" for NULL, and anything else as JSON. A float has the fewest digits that
 * give it back. The caller frees it. */
char *typed_value_format(const json_t *value);

/* Writes one line of JSON in ASCII. Floats keep every bit, since keys are matched exactly. */
void typed_write_json(FILE *out, const json_t *json);

/* The rest take maps from names to values. NULL reads as an empty one. */
int typed_values_check(json_t *values, struct fault *fault);
map_key typed_values_key(json_t *values);

/* Whether `whole` has each value of `part`. A name that it lacks counts as null. */
bool typed_values_include(const json_t *whole, json_t *part);

/* "A=1,B=true,C=text", sorted by name. The caller frees it. */
char *typed_values_format(json_t *values);

/* Reads that form into a new map. A word that is no number or constant is a string. */
int typed_values_parse(const char *text, json_t **values, struct fault *fault);
