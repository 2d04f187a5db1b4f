#include "tables/rows/shape_index.h"

#include <stdlib.h>

enum {
    LEAST_ROWS = 32, /* fewer are as quickly read */
};

static size_t count_sizes(const struct shape_index *index, size_t axis)
{
    AUTO(map_free) struct map sizes = { 0 };

    for (size_t i = 0; i < index->shaped_count; i++)
        map_put(&sizes, key_add_number(KEY_START, (uint64_t)index->rows[i]->numbers[axis]), &sizes);
    return sizes.count;
}

static int compare_rows(const void *left, const void *right, void *axis)
{
    const int64_t a = (*(const struct row *const *)left)->numbers[*(size_t *)axis];
    const int64_t b = (*(const struct row *const *)right)->numbers[*(size_t *)axis];

    return (a > b) - (a < b);
}

static void sort_shaped(struct shape_index *index)
{
    size_t most = 0;

    for (size_t axis = 0; axis < index->rows[0]->shape->count; axis++) {
        const size_t sizes = count_sizes(index, axis);

        if (sizes > most) {
            most = sizes;
            index->axis = axis;
        }
    }
    qsort_r(index->rows, index->shaped_count, sizeof(*index->rows), compare_rows, &index->axis);
}

const struct shape_index *shape_index_build(const struct row *first, struct arena *arena)
{
    const struct columns *axes = NULL;
    size_t shaped = 0, count = 0;
    struct shape_index *index;

    for (const struct row *row = first; row; row = row->next, count++) {
        axes = axes ?: row->shape;
        if (row->shape && row->shape != axes)
            return NULL;
        shaped += row->shape != NULL;
    }
    if (shaped < LEAST_ROWS)
        return NULL;
    index = arena_new(arena, 1, sizeof(*index) + count * sizeof(*index->rows));
    index->count = shaped;
    for (const struct row *row = first; row; row = row->next)
        index->rows[row->shape ? index->shaped_count++ : index->count++] = row;
    sort_shaped(index);
    return index;
}

size_t shape_index_find(const struct shape_index *index, int64_t size)
{
    size_t low = 0, high = index->shaped_count;

    while (low < high) {
        const size_t middle = low + (high - low) / 2;

        if (index->rows[middle]->numbers[index->axis] < size)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
