/* Named integers: a row's parameters, or a problem's shape. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "tables/base/fault.h"
#include "tables/base/map.h"

enum {
    VALUES_MAX = 32,
    VALUE_NAME_MAX = 63,
};

/* The names are borrowed from whatever the values were made from. */
struct values {
    size_t count;
    const char *names[VALUES_MAX];
    int64_t numbers[VALUES_MAX];
};

/* Names must be C identifiers, which keeps them harmless in compiler options and shells. */
int values_check_name(const char *name, struct fault *fault);

/* The place of `name` among `names`, or -1. */
int values_find(const char *const *names, size_t count, const char *name);

int64_t values_get(const struct values *values, const char *name, int64_t fallback);

/* Replaces or appends. There must be room. */
void values_set(struct values *values, const char *name, int64_t number);

/* Whether `values` has every pair that `part` has. */
bool values_contain(const struct values *values, const struct values *part);

/* The same for the same pairs in any order. */
map_key values_key(const struct values *values);

/* NULL reads as no values. */
int values_from_json(struct values *values, json_t *object, struct fault *fault);
json_t *values_to_json(const struct values *values);

/* Reads "A=1,B=2", "A=1 B=2" or a variant name such as "ipt_22.tpb_384" into a new object. */
int values_parse(const char *text, json_t **object, struct fault *fault);

/* "A=1 B=2". The caller frees it. */
char *values_format(const struct values *values);
char *values_format_json(json_t *object);

/* Labels are a row's parameters that are not integers. They must not repeat the names of its
 * `params`. Unless the kernel's description lists their values, they are only served. */
int labels_check(json_t *labels, const json_t *params, struct fault *fault);
