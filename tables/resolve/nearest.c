#include "tables/resolve/nearest.h"

#define ALL_ONES (~(unsigned __int128)0)

/* The `high` of rows that are not ordered by distance, and so come after all that are. */
enum {
    HIGH_BY_SIZE = 16,
    HIGH_NO_SHAPE,
};

/* The best row of one step so far. */
struct choice {
    const struct row *row;
    struct distance distance;
};

static void align_asked(struct nearest *walk, const struct columns *columns)
{
    walk->columns = columns;
    walk->shares_an_axis = false;
    for (size_t i = 0; i < columns->count; i++) {
        walk->sizes[i] = values_get(walk->asked, columns->names[i], -1);
        walk->is_exact[i] = walk->exact && values_get(walk->exact, columns->names[i], 0);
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

static bool is_in_range(const struct nearest *walk, size_t axis, uint64_t own)
{
    const uint64_t asked = (uint64_t)walk->sizes[axis];

    /* A table without shape keys holds rows that were each tuned at one shape. */
    if (!walk->table->shape_keys)
        return walk->is_exact[axis] ? asked == own : asked <= 2 * own && own <= 2 * asked;
    return axis >= walk->table->equal_keys || asked == own;
}

static unsigned __int128 squared_gap(const struct nearest *walk, size_t axis, int64_t own)
{
    const __int128 gap = (__int128)walk->sizes[axis] - own;

    return (unsigned __int128)(gap * gap);
}

/* False if the row does not answer for this shape at all. */
static bool measure(struct nearest *walk, const struct row *row, struct distance *distance)
{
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
        if (walk->sizes[i] < 0)
            continue;
        if (!is_in_range(walk, i, (uint64_t)row->numbers[i]))
            return false;
        distance->high += __builtin_add_overflow(
            distance->low, squared_gap(walk, i, row->numbers[i]), &distance->low);
    }
    return true;
}

static bool is_nearer(struct distance a, struct distance b)
{
    return a.high != b.high ? a.high < b.high : a.low < b.low;
}

static bool comes_before(const struct choice *a, const struct choice *b)
{
    if (is_nearer(a->distance, b->distance))
        return true;
    return !is_nearer(b->distance, a->distance) && a->row->number < b->row->number;
}

static void consider(struct nearest *walk, const struct row *row, struct choice *best)
{
    const struct choice last = { walk->last, walk->last_distance };
    struct choice each = { .row = row };

    if (measure(walk, row, &each.distance) && (!best->row || comes_before(&each, best)) &&
        (!last.row || comes_before(&last, &each)) &&
        (!walk->accepts || walk->accepts(walk->context, row)))
        *best = each;
}

/* Whether the index's axis alone rules out this row, and so all that lie beyond it. */
static bool is_too_far(const struct nearest *walk, const struct row *row, const struct choice *best)
{
    const size_t axis = walk->group->shapes->axis;
    const struct distance least = { 0, squared_gap(walk, axis, row->numbers[axis]) };

    return !is_in_range(walk, axis, (uint64_t)row->numbers[axis]) ||
           (best->row && is_nearer(best->distance, least));
}

/* Works outwards from the size that was asked for. False if the request lacks the index's axis. */
static bool search_index(struct nearest *walk, struct choice *best)
{
    const struct shape_index *index = walk->group->shapes;
    size_t start;

    align_asked(walk, index->rows[0]->shape);
    if (walk->sizes[index->axis] < 0)
        return false;
    start = shape_index_find(index, walk->sizes[index->axis]);
    for (size_t i = start; i < index->shaped_count && !is_too_far(walk, index->rows[i], best); i++)
        consider(walk, index->rows[i], best);
    for (size_t i = start; i > 0 && !is_too_far(walk, index->rows[i - 1], best); i--)
        consider(walk, index->rows[i - 1], best);
    for (size_t i = index->shaped_count; i < index->count; i++)
        consider(walk, index->rows[i], best);
    return true;
}

const struct row *nearest_next(struct nearest *walk)
{
    struct choice best = { 0 };

    if (!walk->group->shapes || !search_index(walk, &best))
        for (const struct row *row = walk->group->first; row; row = row->next)
            consider(walk, row, &best);
    if (best.row) {
        walk->last = best.row;
        walk->last_distance = best.distance;
    }
    return best.row;
}

const struct row *nearest_first(const struct table *table, const struct row_group *group,
                                const struct values *asked)
{
    return nearest_next(&(struct nearest){ .table = table, .group = group, .asked = asked });
}
