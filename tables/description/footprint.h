/* How large a kernel's problem is at a shape, whatever its parameters. */
#pragma once

#include "tables/description/run_spec.h"

/* `shape` is from run_spec_shape. Gives 0 for an expression that has no value there. */
double footprint_evaluate(const struct description *description, enum precision precision,
                          const struct values *shape, const struct expr *expr);

/* The device memory that the data takes. */
double footprint_bytes(const struct description *description, enum precision precision,
                       const struct values *shape);

/* Halves the largest axis until the data takes at most a quarter of the device's memory, which is
 * the most that OpenCL promises for one buffer. Leaves alone a problem that has .npy files, which
 * suit only one shape. */
void footprint_shrink(const struct description *description, enum precision precision,
                      struct values *shape, int64_t memory_bytes);
