#include "tables/nearest.h"

#include <limits.h>

#define ALL_ONES (~(unsigned __int128)0)

/* The `high` of rows that are not ordered by distance, and so come after all that are. */
enum {
    HIGH_BY_SIZE = 16,
    HIGH_NO_SHAPE,
};

void nearest_start(struct nearest *walk, const struct table *table, const struct row_group *group,
                   const struct values *asked)
{
    *walk = (struct nearest){ .table = table, .group = group, .asked = asked };
}

static void align_asked(struct nearest *walk, const struct columns *columns)
{
    walk->columns = columns;
    walk->shares_an_axis = false;
    for (size_t i = 0; i < columns->count; i++) {
        walk->sizes[i] = values_get(walk->asked, columns->names[i], -1);
        walk->shares_an_axis |= walk->sizes[i] >= 0;
    }
}

static struct distance largest_first(const struct row *row)
{
    unsigned __int128 volume = 1;

    for (size_t i = 0; i < row->shape->count; i++)
        if (__builtin_mul_overflow(volume, (uint64_t)row->numbers[i], &volume))
            return (struct distance){ HIGH_BY_SIZE, 0 };
    return (struct distance){ HIGH_BY_SIZE, ALL_ONES - volume };
}

/* False if the row does not answer for this shape at all. */
static bool measure(struct nearest *walk, const struct row *row, struct distance *distance)
{
    /* A table without shape keys holds rows that were each tuned at one shape. */
    const bool only_near = !walk->table->shape_keys;

    *distance = (struct distance){ row->shape ? 0 : HIGH_NO_SHAPE, 0 };
    if (!row->shape) {
        /* A pin or a winner without a shape is meant for all sizes, and so suits a request that
         * names none better than one that was made for a particular size. */
        if (walk->asked->count == 0 && walk->table->file->origin != ORIGIN_TABLE)
            distance->high = 0;
        /* Tuning calls leaves several such winners, and the newest answers. */
        if (walk->table->file->origin == ORIGIN_TUNED)
            distance->low = UINT32_MAX - row->number;
        return true;
    }
    if (row->shape != walk->columns)
        align_asked(walk, row->shape);
    if (!walk->shares_an_axis) {
        *distance = largest_first(row);
        return true;
    }
    for (size_t i = 0; i < row->shape->count; i++) {
        const uint64_t asked = (uint64_t)walk->sizes[i], own = (uint64_t)row->numbers[i];
        const uint64_t gap = asked > own ? asked - own : own - asked;

        if (walk->sizes[i] < 0)
            continue;
        if (only_near ? asked > 2 * own || own > 2 * asked : i < walk->table->equal_keys && gap)
            return false;
        distance->high +=
            __builtin_add_overflow(distance->low, (unsigned __int128)gap * gap, &distance->low);
    }
    return true;
}

static bool is_nearer(struct distance a, struct distance b)
{
    return a.high != b.high ? a.high < b.high : a.low < b.low;
}

static bool was_returned(const struct nearest *walk, const struct row *row,
                         struct distance distance)
{
    if (!walk->last || is_nearer(walk->last_distance, distance))
        return false;
    return is_nearer(distance, walk->last_distance) || row->number <= walk->last->number;
}

const struct row *nearest_next(struct nearest *walk)
{
    struct distance least = { UINT_MAX, 0 }, distance;
    const struct row *best = NULL;

    for (const struct row *row = walk->group->first; row; row = row->next) {
        if (measure(walk, row, &distance) && is_nearer(distance, least) &&
            !was_returned(walk, row, distance)) {
            best = row;
            least = distance;
        }
    }
    if (best) {
        walk->last = best;
        walk->last_distance = least;
    }
    return best;
}
