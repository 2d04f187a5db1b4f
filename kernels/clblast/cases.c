#include "kernels/clblast/cases.h"

#include <string.h>
#include <sys/param.h>

#include "kernels/clblast/check.h"
#include "kernels/clblast/rows.h"
#include "tables/base/memory.h"

#define THRESHOLD_KERNEL "clblast/GemmRoutine"
#define THRESHOLD "XGEMM_MIN_INDIRECT_SIZE"

enum {
    LEAST_TILE = 32,
    NEVER_INDIRECT = 1 << 20,
    /* The CPU's share of checking one shape. A large one gets only some of the flags. */
    MOST_TERMS = 1 << 24,
    TERMS_IN_AN_ELEMENT = 8,
};

/* The parameters whose product is a side of one of a kernel's tiles. */
/* clang-format off */
static const struct {
    const char *kernel, *factors[3];
} tile_sides[] = {
    { "clblast/Xaxpy", { "WGS", "WPT", "VW" } },
    { "clblast/Xdot", { "WGS1", "WGS2" } },
    { "clblast/Xgemv", { "WGS1", "WPT1" } },
    { "clblast/XgemvFast", { "WGS2", "WPT2" } },
    { "clblast/XgemvFastRot", { "WGS3" } },
    { "clblast/TrsvRoutine", { "TRSV_BLOCK_SIZE" } },
    { "clblast/Xger", { "WGS1", "WPT" } }, { "clblast/Xger", { "WGS2", "WPT" } },
    { "clblast/Xgemm", { "MWG" } }, { "clblast/Xgemm", { "NWG" } },
    { "clblast/Xgemm", { "KWG", "KREG" } },
    { "clblast/XgemmDirect", { "WGD" } },
    { "clblast/Xconvgemm", { "WGD" } },
    { "clblast/Copy", { "COPY_DIMX", "COPY_VW" } }, { "clblast/Copy", { "COPY_DIMY", "COPY_WPT" } },
    { "clblast/Pad", { "PAD_DIMX", "PAD_WPTX" } }, { "clblast/Pad", { "PAD_DIMY", "PAD_WPTY" } },
    { "clblast/Transpose", { "TRA_DIM", "TRA_WPT" } },
    { "clblast/Padtranspose", { "PADTRA_TILE", "PADTRA_WPT" } },
};
/* clang-format on */

enum shape {
    SHAPE_RAGGED, /* over one tile, and no multiple of anything */
    SHAPE_WHOLE,
    SHAPE_SPACED, /* small and ragged, with offsets and gaps */
    SHAPE_COUNT,
};

static size_t least_common_multiple(size_t a, size_t b)
{
    size_t multiple = a;

    while (multiple % b != 0)
        multiple += a;
    return multiple;
}

/* A size that is whole in all the rows' tiles, as far as the CPU can afford. */
static size_t choose_tile(const struct routine *routine, const struct row_set *rows)
{
    const bool is_vector = !routine->has_layout && !routine->is_compute_bound;
    const size_t most = routine->is_compute_bound ? 256 : is_vector ? 1 << 20 : 2048;
    size_t tile = LEAST_TILE;

    for (const struct kernel_row *row = rows->rows; row < rows->rows + rows->count; row++) {
        for (size_t i = 0; i < COUNT_OF(tile_sides); i++) {
            double side = 1;

            if (strcmp(tile_sides[i].kernel, row->kernel) != 0)
                continue;
            for (size_t j = 0; j < 3 && tile_sides[i].factors[j]; j++)
                side *= (double)values_get(&row->params, tile_sides[i].factors[j], 1);
            side = fmin(fmax(side, 1), (double)most);
            if (least_common_multiple(tile, (size_t)side) <= most)
                tile = least_common_multiple(tile, (size_t)side);
        }
    }
    return tile;
}

static size_t choose_size(const char *name, size_t place, enum shape shape, size_t tile)
{
    /* clang-format off */
    static const struct {
        const char *name;
        size_t sizes[SHAPE_COUNT];
    } fixed[] = {
        { "batch_count", { 2, 2, 3 } }, { "kl", { 35, 0, 2 } }, { "ku", { 6, 32, 5 } },
        { "channels", { 5, 16, 3 } }, { "height", { 11, 9, 7 } }, { "width", { 14, 17, 5 } },
        { "kernel_h", { 3, 2, 1 } }, { "kernel_w", { 5, 2, 3 } },
    };
    /* clang-format on */
    static const size_t spaced[] = { 37, 19, 23 };

    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        if (strcmp(fixed[i].name, name) == 0)
            return fixed[i].sizes[shape];
    if (shape == SHAPE_WHOLE)
        return tile > LEAST_TILE * 2 ? tile : 2 * tile;
    if (shape == SHAPE_SPACED)
        return spaced[place % COUNT_OF(spaced)];
    /* The last of three is the length of the sums, which need not be long. */
    return place == 2 ? MIN(tile, 64) + 1 : tile + 3 + 4 * place;
}

