/* What is known about this machine: its devices, and the verdicts reached on them. */
#pragma once

#include <jansson.h>

#include "tables/description/constraints.h"
#include "tables/device/names.h"

struct installed {
    struct identity identity;
    struct limits limits;
    const char *uuid; /* or NULL */
    json_t *json;     /* as the `devices` method shows it */
};

enum verified {
    VERIFIED_UNKNOWN,
    VERIFIED_PASSED,
    VERIFIED_STALE,
    VERIFIED_FAILED,
};

/* A zeroed node has no devices and no verdicts. */
struct node {
    struct installed *devices; /* GPUs first */
    size_t device_count;
    bool is_probing; /* more devices may yet appear */
    struct map verdicts;
    map_key failures_key; /* of the rows that failed in a library */
    json_t *hardware, *verdict_list;
    struct arena arena;
};

/* `hardware` has "devices", "libraries" and "probing". Each of `verdicts` has "device", "driver",
 * "kernel", "precision", "params", "runner", "backend", "version", "asked_shape" and "verdict", and
 * may have "whole_shape". The oldest comes first. Both are kept. */
void node_init(struct node *node, json_t *hardware, json_t *verdicts);
void node_free(struct node *node);

const struct installed *node_select(const struct node *node, const char *selector);

/* That of the installed library that `kernel` belongs to, or NULL. */
const char *node_library_version(const struct node *node, const char *kernel);

/* The parameters whose verdicts are wanted, and what they would run with. */
struct verdict_query {
    const struct identity *identity;
    const struct installed *installed; /* or NULL */
    const char *kernel;
    const struct description *description; /* or NULL */
    enum precision precision;
    const struct values *params;
    const char *library_version; /* NULL for the one installed here */
};

/* With VERIFIED_FAILED, `why` says how. */
enum verified node_verified(const struct node *node, const struct verdict_query *query,
                            struct fault *why);

const char *verified_name(enum verified verified);
