/* A program as NVRTC built it, in one block that processes can hand to each other. */
#pragma once

#include "kernels/backend/backend.h"
#include "kernels/backend/nvrtc.h"

struct cuda_image;

/* Takes it from another process of the job if that has built it. NULL on failure. */
const struct cuda_image *cuda_image_make(const struct nvrtc *nvrtc, const struct program_text *text,
                                         struct failure *failure);

/* What the driver loads. */
const void *cuda_image_code(const struct cuda_image *image);

/* The driver's name for a kernel or a variable. */
const char *cuda_image_find_name(const struct cuda_image *image, const char *name);
