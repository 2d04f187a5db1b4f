/* What a table file says of rows from anywhere: its "revoked" and its "delivery". */
#pragma once

#include "tables/base/memory.h"
#include "tables/device/names.h"
#include "tables/values/precision.h"
#include "tables/values/values.h"

enum {
    POLICY_MAX_REVOCATIONS = 1024, /* each is looked at in each lookup */
};

/* From the least strict. */
enum delivery {
    DELIVERY_ON,
    DELIVERY_VERIFIED, /* rows from the site's files need a pass on this node */
    DELIVERY_OFF,
    DELIVERY_COUNT,
};

extern const char *const delivery_names[DELIVERY_COUNT];

/* A ban on every row that has all of its values. A field that is left out matches anything. */
struct revocation {
    const char *kernel; /* with or without its library */
    map_key kernel_key;
    struct identity devices;
    enum precision precision;
    struct values params;
    const char *labels; /* as JSON text, or NULL */
    const char *reason; /* or NULL */
};

/* The revocation lives in `arena`, and borrows nothing. */
int revocation_read(struct revocation *revocation, json_t *json, struct arena *arena,
                    struct fault *fault);

/* A zeroed policy changes nothing. */
struct policy {
    enum delivery delivery;
    struct revocation *revocations;
    size_t revocation_count;
    map_key key; /* of all that it says; zero if that is nothing */
};

/* Reads the two fields of a table file. The policy lives in `arena`, and borrows nothing. */
int policy_read(struct policy *policy, const json_t *document, struct arena *arena,
                struct fault *fault);

/* DELIVERY_ON if the valid document has no such field. */
enum delivery policy_delivery_of(const json_t *document);

/* A row as some device would get it. */
struct policy_row {
    const char *kernel;
    const struct identity *device;
    enum precision precision;
    const struct values *params;
    const char *labels; /* as JSON text, or NULL */
};

/* The next revocation after `last`, which may be NULL, that is for the row's kernel, device and
 * precision. NULL if there is none. The values are not looked at. */
const struct revocation *policy_next_concerning(const struct policy *policy,
                                                const struct policy_row *row,
                                                const struct revocation *last);

/* NULL if the row is not revoked. */
const struct revocation *policy_find_revocation(const struct policy *policy,
                                                const struct policy_row *row);
