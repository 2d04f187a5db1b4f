#include "kernels/clblast/differences.h"

#include <string.h>

#include "kernels/run/element.h"

static double distance(enum precision type, const char *one, const char *other, size_t index)
{
    const size_t size = precision_bytes(type);
    double result;

    if (memcmp(one + index * size, other + index * size, size) == 0)
        return 0;
    result = number_size(element_read(type, one, index) - element_read(type, other, index));
    return isnan(result) ? INFINITY : result;
}

/* Goes down one column as it is stored, which the cache prefers. */
static void search_column(const struct operand *output, const void *one, const void *other,
                          size_t batch, size_t column, struct difference *largest)
{
    const size_t extent = (size_t)operand_extent(output);

    for (size_t row = 0; row < output->rows; row++) {
        struct difference here = output->is_transposed
                                     ? (struct difference){ batch, column, row, 0 }
                                     : (struct difference){ batch, row, column, 0 };
        const ptrdiff_t index = operand_index(output, batch, here.row, here.column);
        struct difference *stretch;

        here.size = index < 0 ? 0 : distance(output->pattern.precision, one, other, (size_t)index);
        if (here.size == 0)
            continue;
        stretch = &largest[(size_t)index * DIFFERENCES_MAX / extent];
        if (here.size > stretch->size)
            *stretch = here;
    }
}

size_t differences_find(const struct operand *output, const void *one, const void *other,
                        struct difference found[DIFFERENCES_MAX])
{
    const size_t size = precision_bytes(output->pattern.precision);
    size_t count = 0;

    if (memcmp(one, other, (size_t)operand_extent(output) * size) == 0)
        return 0;
    memset(found, 0, DIFFERENCES_MAX * sizeof(*found));
    for (size_t batch = 0; batch < output->batch_count; batch++)
        for (size_t column = 0; column < output->columns; column++)
            search_column(output, one, other, batch, column, found);
    for (size_t i = 0; i < DIFFERENCES_MAX; i++)
        if (found[i].size > 0)
            found[count++] = found[i];
    return count;
}
