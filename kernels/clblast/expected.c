#include "kernels/clblast/expected.h"

#include <string.h>
#include <sys/param.h>

#include "kernels/run/element.h"
#include "tables/base/memory.h"

enum {
    /* Scaling by alpha and beta and adding the parts rounds a few times, even if sums are exact. */
    FINAL_EPSILONS = 4,
    /* No partial sum of terms of random sign strays more standard deviations from the total. */
    DEVIATIONS = 6,
    LARGEST_HALF = 65504,
};

struct sum {
    double complex total;
    double squares; /* of the terms' sizes */
};

static inline double size_of(double complex value)
{
    return fabs(creal(value)) + fabs(cimag(value));
}

static inline void sum_add(struct sum *sum, double complex term)
{
    sum->total += term;
    sum->squares += creal(term) * creal(term) + cimag(term) * cimag(term);
}

static size_t full_depth(const struct operation *operation)
{
    const struct operand *left = &operation->terms[0].left;

    if (operation->form == FORM_PRODUCT || operation->form == FORM_SOLVE)
        return operand_width(left);
    if (operation->form == FORM_ELEMENTWISE || operation->form == FORM_SWAP)
        return 1;
    return operand_height(left);
}

/* Along a row or column of plain matrices the terms repeat, so one period of them is enough. */
static bool is_periodic(const struct term *term)
{
    return term->left.storage == STORAGE_FULL && term->left.structure == STRUCTURE_GENERAL &&
           term->right.structure == STRUCTURE_GENERAL;
}

static double times_repeated(size_t nth, size_t depth)
{
    const size_t whole_periods = depth / OPERAND_PERIOD;

    return (double)(whole_periods + (nth < depth % OPERAND_PERIOD));
}

size_t expected_depth(const struct operation *operation)
{
    const struct term *term = &operation->terms[0];
    const size_t depth = full_depth(operation);

    if (term->left.storage == STORAGE_BANDED)
        return MIN(depth, 2 * MAX(term->left.below, term->left.above) + 1);
    return is_periodic(term) ? MIN(depth, OPERAND_PERIOD) : depth;
}

/* Whole numbers add up exactly until they outgrow the precision. Beyond that each addition rounds,
 * at random if the terms' signs are random. If they all have one sign and are added in turn, as
 * on SYRK's diagonal, every rounding can go the same way. */
static void add_sum(struct comparison *comparison, const struct operation *operation,
                    double complex factor, struct sum sum)
{
    const struct element_type *type = &element_types[operation->call.precision];
    const double reach = size_of(sum.total) + DEVIATIONS * sqrt(sum.squares);
    const double exact_below = exp2(type->digits), depth = (double)full_depth(operation);
    const bool is_added_in_turn = operation->output.structure != STRUCTURE_GENERAL;
    double epsilons = FINAL_EPSILONS, size = reach;

    if (operation->form != FORM_SOLVE && reach <= exact_below)
        size = size_of(sum.total);
    else if (is_added_in_turn && size_of(sum.total) > exact_below)
        epsilons += depth / 2;
    else
        epsilons += sqrt(depth);
    comparison->expected += factor * sum.total;
    comparison->scale += size_of(factor) * size;
    comparison->tolerance = fmax(comparison->tolerance, epsilons * type->epsilon);
}

static double complex right_at(const struct term *term, size_t batch, size_t row, size_t column)
{
    return term->right.name ? operand_at(&term->right, batch, row, column) : 1;
}

/* The columns of a term's right operand, from row `first` on. */
static void gather_columns(const struct term *term, const struct grid *grid, size_t first,
                           size_t count, double complex *values)
{
    const size_t depth = operand_width(&term->left);

    for (size_t j = 0; j < grid->column_count; j++)
        for (size_t i = 0; i < count; i++)
            *values++ = right_at(term, grid->batch, first + i, grid->columns[j]) *
                        (is_periodic(term) ? times_repeated(i, depth) : 1);
}

static struct sum multiply(const double complex *row, const double complex *column, size_t count)
{
    struct sum sum = { 0 };

    /* Written out, since C's own product is slowed by its care for infinities. */
    for (size_t i = 0; i < count; i++)
        sum_add(&sum, __builtin_complex(
                          creal(row[i]) * creal(column[i]) - cimag(row[i]) * cimag(column[i]),
                          creal(row[i]) * cimag(column[i]) + cimag(row[i]) * creal(column[i])));
    return sum;
}

