#include "kernels/run/data_file.h"

#include <stdlib.h>

static int convert(const struct npy *file, const void *from, enum precision type, void *to,
                   struct fault *fault)
{
    char text[NUMBER_TEXT_BYTES];

    for (size_t i = 0; i < file->count; i++) {
        const number value = element_read(file->type, from, i);

        if (!element_fits(type, value))
            return fault_set(fault, FAULT_BAD_REQUEST, "element %zu is %s, which is no %s", i,
                             number_format(text, file->type, value), precision_name(type));
        element_write(type, to, i, value);
    }
    return 0;
}

static int read_as(const struct npy *file, enum precision type, void **out, struct fault *fault)
{
    void *stored, *converted;
    int r;

    if (file->type == type)
        return npy_read(file, out, fault);
    if (npy_read(file, &stored, fault) < 0)
        return -1;
    converted = calloc(file->count, precision_bytes(type));
    if (converted)
        r = convert(file, stored, type, converted, fault);
    else
        r = fault_set(fault, FAULT_BUSY, "the host is short of memory for it");
    free(stored);
    if (r == 0)
        *out = converted;
    else
        free(converted);
    return r;
}

int data_file_read(const struct npy *file, const struct device_buffer *buffer, void **elements,
                   struct fault *fault)
{
    if (read_as(file, buffer->input.type, elements, fault) < 0)
        return fault_wrap(fault, "%s", file->path);
    return 0;
}
