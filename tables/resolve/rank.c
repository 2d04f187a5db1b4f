#include "tables/resolve/rank.h"

#include <stdlib.h>
#include <string.h>

#include "tables/resolve/nearest.h"

/* The order within one file. */
enum rung {
    RUNG_DEVICE_UNDER_ARCH,
    RUNG_ARCH,
    RUNG_TIER,
    RUNG_ARCH_AS_DEVICE,
    RUNG_DEVICE,
    RUNG_OLDEST_TIER,
    RUNG_VENDOR,
    RUNG_DEFAULT,
    RUNG_FOREIGN_TIER,
};

static const enum match match_of_rung[] = {
    [RUNG_DEVICE_UNDER_ARCH] = MATCH_DEVICE,
    [RUNG_ARCH] = MATCH_ARCH,
    [RUNG_TIER] = MATCH_ARCH,
    [RUNG_ARCH_AS_DEVICE] = MATCH_ARCH,
    [RUNG_DEVICE] = MATCH_DEVICE,
    [RUNG_OLDEST_TIER] = MATCH_VENDOR,
    [RUNG_VENDOR] = MATCH_VENDOR,
    [RUNG_DEFAULT] = MATCH_DEFAULT,
    [RUNG_FOREIGN_TIER] = MATCH_DEFAULT,
};

struct collector {
    struct ranking *ranking;
    const struct target *target;
    enum precision precision;
    map_key cut_name_key, family_key, arch_as_name_key; /* or zero */
    const struct table *table;
    uint32_t file, table_place;
};

static bool fits_precision(const struct collector *collector, const struct row_group *group)
{
    return !group->precision || group->precision == collector->precision;
}

static bool fits_maker(const struct identity *row, const struct identity *device)
{
    return (!row->vendor_key || row->vendor_key == device->vendor_key) &&
           (!row->type || row->type == device->type);
}

static bool fits(const struct collector *collector, const struct row_group *group)
{
    const struct identity *row = group->devices, *device = &collector->target->identity;

    return fits_precision(collector, group) && fits_maker(row, device) &&
           (!row->arch_key || row->arch_key == device->arch_key);
}

static struct candidate *add(struct collector *collector, const struct row_group *group,
                             enum rung rung)
{
    struct ranking *ranking = collector->ranking;
    const struct identity *row = group->devices;

    if (ranking->count == ranking->capacity) {
        ranking->capacity = 2 * ranking->capacity + 16;
        ranking->candidates = memory_check(
            reallocarray(ranking->candidates, ranking->capacity, sizeof(struct candidate)));
    }
    ranking->candidates[ranking->count] = (struct candidate){
        .table = collector->table,
        .group = group,
        .match = match_of_rung[rung],
        .origin = collector->table->file->origin,
        .standing = match_of_rung[rung],
        .file = collector->file,
        .rung = rung,
        .vagueness = !row->vendor + !row->type + !group->precision,
        .table_place = collector->table_place,
        .row_place = group->first->number,
    };
    return &ranking->candidates[ranking->count++];
}

/* One driver calls a card's architecture "Ellesmere", and another "gfx803". */
static bool fits_named(const struct collector *collector, const struct row_group *group)
{
    const struct identity *row = group->devices, *device = &collector->target->identity;

    return row->name && fits_precision(collector, group) && fits_maker(row, device) &&
           (!device->brand_key || !row->brand_key || device->brand_key == row->brand_key) &&
           (!row->arch_key ||
            names_numbered_arch(row->arch_key) == names_numbered_arch(device->arch_key));
}

static void add_named_group(struct collector *collector, const struct row_group *group)
{
    const struct target *target = collector->target;
    const struct identity *row = group->devices;
    /* CLBlast's order is for files. A pin for a device outranks one for its architecture. */
    const bool is_first = row->arch || collector->table->file->origin != ORIGIN_TABLE;
    struct candidate *candidate =
        add(collector, group, is_first ? RUNG_DEVICE_UNDER_ARCH : RUNG_DEVICE);

    if (strcmp(row->name, target->spelling) == 0)
        return;
    if (row->cased_key == target->cased_key)
        candidate->spelling = 1;
    else /* a family's row comes after its member's own */
        candidate->spelling = row->name_key == target->identity.name_key ? 2 : 3;
}

static void add_named(struct collector *collector, map_key key)
{
    for (const struct row_group *group = table_groups(collector->table, key); group;
         group = group->next_indexed)
        if (fits_named(collector, group))
            add_named_group(collector, group);
}

/* A row for "H100" is for every H100. But a driver may call one model "NVIDIA H100", so a row with
 * a brand word answers only to that name. */
static void add_family(struct collector *collector)
{
    const bool is_asked = collector->target->spelling_key == collector->family_key;

    for (const struct row_group *group = table_groups(collector->table, collector->family_key);
         group; group = group->next_indexed)
        if ((is_asked || !group->devices->brand_key) && fits_named(collector, group))
            add_named_group(collector, group);
}

