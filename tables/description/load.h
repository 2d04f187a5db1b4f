/* Reads a description and its source. docs/kernels.md is the format. */
#pragma once

#include "tables/description/description.h"

/* A fault names the file. */
int description_load(struct description **out, const char *path, struct fault *fault);
