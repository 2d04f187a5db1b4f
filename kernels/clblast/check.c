#include "kernels/clblast/check.h"

#include <stdlib.h>
#include <sys/param.h>

#include "kernels/clblast/buffers.h"
#include "kernels/clblast/expected.h"
#include "kernels/clblast/pose.h"
#include "kernels/clblast/untouched.h"
#include "tables/base/memory.h"
#include "tables/base/random.h"

enum {
    SAMPLED_RESULTS = 256,
    SAMPLED_LINES = 16, /* rows and columns, if there are many of both */
    SAMPLED_BATCHES = 3,
    SAMPLED_TERMS = 1 << 20, /* in the rows that the CPU gathers, unless that leaves too few */
    READ_AT_ONCE_BYTES = 4 << 20,
};

struct checker {
    struct operation operation;
    bool thorough;
    struct accuracy *accuracy;
    struct failure *failure;

    char *results; /* the output's buffer; the pages that nothing is read into cost nothing */
    bool has_all_results;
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

static int read_grid(struct checker *checker, const struct grid *grid)
{
    for (size_t i = 0; i < grid->row_count * grid->column_count; i++) {
        const ptrdiff_t index = index_at(checker, grid, i);

        if (index >= 0 && buffers_read(&checker->operation.output, (size_t)index, 1,
                                       checker->results, checker->failure) < 0)
            return -1;
    }
    return 0;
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

static int compare_grid(struct checker *checker, const struct grid *grid)
{
    const size_t count = grid->row_count * grid->column_count;
    struct comparison *comparisons;

    if (!checker->has_all_results && read_grid(checker, grid) < 0)
        return -1;
    comparisons = memory_new(count, sizeof(*comparisons));
    expected_compute(&checker->operation, checker->results, grid, comparisons);
    for (size_t i = 0; i < count; i++)
        if (index_at(checker, grid, i) >= 0)
            judge(checker, &comparisons[i], (size_t)index_at(checker, grid, i));
    free(comparisons);
    return 0;
}

static int compare_output(struct checker *checker)
{
    const struct operand *output = &checker->operation.output;
    const size_t extent = (size_t)operand_extent(output);
    const size_t size = precision_bytes(output->pattern.precision);
    size_t batch_count = checker->thorough ? output->batch_count : SAMPLED_BATCHES;
    size_t *batches = choose(output->batch_count, &batch_count);
    struct grid grid;
    int r = 0;

    choose_grid(checker, &grid);
    checker->results = memory_new(extent, size);
    checker->has_all_results = checker->thorough || extent * size <= READ_AT_ONCE_BYTES ||
                               checker->operation.form == FORM_SOLVE;
    if (checker->has_all_results)
        r = buffers_read(output, 0, extent, checker->results, checker->failure);
    for (size_t i = 0; i < batch_count && r == 0; i++) {
        grid.batch = batches[i];
        r = compare_grid(checker, &grid);
    }
    free(checker->results);
    free(grid.rows);
    free(grid.columns);
    free(batches);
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

static int run_and_compare(struct checker *checker)
{
    struct operation *operation = &checker->operation;

    buffers_distrust();
    if (buffers_bind(operation, checker->failure) < 0 ||
        clblast_enqueue(&operation->call, 1, checker->failure) < 0 ||
        buffers_finish(checker->failure) < 0)
        return -1;
    checker->accuracy->problems++;
    for (size_t i = 0; i < operation->operand_count; i++)
        if (untouched_check(operation, &operation->operands[i], checker->thorough,
                            checker->failure) < 0)
            return -1;
    return compare_outputs(checker);
}

int check_call(const struct routine_call *call, enum purpose purpose, bool thorough,
               struct accuracy *accuracy, struct failure *failure)
{
    struct checker checker = { .thorough = thorough, .accuracy = accuracy, .failure = failure };
    char text[CALL_TEXT_BYTES];

    pose_call(&checker.operation, call, purpose);
    if (run_and_compare(&checker) == 0)
        return 0;
    buffers_distrust();
    return failure_wrap(failure, "%s%s", routine_call_format(call, text),
                        purpose == PURPOSE_CHECK_SPACED ? ", with offsets and gaps" : "");
}
