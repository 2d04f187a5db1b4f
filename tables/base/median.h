#pragma once

#include <stddef.h>

/* Sorts the values, of which there must be at least one. */
double median_of(double *values, size_t count);
