#include "kernels/clblast/check.h"

#include <stdlib.h>
#include <sys/param.h>

#include "kernels/clblast/buffers.h"
#include "kernels/clblast/differences.h"
#include "kernels/clblast/expected.h"
#include "kernels/clblast/pose.h"
#include "kernels/clblast/rows.h"
#include "kernels/clblast/untouched.h"
#include "tables/base/memory.h"
#include "tables/base/random.h"

enum {
    SAMPLED_RESULTS = 256,
    SAMPLED_LINES = 16, /* rows and columns, if there are many of both */
    SAMPLED_BATCHES = 3,
    SAMPLED_TERMS = 1 << 20, /* in the rows that the CPU gathers, unless that leaves too few */

    QUICK_TERMS = 1 << 21,
    TERMS_PER_RESULT = 16, /* what the rest of a result's comparison costs */
};

struct checker {
    struct operation operation;
    bool thorough;
    struct accuracy *accuracy;
    struct failure *failure;

    char *own_results[CLBLAST_MAX_ARRAYS]; /* of the library's own choice, by operand; or NULL */
    char *results;                         /* the output's buffer */
    size_t checked, wrong;
    struct fault first_wrong;
};

/* The first, the last, and one at random from each of the equal stretches between them. */
static size_t *choose(size_t total, size_t *count)
{
    size_t *chosen;

    *count = MIN(*count, total);
    chosen = memory_new(*count, sizeof(*chosen));
    for (size_t i = 1; i < *count; i++) {
        const size_t start = i * total / *count, end = (i + 1) * total / *count;

        chosen[i] = end == total ? total - 1 : start + random_at(total, i) % (end - start);
    }
    return chosen;
}

static void choose_grid(const struct checker *checker, struct grid *grid)
{
    const struct operation *operation = &checker->operation;
    const size_t height = operand_height(&operation->output);
    const size_t width = operand_width(&operation->output);
    const size_t lines = MIN(SAMPLED_RESULTS, SAMPLED_TERMS / expected_depth(operation));

    *grid = (struct grid){ .row_count = height, .column_count = width };
    if (!checker->thorough) {
        grid->row_count = MAX(SAMPLED_LINES, lines / width);
        grid->column_count = MAX(SAMPLED_LINES, lines / height);
    }
    if (operation->form == FORM_FIND_PLANTED)
        grid->row_count = 1;
    grid->rows = choose(height, &grid->row_count);
    grid->columns = choose(width, &grid->column_count);
}

static ptrdiff_t index_at(const struct checker *checker, const struct grid *grid, size_t nth)
{
    return operand_index(&checker->operation.output, grid->batch,
                         grid->rows[nth / grid->column_count],
                         grid->columns[nth % grid->column_count]);
}

static void judge(struct checker *checker, const struct comparison *comparison, size_t index)
{
    const struct operation *operation = &checker->operation;
    const enum precision precision = operation->call.precision;
    const double error = number_size(comparison->found - comparison->expected) /
                         (comparison->scale + element_types[precision].smallest);
    char found[NUMBER_TEXT_BYTES], expected[NUMBER_TEXT_BYTES];

    checker->checked++;
    accuracy_add(checker->accuracy, error, comparison->tolerance);
    /* Put this way round, a NaN fails. */
    if (error <= comparison->tolerance || checker->wrong++ > 0)
        return;
    number_format(found, precision, comparison->found);
    number_format(expected, precision, comparison->expected);
    if (operation->form == FORM_SOLVE)
        fault_describe(&checker->first_wrong, FAULT_INVALID,
                       "the solution multiplies out to %s at %s[%zu], not %s", expected,
                       operation->output.name, index, found);
    else
        fault_describe(&checker->first_wrong, FAULT_INVALID, "%s[%zu] is %s, not %s",
                       operation->output.name, index, found, expected);
}

static void compare_grid(struct checker *checker, const struct grid *grid)
{
    const size_t count = grid->row_count * grid->column_count;
    AUTO_FREE struct comparison *comparisons = memory_new(count, sizeof(*comparisons));

    expected_compute(&checker->operation, checker->results, grid, comparisons);
    for (size_t i = 0; i < count; i++)
        if (index_at(checker, grid, i) >= 0)
            judge(checker, &comparisons[i], (size_t)index_at(checker, grid, i));
}

static void compare_chosen(struct checker *checker)
{
    const struct operand *output = &checker->operation.output;
    size_t batch_count = checker->thorough ? output->batch_count : SAMPLED_BATCHES;
    AUTO_FREE size_t *batches = choose(output->batch_count, &batch_count);
    struct grid grid;

    choose_grid(checker, &grid);
    for (size_t i = 0; i < batch_count; i++) {
        grid.batch = batches[i];
        compare_grid(checker, &grid);
    }
    free(grid.rows);
    free(grid.columns);
}

/* The sums are exact as a rule, so that nothing differs. Otherwise it may be only rounding, or the
 * library's own choice may be the wrong one. */
static void compare_differing(struct checker *checker, const char *own)
{
    struct difference found[DIFFERENCES_MAX];
    const size_t count = differences_find(&checker->operation.output, checker->results, own, found);

    for (struct difference *at = found; at < found + count; at++)
        compare_grid(checker, &(struct grid){ at->batch, &at->row, &at->column, 1, 1 });
}