static void add_unnamed(struct collector *collector, map_key key, enum rung rung)
{
    for (const struct row_group *group = table_groups(collector->table, key); group;
         group = group->next_indexed)
        if (!group->devices->name && fits(collector, group))
            add(collector, group, rung);
}

static void add_arch_as_device(struct collector *collector)
{
    for (const struct row_group *group =
             table_groups(collector->table, collector->arch_as_name_key);
         group; group = group->next_indexed)
        if (group->devices->name && !group->devices->arch && fits(collector, group))
            add(collector, group, RUNG_ARCH_AS_DEVICE);
}

/* One tier applies: the newest not above the device's, else the vendor's oldest. Another vendor's
 * oldest is the last resort, as such tables have no default row. */
static struct tier {
    enum rung rung;
    int level;
} grade_tier(const struct identity *tier, const struct identity *device)
{
    if (tier->vendor_key != device->vendor_key || (device->type && !fits_maker(tier, device)))
        return (struct tier){ RUNG_FOREIGN_TIER, tier->arch_level };
    if (tier->arch_level > device->arch_level)
        return (struct tier){ RUNG_OLDEST_TIER, tier->arch_level };
    return (struct tier){ RUNG_TIER, -tier->arch_level };
}

static void add_tier(struct collector *collector)
{
    const struct row_group *tiers = table_groups(collector->table, TABLE_KEY_TIERS), *group;
    const struct identity *device = &collector->target->identity;
    struct tier best = { RUNG_FOREIGN_TIER, INT32_MAX };

    for (group = tiers; group; group = group->next_indexed) {
        const struct tier tier = grade_tier(group->devices, device);

        if (fits_precision(collector, group) &&
            (tier.rung < best.rung || (tier.rung == best.rung && tier.level < best.level)))
            best = tier;
    }
    for (group = tiers; group; group = group->next_indexed) {
        const struct tier tier = grade_tier(group->devices, device);

        if (fits_precision(collector, group) && tier.rung == best.rung && tier.level == best.level)
            add(collector, group, tier.rung);
    }
}

static void add_table(struct collector *collector)
{
    const struct identity *device = &collector->target->identity;

    if (device->name)
        add_named(collector, device->name_key);
    if (collector->cut_name_key)
        add_named(collector, collector->cut_name_key);
    if (collector->family_key && collector->family_key != device->name_key)
        add_family(collector);
    if (collector->table->has_tiers)
        add_tier(collector);
    else if (device->arch)
        add_unnamed(collector, device->arch_key, RUNG_ARCH);
    if (collector->arch_as_name_key)
        add_arch_as_device(collector);
    if (device->vendor)
        add_unnamed(collector, device->vendor_key, RUNG_VENDOR);
    add_unnamed(collector, TABLE_KEY_DEFAULT, RUNG_DEFAULT);
}

/* Within a file, a device's row under no architecture comes after the architecture's row.
 * Against other files, it then counts only as a match of the architecture. */
static void settle_file(struct candidate *first, struct candidate *end, const struct values *shape)
{
    for (struct candidate *device = first; device < end; device++)
        for (const struct candidate *arch = first; device->rung == RUNG_DEVICE && arch < end;
             arch++)
            if (arch->rung == RUNG_ARCH && nearest_first(arch->table, arch->group, shape))
                device->standing = MATCH_ARCH;
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;

#define BY(field) ((a->field > b->field) - (a->field < b->field))
    return BY(origin) ?: BY(standing) ?: BY(group->is_guess) ?: BY(file)        ?: BY(rung) ?: BY(spelling)
                           ?: BY(vagueness) ?: BY(table_place) ?: BY(row_place);
#undef BY
}

void ranking_fill(struct ranking *ranking, const struct kernel *kernel, const struct target *target,
                  enum precision precision, const struct values *shape)
{
    struct collector collector = { .ranking = ranking, .target = target, .precision = precision };
    size_t file_start = 0;

    ranking->count = 0;
    collector.cut_name_key = identity_cut_name_key(&target->identity);
    collector.family_key = target->identity.family_key;
    collector.arch_as_name_key = identity_arch_as_name_key(&target->identity);
    for (size_t i = 0; i < kernel->table_count; i++) {
        collector.table = kernel->tables[i];
        collector.table_place = (uint32_t)i;
        add_table(&collector);
        if (i + 1 == kernel->table_count || kernel->tables[i + 1]->file != collector.table->file) {
            if (ranking->count - file_start > 1)
                settle_file(ranking->candidates + file_start, ranking->candidates + ranking->count,
                            shape);
            file_start = ranking->count;
            collector.file++;
        }
    }
    if (ranking->count > 1)
        qsort(ranking->candidates, ranking->count, sizeof(struct candidate), compare_candidates);
}

void ranking_free(struct ranking *ranking)
{
    free(ranking->candidates);
    *ranking = (struct ranking){ 0 };
}

const char *match_name(enum match match)
{
    static const char *const names[] = { "device", "arch", "vendor", "default" };

    return names[match];
}
