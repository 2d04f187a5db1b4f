#include "kernels/clblast/case_sizes.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "tables/base/memory.h"

/* The largest tiles that the CPU can afford to check. No search space has larger ones. */
enum {
    LEAST_TILE = 32,
    MOST_IN_A_PRODUCT = 256,
    MOST_IN_A_MATRIX = 2048,
    MOST_IN_A_STRIP = 1 << 14, /* on the long side, if the other is short */
    MOST_IN_A_VECTOR = 1 << 20,
};

/* The parameters whose product is a side of one of a kernel's tiles. */
struct side {
    const char *kernel, *factors[4];
};

/* clang-format off */
static const struct side sides[] = {
    { "clblast/Xaxpy", { "WGS", "WPT", "VW" } },
    { "clblast/Xdot", { "WGS1", "WGS2" } },
    { "clblast/Xgemv", { "WGS1", "WPT1" } },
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

static const struct side
    fast_rows = { "clblast/XgemvFast", { "WGS2", "WPT2" } },
    fast_group = { "clblast/XgemvFast", { "WGS2" } },
    rotated_rows = { "clblast/XgemvFastRot", { "WGS3", "WPT3" } },
    rotated_group = { "clblast/XgemvFastRot", { "WGS3" } };

/* Sizes that are not tiled. At CASE_WHOLE, the image has 8 by 16 patches of 64 elements. */
static const struct {
    const char *name;
    uint32_t sizes[CASE_HALVES];
} fixed[] = {
    { "batch_count", { 2, 2, 3 } }, { "kl", { 35, 0, 2 } }, { "ku", { 6, 32, 5 } },
    { "channels", { 5, 16, 3 } }, { "height", { 37, 9, 7 } }, { "width", { 41, 17, 5 } },
    { "kernel_h", { 3, 2, 1 } }, { "kernel_w", { 5, 2, 3 } },
};
/* clang-format on */

static size_t side_length(const struct side *side, const struct row_set *rows, size_t most)
{
    const struct values *params = row_set_find(rows, side->kernel);
    double length = 1;

    if (!params)
        return LEAST_TILE;
    for (const char *const *factor = side->factors; *factor; factor++)
        length *= (double)values_get(params, *factor, 1);
    return (size_t)fmin(fmax(length, 1), (double)most);
}

static size_t least_common_multiple(size_t a, size_t b)
{
    size_t multiple = a;

    while (multiple % b != 0)
        multiple += a;
    return multiple;
}

/* A size that is whole in all the rows' tiles, as far as `most` allows. */
static size_t common_tile(const struct row_set *rows, size_t most)
{
    size_t tile = 1;

    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        const size_t multiple = least_common_multiple(tile, side_length(&sides[i], rows, most));

        if (row_set_find(rows, sides[i].kernel) && multiple <= most)
            tile = multiple;
    }
    return tile < LEAST_TILE ? roundup(LEAST_TILE, tile) : tile;
}

/* Two tiles, so that a second work-group runs, unless even one is large. */
static uint32_t whole(size_t tile, size_t most)
{
    return (uint32_t)(tile <= most / 4 ? 2 * tile : tile);
}

/* A reduction's grid comes round again only after two tiles, and SYRK skips only the tiles that
 * are two or more from the diagonal. */
static bool needs_third_tile(const struct routine *routine)
{
    return routine_reads(routine, "clblast/Xdot") ||
           (routine_reads(routine, "clblast/Xgemm") &&
            !routine_reads(routine, "clblast/GemmRoutine"));
}

static uint32_t tiled_size(const struct routine *routine, size_t place, enum case_shape shape,
                           const struct row_set *rows)
{
    static const uint32_t spaced[] = { 37, 19, 23 };
    size_t most = routine->has_layout ? MOST_IN_A_MATRIX : MOST_IN_A_VECTOR, tile;

    if (routine->is_compute_bound)
        most = MOST_IN_A_PRODUCT;
    tile = common_tile(rows, most);
    if (shape == CASE_SPACED)
        return spaced[place % COUNT_OF(spaced)];
    if (shape == CASE_WHOLE)
        return whole(tile, most);
    if (shape == CASE_HALVES)
        return (uint32_t)(tile + tile / 2);
    /* The sums of a product need not be long. */
    if (routine->is_compute_bound && strcmp(routine->sizes[place], "k") == 0)
        return (uint32_t)MIN(tile, 64) + 1;
    return (uint32_t)((needs_third_tile(routine) ? 2 * tile : tile) + 3 + 4 * place);
}

/* The layout and the transpose decide which of GEMV's fast kernels may run. A row-major,
 * transposed call is square: at other sizes CLBlast is wrong for any row with WPT2 above 1, even
 * its own, and a constraint keeps ours away from it. */
static void fit_fast_gemv(struct routine_call *call, const struct row_set *rows)
{
    const bool is_rotated = call->kind.is_row_major == (call->kind.flags[0] == 'N');
    const struct side *down = is_rotated ? &rotated_rows : &fast_rows;
    const struct side *group = is_rotated ? &rotated_group : &fast_group;

    call->sizes[0] = whole(side_length(down, rows, MOST_IN_A_STRIP), MOST_IN_A_STRIP);
    call->sizes[1] = 3 * (uint32_t)side_length(group, rows, MOST_IN_A_MATRIX);
    if (call->kind.is_row_major && !is_rotated)
        call->sizes[0] = call->sizes[1];
}

bool case_sizes_choose(struct routine_call *call, enum case_shape shape, const struct row_set *rows)
{
    const struct routine *routine = call->kind.routine;

    if (shape == CASE_HALVES && (!routine_reads(routine, "clblast/Xaxpy") || routine->sizes[1]))
        return false;
    for (size_t i = 0; i < routine_size_count(routine); i++) {
        call->sizes[i] = tiled_size(routine, i, shape, rows);
        for (size_t j = 0; j < COUNT_OF(fixed); j++)
            if (strcmp(fixed[j].name, routine->sizes[i]) == 0)
                call->sizes[i] = fixed[j].sizes[shape];
    }
    if (shape == CASE_WHOLE && strcmp(routine->name, "gemv") == 0)
        fit_fast_gemv(call, rows);
    return true;
}
