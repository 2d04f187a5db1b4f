/* A .npy file as the elements of a buffer. */
#pragma once

#include "kernels/run/buffer.h"

/* Converts them to the buffer's type. problem_check_size has compared the counts. The caller frees
 * the result. */
int data_file_read(const struct npy *file, const struct device_buffer *buffer, void **elements,
                   struct fault *fault);
