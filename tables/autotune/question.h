/* What Triton's autotuner asks: which of these configs to use for a kernel at one key.
 *
 * A question is a JSON object with "device", "kernel", "key", "source", "library_version" and
 * perhaps "precision". Its "configs" are lists of values, in the order of its "names". */
#pragma once

#include "tables/values/typed_value.h"

#define AUTOTUNE_PREFIX "triton/"

/* For a list of struct field: what every record says of its kernel and key. */
/* clang-format off */
#define AUTOTUNE_IDENTITY_FIELDS                                  \
    { "device", .types = FIELD_TEXT, .required = true },          \
    { "kernel", .types = FIELD_TEXT, .required = true },          \
    { "key", .types = FIELD_MAP, .required = true },              \
    { "source", .types = FIELD_TEXT, .required = true },          \
    { "library_version", .types = FIELD_TEXT, .required = true }, \
    { "precision", .types = FIELD_TEXT }
/* clang-format on */

enum {
    AUTOTUNE_MAX_CONFIGS = 2048,
};

struct autotune_question {
    json_t *json;
    map_key subject; /* the device and the kernel */
    map_key id;      /* those, the key, the source and the version */
    map_key *configs;
    size_t count;
};

bool autotune_is_kernel_name(const char *name);
map_key autotune_subject(const char *device, const char *kernel);
map_key autotune_subject_of(const json_t *json);

/* Whether a record or a request is about launches; see launch.h. */
static inline bool autotune_is_launch(const json_t *json)
{
    return json_object_get(json, "own");
}

/* Checks any "device", "kernel", "key", "source", "library_version" and "precision".
 * It replaces the precision with its usual name. */
int autotune_scope_check(json_t *json, struct fault *fault);

/* Whether a question or a record has the filter's "device", "kernel", "source", "library_version"
 * and "precision", and all of its "key". The filter may lack any of them. In a launch record's
 * key, an integer stands for its whole band. */
bool autotune_is_within(const json_t *json, const json_t *filter);

/* Keeps a reference to `json`, which may have other fields too. */
int autotune_question_read(struct autotune_question *question, json_t *json, struct fault *fault);
void autotune_question_free(struct autotune_question *question);

/* The place of a name among "names", or -1. */
int autotune_find_name(const json_t *names, const char *name);

/* One of "configs" as a new map, less its nulls. */
json_t *autotune_config(const json_t *json, size_t index);