/* Counts through the layouts and flags. Returns false once `nth` is past the last. */
static bool choose_flags(struct call_kind *kind, size_t nth)
{
    const struct routine *routine = kind->routine;
    const bool is_real = element_types[kind->precision].parts == 1;

    if (routine->has_layout) {
        kind->is_row_major = nth % 2;
        nth /= 2;
    }
    for (size_t i = 0; i < routine_flag_count(routine); i++) {
        const size_t choices = is_real ? 2 : strlen(routine->flags[i]);

        kind->flags[i] = routine->flags[i][nth % choices];
        nth /= choices;
    }
    return nth == 0;
}

static size_t count_flags(struct call_kind kind)
{
    size_t count = 0;

    while (choose_flags(&kind, count))
        count++;
    return count;
}

static double count_terms(const struct routine_call *call)
{
    const struct routine *routine = call->kind.routine;
    double terms = routine->is_compute_bound ? 1 : TERMS_IN_AN_ELEMENT;

    for (size_t i = 0; routine->powers[i]; i++)
        terms *= pow(call->sizes[i] ?: 1, routine->powers[i] - '0');
    return terms;
}

static int check_shape(struct routine_call *call, enum shape shape, size_t tile,
                       struct accuracy *accuracy, struct failure *failure)
{
    const struct routine *routine = call->kind.routine;
    const size_t flag_count = count_flags(call->kind);
    size_t affordable;

    for (size_t i = 0; i < routine_size_count(routine); i++)
        call->sizes[i] = (uint32_t)choose_size(routine->sizes[i], i, shape, tile);
    affordable = (size_t)fmax(MOST_TERMS / count_terms(call), 4);
    for (size_t i = 0; i < MIN(flag_count, affordable); i++) {
        /* Stepping by a number with no factor 2 or 3 reaches them all, and varies each early. */
        choose_flags(&call->kind, i * 11 % flag_count);
        if (check_call(call, shape == SHAPE_SPACED ? PURPOSE_CHECK_SPACED : PURPOSE_CHECK, true,
                       accuracy, failure) < 0)
            return -1;
    }
    return 0;
}

static int check_shapes(const struct routine *routine, enum precision precision,
                        const struct row_set *rows, struct accuracy *accuracy,
                        struct failure *failure)
{
    struct routine_call call = { .kind = { routine, precision } };

    if (rows_select(rows, precision, failure) < 0)
        return -1;
    for (enum shape shape = 0; shape < SHAPE_COUNT; shape++)
        if (check_shape(&call, shape, choose_tile(routine, rows), accuracy, failure) < 0)
            return -1;
    return 0;
}

/* Small calls would never reach Xgemm, so the threshold is forced to each side in turn, unless it
 * is already so extreme that one of the two kernels never runs. */
int cases_check(const struct routine *routine, enum precision precision, const struct row_set *rows,
                struct accuracy *accuracy, struct failure *failure)
{
    struct row_set forced = { .count = 1, .rows[0].kernel = THRESHOLD_KERNEL };
    int64_t threshold = 1;

    if (!routine_reads(routine, THRESHOLD_KERNEL))
        return check_shapes(routine, precision, rows, accuracy, failure);
    for (const struct kernel_row *row = rows->rows; row < rows->rows + rows->count; row++) {
        if (strcmp(row->kernel, THRESHOLD_KERNEL) == 0)
            threshold = values_get(&row->params, THRESHOLD, threshold);
        else if (routine_reads(routine, row->kernel))
            forced.rows[forced.count++] = *row;
    }
    values_set(&forced.rows[0].params, THRESHOLD, 0);
    if (threshold < NEVER_INDIRECT &&
        check_shapes(routine, precision, &forced, accuracy, failure) < 0)
        return -1;
    values_set(&forced.rows[0].params, THRESHOLD, NEVER_INDIRECT);
    return threshold > 0 ? check_shapes(routine, precision, &forced, accuracy, failure) : 0;
}