static void add_product(const struct operation *operation, const struct term *term,
                        const struct grid *grid, struct comparison *comparisons)
{
    const size_t count = expected_depth(operation), last_first = full_depth(operation) - count;
    AUTO_FREE double complex *row = memory_new(count * (1 + grid->column_count), sizeof(*row));
    double complex *columns = row + count;

    for (size_t i = 0; i < grid->row_count; i++) {
        const bool is_banded = term->left.storage == STORAGE_BANDED;
        const size_t at = grid->rows[i];
        const size_t first = is_banded ? MIN(at - MIN(at, count / 2), last_first) : 0;

        if (i == 0 || is_banded)
            gather_columns(term, grid, first, count, columns);
        for (size_t k = 0; k < count; k++)
            row[k] = operand_at(&term->left, grid->batch, at, first + k);
        for (size_t j = 0; j < grid->column_count; j++)
            add_sum(comparisons++, operation, term->factor,
                    multiply(row, columns + j * count, count));
    }
}

static void add_elements(const struct term *term, const struct grid *grid,
                         struct comparison *comparison)
{
    for (size_t i = 0; i < grid->row_count; i++) {
        for (size_t j = 0; j < grid->column_count; j++, comparison++) {
            const size_t row = grid->rows[i], column = grid->columns[j];
            const double complex value = term->factor *
                                         operand_at(&term->left, grid->batch, row, column) *
                                         right_at(term, grid->batch, row, column);

            comparison->expected += value;
            comparison->scale += size_of(value);
        }
    }
}

static double reduced_term(enum form form, double complex value)
{
    return form == FORM_NORM ? creal(value * conj(value)) : size_of(value);
}

/* Releases before 1.6.0 give the element's index in the buffer, not its place in the vector. */
static void find_planted(const struct operand *x, const void *results,
                         struct comparison *comparison)
{
    const size_t index = operand_planted_index(x, 0), place = (index - x->offset) / x->step;
    uint32_t found;

    memcpy(&found, results, sizeof(found));
    *comparison =
        (struct comparison){ .found = found, .expected = (double)(found == index ? index : place) };
}

static void reduce(const struct operation *operation, struct comparison *comparison)
{
    const struct operand *x = &operation->terms[0].left;
    struct sum sum = { 0 };

    for (size_t i = 0; i < expected_depth(operation); i++)
        sum_add(&sum, reduced_term(operation->form, operand_at(x, 0, i, 0)) *
                          times_repeated(i, operand_height(x)));
    add_sum(comparison, operation, 1, sum);
    /* The result is real even if the precision is complex. */
    comparison->found = creal(comparison->found);
    if (operation->form == FORM_NORM)
        comparison->found *= comparison->found;
}

static struct operand after_call(struct operand operand, const struct operation *operation,
                                 const void *results)
{
    if (operand.pattern.seed == operation->output.pattern.seed)
        operand.results = results;
    return operand;
}

/* Starts each comparison with the result and with the part that comes from the old output. A
 * solution is checked by multiplying it out, which should give the old output back. */
static void start(const struct operation *operation, const void *results, const struct grid *grid,
                  struct comparison *comparison)
{
    const struct operand output = after_call(operation->output, operation, results);
    const double epsilon = element_types[operation->call.precision].epsilon;

    for (size_t i = 0; i < grid->row_count; i++) {
        for (size_t j = 0; j < grid->column_count; j++, comparison++) {
            const size_t row = grid->rows[i], column = grid->columns[j];
            const double complex old =
                operation->beta * operand_at(&operation->output, grid->batch, row, column);

            *comparison = (struct comparison){ old, 0, size_of(old), FINAL_EPSILONS * epsilon };
            if (operation->form != FORM_SOLVE) {
                comparison->found = operand_at(&output, grid->batch, row, column);
                comparison->expected = old;
            }
        }
    }
}

/* A long sum of one sign is too large for half precision, so any result is as good as another. */
static void excuse_overflow(const struct grid *grid, struct comparison *comparisons)
{
    for (size_t i = 0; i < grid->row_count * grid->column_count; i++)
        if (comparisons[i].scale * (1 + comparisons[i].tolerance) > LARGEST_HALF &&
            size_of(comparisons[i].expected) > LARGEST_HALF / 2.0)
            comparisons[i].found = comparisons[i].expected;
}

void expected_compute(const struct operation *operation, const void *results,
                      const struct grid *grid, struct comparison *comparisons)
{
    start(operation, results, grid, comparisons);
    for (size_t i = 0; i < operation->term_count; i++) {
        struct term term = operation->terms[i];

        switch (operation->form) {
        case FORM_SOLVE:
            term.left = after_call(term.left, operation, results);
            term.right = after_call(term.right, operation, results);
            add_product(operation, &term, grid, comparisons);
            break;
        case FORM_PRODUCT:
            add_product(operation, &term, grid, comparisons);
            break;
        case FORM_ELEMENTWISE:
        case FORM_SWAP:
            add_elements(&term, grid, comparisons);
            break;
        case FORM_FIND_PLANTED:
            find_planted(&term.left, results, comparisons);
            break;
        default:
            reduce(operation, comparisons);
        }
    }
    if (operation->call.precision == PRECISION_HALF)
        excuse_overflow(grid, comparisons);
}
