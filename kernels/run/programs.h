/* The compiled programs that a variant's launches run. Each is built once in a process. */
#pragma once

#include "kernels/backend/backend.h"
#include "kernels/run/variant.h"

/* For one stage of the launch. Stages with the same source and defines share a program. */
int programs_find(const struct backend *backend, const struct variant *variant,
                  const struct run_spec_launch *launch, size_t stage, void **program,
                  struct failure *failure);

int programs_build_all(const struct backend *backend, const struct variant *variant,
                       const struct run_spec_launch *launch, struct failure *failure);

/* Only the kernel's own source has the variables that buffers name. */
bool programs_has_symbols(const struct run_spec *spec, const struct run_spec_stage *stage);
