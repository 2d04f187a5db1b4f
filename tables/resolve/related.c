#include "tables/resolve/related.h"

#include <stdlib.h>

#include "tables/resolve/nearest.h"

struct relative {
    const struct table *table;
    const struct row_group *group;
    uint64_t remoteness;
};

/* The type matters most, then the vendor, the precision, and how far apart the architectures are.
 */
static uint64_t measure_remoteness(const struct row_group *group, const struct identity *device,
                                   enum precision precision)
{
    const struct identity *other = group->devices;
    const unsigned differences = (other->type && other->type != device->type) << 2 |
                                 (other->vendor_key != device->vendor_key) << 1 |
                                 (group->precision && group->precision != precision);

    return (uint64_t)differences << 20 | (unsigned)abs(other->arch_level - device->arch_level);
}

static int compare_relatives(const void *left, const void *right)
{
    const struct relative *a = left, *b = right;

    return (a->remoteness > b->remoteness) - (a->remoteness < b->remoteness);
}

static void add_params(json_t *list, struct map *listed, const struct kernel *kernel,
                       const struct row *row, const struct values *shape)
{
    struct values params;
    struct fault ignored;

    if (row_variant(row, description_space(kernel->description), shape, &params, &ignored) == 0 &&
        !map_put(listed, values_key(&params), list))
        json_array_append_new(list, values_to_json(&params));
}

json_t *related_params(const struct kernel *kernel, const struct identity *device,
                       enum precision precision, const struct values *shape, size_t most)
{
    AUTO_FREE struct relative *relatives = NULL;
    json_t *list = json_array();
    AUTO(map_free) struct map listed = { 0 };
    size_t count = 0;

    for (size_t i = 0; i < kernel->table_count; i++) {
        for (const struct row_group *group = kernel->tables[i]->groups; group;
             group = group->next_in_table) {
            relatives = memory_grow(relatives, count, sizeof(*relatives));
            /* The low bits keep equals in the tables' order. */
            relatives[count] =
                (struct relative){ kernel->tables[i], group,
                                   measure_remoteness(group, device, precision) << 32 | count };
            count++;
        }
    }
    if (relatives)
        qsort(relatives, count, sizeof(*relatives), compare_relatives);
    for (size_t i = 0; i < count && json_array_size(list) < most; i++) {
        const struct row *first = relatives[i].group->first;
        const struct row *nearest = nearest_first(relatives[i].table, relatives[i].group, shape);

        add_params(list, &listed, kernel, nearest ?: first, shape);
        for (const struct row *row = first; row && json_array_size(list) < most; row = row->next)
            if (row->evidence)
                add_params(list, &listed, kernel, row, shape);
    }
    return list;
}
