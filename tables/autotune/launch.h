/* What `paramctl tune` measured for one compiled Triton kernel at one band of sizes: the part of a
 * launch record that an autotuner's record lacks. docs/reference/triton-records.md has the JSON. */
#pragma once

#include "tables/values/typed_value.h"

enum {
    LAUNCH_MAX_SETTINGS = 1024,
    LAUNCH_MIXES = 1 << 3,
};

/* num_warps, num_stages and maxnreg in one number. It is never 0. */
typedef uint64_t launch_setting;

/* The best first. A loss is no verdict here, since it says nothing about the outputs. */
enum launch_verdict {
    LAUNCH_PASSED,
    LAUNCH_ROUNDED,
    LAUNCH_FAILED,
    LAUNCH_WRONG,
    LAUNCH_CRASHED,
};

struct launch_outcome {
    launch_setting setting;
    enum launch_verdict verdict;
    int samples;        /* at which it was timed */
    double ms;          /* the mean of those; this and the next two are 0 if there are none */
    double gain, worst; /* the geometric mean and the least of the own time over its time */
};

struct launch {
    map_key subject, source; /* the device and the kernel; those and the source */
    launch_setting own;
    bool allows_rounding;
    int samples;
    double own_ms; /* their mean */
    struct launch_outcome *outcomes;
    size_t count;
};

/* The name of the band, or NULL in a record of launches that were not measured. */
const char *launch_sizes(const json_t *json);
map_key launch_id(const json_t *json);

const char *launch_verdict_name(enum launch_verdict verdict);

int launch_setting_read(json_t *json, launch_setting *setting, struct fault *fault);
json_t *launch_setting_to_json(launch_setting setting);

/* `base` with some options of `other`. `taken` has a bit for each, and is below LAUNCH_MIXES. */
launch_setting launch_setting_mix(launch_setting base, launch_setting other, unsigned taken);

/* Whether the setting has all of a rule's "params". Other names are looked up in `key`. */
bool launch_setting_matches(launch_setting setting, const json_t *key, const json_t *rule);

/* Checks a whole record. The caller frees `launch`, even after a failure. */
int launch_read(struct launch *launch, json_t *json, struct fault *fault);

/* Sets the record's "samples", "own_ms" and "outcomes", which it sorts. */
void launch_write(struct launch *launch, json_t *json);
void launch_free(struct launch *launch);

/* A new list of the settings that have this verdict. */
json_t *launch_list_settings(const struct launch *launch, enum launch_verdict verdict);

/* NULL if the setting was not tried. */
struct launch_outcome *launch_find(const struct launch *launch, launch_setting setting);

/* The same, but adds one that has passed and was never timed. */
struct launch_outcome *launch_find_or_add(struct launch *launch, launch_setting setting);
