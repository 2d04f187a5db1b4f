#include "kernels/clblast/cases.h"

#include <string.h>

#include "kernels/clblast/case_sizes.h"
#include "kernels/clblast/check.h"
#include "kernels/clblast/rows.h"
#include "tables/base/memory.h"

#define THRESHOLD "XGEMM_MIN_INDIRECT_SIZE"

enum {
    NEVER_INDIRECT = 1 << 20,
    /* The CPU's share of checking one shape. A large one gets only some of the flags. */
    MOST_TERMS = 1 << 25,
    TERMS_IN_AN_ELEMENT = 8,
    FEWEST_FLAGS = 6, /* all of GEMV's, which choose between its kernels */
    /* A step with no factor 2 or 3 reaches every combination, and varies each flag early. */
    FLAG_STEP = 11,
};

/* Rows that compile quickly and are right in every routine. */
/* clang-format off */
static const struct kernel_row plain_rows[] = {
    { KERNEL_THRESHOLD, { 1, { THRESHOLD }, { 0 } } },
    { "clblast/Xgemm",
      { 16, { "KWG", "MWG", "NWG", "MDIMA", "MDIMC", "NDIMB", "NDIMC", "KREG", "KWI", "VWM", "VWN",
              "GEMMK", "SA", "SB", "STRM", "STRN" },
            { 4, 4, 4, 4, 4, 4, 4, 1, 1, 1, 1, 0, 0, 0, 0, 0 } } },
    { "clblast/XgemmDirect",
      { 10, { "WGD", "KWID", "MDIMAD", "MDIMCD", "NDIMBD", "NDIMCD", "VWMD", "VWND", "PADA", "PADB" },
            { 1, 1, 1, 1, 1, 1, 1, 1, 0, 0 } } },
};
/* clang-format on */

static size_t count_flags(struct call_kind kind)
{
    size_t count = 0;

    while (call_kind_enumerate(&kind, count))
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

/* Each shape goes on with the flags where the one before it stopped. */
static int check_shapes(const struct call_kind *kind, const struct row_set *rows,
                        struct accuracy *accuracy, struct failure *failure)
{
    const size_t flag_count = count_flags(*kind);
    struct routine_call call = { .kind = *kind };
    size_t turn = 0;

    if (rows_select(rows, kind->precision, failure) < 0)
        return -1;
    for (enum case_shape shape = 0; shape < CASE_SHAPE_COUNT; shape++) {
        const enum purpose purpose = shape == CASE_SPACED ? PURPOSE_CHECK_SPACED : PURPOSE_CHECK;
        double terms = 0;

        for (size_t i = 0; i < flag_count && (i < FEWEST_FLAGS || terms < MOST_TERMS); i++) {
            call_kind_enumerate(&call.kind, turn++ * FLAG_STEP % flag_count);
            if (!case_sizes_choose(&call, shape, rows))
                break;
            if (check_call(&call, purpose, accuracy, failure) < 0)
                return -1;
            terms += count_terms(&call);
        }
    }
    return 0;
}

static void set_row(struct row_set *set, const struct routine *routine,
                    const struct kernel_row *row)
{
    size_t at = 0;

    if (!routine_reads(routine, row->kernel))
        return;
    while (at < set->count && strcmp(set->rows[at].kernel, row->kernel) != 0)
        at++;
    set->rows[at] = *row;
    set->count += at == set->count;
}

/* Whether the set has rows, but only of the kernels that prepare for a product. */
static bool has_only_helpers(const struct row_set *set)
{
    for (size_t i = 0; i < COUNT_OF(plain_rows); i++)
        if (row_set_find(set, plain_rows[i].kernel))
            return false;
    return set->count > 0;
}

static int check_at_threshold(const struct call_kind *kind, struct row_set *rows, int64_t threshold,
                              struct accuracy *accuracy, struct failure *failure)
{
    set_row(rows, kind->routine,
            &(struct kernel_row){ KERNEL_THRESHOLD, { 1, { THRESHOLD }, { threshold } } });
    return check_shapes(kind, rows, accuracy, failure);
}

int cases_check(const struct routine *routine, enum precision precision, const struct row_set *rows,
                struct accuracy *accuracy, struct failure *failure)
{
    const struct call_kind kind = { .routine = routine, .precision = precision };
    const struct values *given;
    struct row_set used = { 0 };
    int64_t threshold;

    for (size_t i = 0; i < rows->count; i++)
        set_row(&used, routine, &rows->rows[i]);
    /* The library's own Xgemm row can be wrong in SYRK, and a helper is not to blame for that. */
    if (has_only_helpers(&used))
        for (size_t i = 0; i < COUNT_OF(plain_rows); i++)
            set_row(&used, routine, &plain_rows[i]);
    if (!routine_reads(routine, KERNEL_THRESHOLD))
        return check_shapes(&kind, &used, accuracy, failure);

    /* Small calls would never reach Xgemm, so the threshold is forced to each side in turn, unless
     * it is already so extreme that one of the two kernels never runs. */
    given = row_set_find(&used, KERNEL_THRESHOLD);
    threshold = given ? values_get(given, THRESHOLD, 1) : 1;
    if (threshold < NEVER_INDIRECT && check_at_threshold(&kind, &used, 0, accuracy, failure) < 0)
        return -1;
    return threshold > 0 ? check_at_threshold(&kind, &used, NEVER_INDIRECT, accuracy, failure) : 0;
}
