#include "kernels/clblast/untouched.h"

#include <string.h>

#include "kernels/clblast/buffers.h"
#include "kernels/run/element.h"
#include "tables/base/memory.h"

/* Makes the elements that the call may write, and the planted ones, what they should be. */
static void allow_changes(const struct operation *operation, const struct operand *operand,
                          const char *found, char *given)
{
    const size_t size = precision_bytes(operand->pattern.precision);
    const size_t height = operand_height(operand), count = height * operand_width(operand);

    for (size_t i = 0; i < operand_planted_count(operand); i++)
        element_write(operand->pattern.precision, given, operand_planted_index(operand, i),
                      operand->planted);
    if (!operation_writes(operation, operand))
        return;
    for (size_t i = 0; i < count * operand->batch_count; i++) {
        const ptrdiff_t index = operand_index(operand, i / count, i % height, i % count / height);

        if (index >= 0)
            memcpy(given + (size_t)index * size, found + (size_t)index * size, size);
    }
}

int untouched_check(const struct operation *operation, const struct operand *operand, bool thorough,
                    struct failure *failure)
{
    const size_t size = precision_bytes(operand->pattern.precision);
    const size_t extent = (size_t)operand_extent(operand), end = extent + OPERAND_TAIL;
    const size_t first = thorough ? 0 : extent;
    AUTO_FREE char *found = memory_new(end, size), *given = memory_new(end - first, size);
    int r = buffers_read(operand, first, end - first, found, failure);

    pattern_generate(&operand->pattern, first, end - first, given);
    if (thorough)
        allow_changes(operation, operand, found, given);
    if (r == 0 &&
        memcmp(found + extent * size, given + (extent - first) * size, OPERAND_TAIL * size) != 0) {
        failure->damaged = true;
        r = failure_set(failure, VERDICT_WRONG, "the call wrote past the end of %s", operand->name);
    }
    if (r == 0 && memcmp(found + first * size, given, (extent - first) * size) != 0)
        r = failure_set(failure, VERDICT_WRONG,
                        "the call changed elements of %s that are not its results", operand->name);
    return r;
}
