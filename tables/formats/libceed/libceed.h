/* The arrays of libCEED's MAGMA back end: rows of integers, in arrays named by a prefix and a GPU.
 */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "tables/device/names.h"

enum {
    LIBCEED_MAX_COLUMNS = 5,
};

struct libceed_layout {
    const char *columns[LIBCEED_MAX_COLUMNS + 1];
    size_t shape_columns; /* the first ones; the rest are parameters */
    const char *equal;    /* the axis that is not matched by nearness, or NULL */
};

struct libceed_array {
    const char *prefix, *kernel;
    const char *precision; /* NULL where libCEED uses one table for both */
    const struct libceed_layout *layout;
};

/* Ends with a NULL prefix. */
extern const struct libceed_array libceed_arrays[];

/* The GPU that an array was tuned on, or NULL. It begins a tier, which lasts until the next one. */
const struct identity *libceed_find_tier(const char *gpu);

/* The GPU whose <gpu>_rtc.h libCEED reads on this device, or NULL. */
const char *libceed_choose_gpu(const struct identity *device);

/* Each row is a map with "shape" and "params". */
void libceed_write_array(FILE *out, const struct libceed_array *array, const char *gpu,
                         const json_t *rows);
