/* Rows that run together. A routine reads the rows of several kernels, so a gain belongs to all of
 * them at once. The library's own row stands for each kernel that a set leaves out. */
#pragma once

#include <string.h>

#include "tables/calls/routine.h"
#include "tables/values/values.h"

struct kernel_row {
    const char *kernel; /* its full name */
    struct values params;
};

/* A zeroed set is the library's own choice. The text is borrowed. */
struct row_set {
    size_t count;
    struct kernel_row rows[ROUTINE_MAX_KERNELS];
};

/* NULL if the set leaves the kernel to the library. */
static inline const struct values *row_set_find(const struct row_set *set, const char *kernel)
{
    for (size_t i = 0; i < set->count; i++)
        if (strcmp(set->rows[i].kernel, kernel) == 0)
            return &set->rows[i].params;
    return NULL;
}

/* All but the first row. */
static inline struct row_set row_set_rest(const struct row_set *set)
{
    struct row_set rest = { 0 };

    for (size_t i = 1; i < set->count; i++)
        rest.rows[rest.count++] = set->rows[i];
    return rest;
}

/* The same for the same rows in any order. */
static inline map_key row_set_key(const struct row_set *set)
{
    map_key sum = KEY_START;

    for (size_t i = 0; i < set->count; i++)
        sum += key_add_number(key_add_text(KEY_START, set->rows[i].kernel),
                              values_key(&set->rows[i].params));
    return sum;
}
