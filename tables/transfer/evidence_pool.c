#include "tables/transfer/evidence_pool.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tables/calls/estimate.h"
#include "tables/formats/rows.h"
#include "tables/rows/evidence.h"

enum {
    SIZE_BITS = 32,
};

static struct pooled_kind *kind_for(struct evidence_pool *pool, const struct call_kind *kind)
{
    for (size_t i = 0; i < pool->kind_count; i++)
        if (call_kind_key(&pool->kinds[i].kind) == call_kind_key(kind))
            return &pool->kinds[i];
    pool->kinds = memory_grow(pool->kinds, pool->kind_count, sizeof(*pool->kinds));
    pool->kinds[pool->kind_count] = (struct pooled_kind){ .kind = *kind };
    return &pool->kinds[pool->kind_count++];
}

void evidence_pool_add(struct evidence_pool *pool, json_t *evidence)
{
    const struct evidence *read = NULL;
    struct fault checked_before;
    AUTO(arena_free) struct arena arena = { 0 };

    evidence_from_json(&read, evidence, &arena, &checked_before);
    for (size_t i = 0; read && i < read->kind_count; i++) {
        struct pooled_kind *kind = kind_for(pool, &read->kinds[i].kind);

        for (size_t j = 0; j < read->kinds[i].count; j++) {
            kind->measurements =
                memory_grow(kind->measurements, kind->count, sizeof(*kind->measurements));
            kind->measurements[kind->count++] = read->kinds[i].measurements[j];
        }
    }
}

/* The lowest gain first. Only equal measurements tie. */
static int compare_measurements(const void *left, const void *right)
{
    const struct measurement *a = left, *b = right;

    if (a->gain != b->gain)
        return a->gain < b->gain ? -1 : 1;
    if (a->ms != b->ms)
        return a->ms < b->ms ? -1 : 1;
    return memcmp(a->sizes, b->sizes, sizeof(a->sizes));
}

/* The same for calls whose sizes agree in their leading `bits`. */
static map_key cell_of(const struct measurement *measurement, int bits)
{
    map_key key = KEY_START;

    for (size_t i = 0; i < EVIDENCE_MAX_SIZES; i++) {
        const uint32_t size = measurement->sizes[i];
        const int dropped = SIZE_BITS - __builtin_clz(size | 1) - bits;

        key = key_add_number(key, dropped > 0 ? size >> dropped << dropped : size);
    }
    return key;
}

/* Keeps the first measurement in each cell, and returns how many that is. */
static size_t keep_firsts(struct measurement *all, size_t count, int bits)
{
    AUTO(map_free) struct map cells = { 0 };
    size_t kept = 0;

    for (size_t i = 0; i < count; i++)
        if (!map_put(&cells, cell_of(&all[i], bits), all))
            all[kept++] = all[i];
    return kept;
}

/* A daemon sends all of a row's calls to each program, which searches them for each new size. */
static void settle_kind(struct pooled_kind *kind, size_t *wins_left_out)
{
    struct measurement *all = kind->measurements;
    size_t count, first_win = 0, wins;

    qsort(all, kind->count, sizeof(*all), compare_measurements);
    count = keep_firsts(all, kind->count, SIZE_BITS);
    while (first_win < count && all[first_win].gain <= 1)
        first_win++;
    wins = count - first_win;
    for (int bits = SIZE_BITS - 1; wins > EVIDENCE_MAX_CALLS && bits > 0; bits--)
        wins = keep_firsts(all + first_win, wins, bits);
    kind->count = first_win + wins;
    *wins_left_out += count - kind->count;
}

/* The decimal number that the float was read from. */
static double widen(float value)
{
    char text[32];

    snprintf(text, sizeof(text), "%.*g", FLT_DIG, value);
    return strtod(text, NULL);
}

json_t *evidence_pool_finish(struct evidence_pool *pool, size_t *wins_left_out)
{
    json_auto_t *calls = json_object();
    char text[CALL_TEXT_BYTES];

    for (size_t i = 0; i < pool->kind_count; i++) {
        struct pooled_kind *kind = &pool->kinds[i];

        settle_kind(kind, wins_left_out);
        for (size_t j = 0; j < kind->count; j++) {
            const struct measurement *each = &kind->measurements[j];
            const struct routine_call call = measurement_call(each, &kind->kind);

            json_object_set_new(calls, routine_call_format(&call, text),
                                json_pack("[ff]", widen(each->gain), widen(each->ms)));
        }
    }
    evidence_pool_free(pool);
    return rows_sorted_map(calls);
}

void evidence_pool_free(struct evidence_pool *pool)
{
    for (size_t i = 0; i < pool->kind_count; i++)
        free(pool->kinds[i].measurements);
    free(pool->kinds);
    *pool = (struct evidence_pool){ 0 };
}