/* The caller frees `*elements`, even after a failure. */
static int read_whole(const struct operand *operand, char **elements, struct failure *failure)
{
    const size_t extent = (size_t)operand_extent(operand);

    *elements = calloc(extent, precision_bytes(operand->pattern.precision));
    if (!*elements)
        return fault_set(&failure->fault, FAULT_BUSY, "the host is short of memory for %s",
                         operand->name);
    return buffers_read(operand, 0, extent, *elements, failure);
}

static int compare_output(struct checker *checker)
{
    const struct operand *output = &checker->operation.output;
    const char *own = checker->own_results[output->pattern.seed];
    const int r = read_whole(output, &checker->results, checker->failure);

    if (r == 0)
        compare_chosen(checker);
    if (r == 0 && own && checker->wrong == 0 && checker->operation.form != FORM_FIND_PLANTED)
        compare_differing(checker, own);
    free(checker->results);
    return r;
}

static int compare_outputs(struct checker *checker)
{
    struct operation *operation = &checker->operation;

    if (compare_output(checker) < 0)
        return -1;
    if (operation->form == FORM_SWAP) {
        operation->output = operation->operands[0];
        operation->terms[0].left = operation->operands[1];
        if (compare_output(checker) < 0)
            return -1;
    }
    if (checker->wrong == 0)
        return 0;
    return failure_set(checker->failure, VERDICT_WRONG, "%zu of %zu values checked are wrong; %s",
                       checker->wrong, checker->checked, checker->first_wrong.message);
}

static int run(struct operation *operation, struct failure *failure)
{
    buffers_distrust();
    return buffers_bind(operation, failure)
               ?: clblast_enqueue(&operation->call, 1, failure) ?: buffers_finish(failure);
}

static int run_and_compare(struct checker *checker)
{
    struct operation *operation = &checker->operation;

    if (run(operation, checker->failure) < 0)
        return -1;
    checker->accuracy->problems++;
    for (size_t i = 0; i < operation->operand_count; i++) {
        const struct operand *operand = &operation->operands[i];
        const bool has_other_triangle =
            operation_writes(operation, operand) && operand->structure != STRUCTURE_GENERAL;

        if (untouched_check(operation, operand, checker->thorough || has_other_triangle,
                            checker->failure) < 0)
            return -1;
    }
    return compare_outputs(checker);
}

static int name_call(const struct routine_call *call, enum purpose purpose, struct failure *failure)
{
    char text[CALL_TEXT_BYTES];

    buffers_distrust();
    return failure_wrap(failure, "%s%s", routine_call_format(call, text),
                        purpose == PURPOSE_CHECK_SPACED ? ", with offsets and gaps" : "");
}

int check_call(const struct routine_call *call, enum purpose purpose, struct accuracy *accuracy,
               struct failure *failure)
{
    struct checker checker = { .thorough = true, .accuracy = accuracy, .failure = failure };

    pose_call(&checker.operation, call, purpose);
    return run_and_compare(&checker) == 0 ? 0 : name_call(call, purpose, failure);
}

bool check_is_quick(const struct routine_call *call)
{
    struct operation operation;
    double terms;

    pose_call(&operation, call, PURPOSE_CHECK);
    terms =
        operand_extent(&operation.output) * (double)(expected_depth(&operation) + TERMS_PER_RESULT);
    for (size_t i = 0; i < operation.operand_count; i++)
        terms += operand_extent(&operation.operands[i]);
    return terms <= QUICK_TERMS;
}

static void forget_own_results(struct checker *checker)
{
    for (size_t i = 0; i < COUNT_OF(checker->own_results); i++) {
        free(checker->own_results[i]);
        checker->own_results[i] = NULL;
    }
}

/* A row may be there because the library's own does not run. Then the sample has to do. */
static int run_own_choice(struct checker *checker)
{
    struct operation *operation = &checker->operation;
    struct failure own = { 0 };
    int r = rows_select(&(struct row_set){ 0 }, operation->call.precision, &own)
                ?: run(operation, &own);

    for (size_t i = 0; i < operation->operand_count && r == 0; i++)
        if (operation_writes(operation, &operation->operands[i]))
            r = read_whole(&operation->operands[i], &checker->own_results[i], &own);
    if (r == 0)
        return 0;
    forget_own_results(checker);
    json_decref(own.log);
    checker->accuracy->is_partial = true;
    if (!own.damaged)
        return 0;
    checker->failure->damaged = true;
    return failure_set(checker->failure, VERDICT_UNSUPPORTED, "the library's own choice failed: %s",
                       own.fault.message);
}

int check_large_call(const struct routine_call *call, const struct row_set *rows,
                     struct accuracy *accuracy, struct failure *failure)
{
    struct checker checker = { .accuracy = accuracy, .failure = failure };
    int r;

    pose_call(&checker.operation, call, PURPOSE_CHECK);
    r = run_own_choice(&checker)
            ?: rows_select(rows, call->kind.precision, failure) ?: run_and_compare(&checker);
    forget_own_results(&checker);
    return r == 0 ? 0 : name_call(call, PURPOSE_CHECK, failure);
}
