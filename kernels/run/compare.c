#include "kernels/run/compare.h"

#include <float.h>
#include <string.h>

enum {
    /* Inputs have mean zero, so rounding errors add up like a random walk. A sum of any length, in
     * any order, then errs by well under one epsilon of the sum of its terms' sizes. Eight covers
     * the worst of millions of outputs, and complex products. */
    TOLERANCE_EPSILONS = 8,

    /* A reference kernel does not tell its terms, only their sum. Two orders of adding n terms
     * differ by up to 1.5 sqrt(n) epsilons of that. A missing term changes it by about
     * 1 / sqrt(n), which is more until n is in the millions. */
    EPSILONS_PER_ROOT_OF_TERMS = 3,
    MOST_TERMS = 1 << 24,

    NEAR_MISS_FACTOR = 32,
};

/* Fast approximations of functions come this close. */
static const double NEAR_MISS_ERROR = 2e-3;

struct comparison {
    const struct device_buffer *buffer;
    const struct expectation *expected;
    double tolerance;
    struct accuracy *accuracy;

    size_t wrong_count;
    double worst;

    struct wrong_element {
        size_t index;
        number found, expected;
        bool is_unwritten;
    } first;
};

static double choose_tolerance(const struct problem *problem, const struct device_buffer *buffer)
{
    const struct run_spec *spec = problem->variant.job->spec;
    const double epsilon = element_types[buffer->input.type].epsilon;
    const double sum_epsilon = fmin(epsilon, FLT_EPSILON); /* halves are added as floats */
    const double terms = fmin(problem_guess_terms(problem, buffer), MOST_TERMS);

    if (epsilon > 0 && spec->tolerance > 0)
        return spec->tolerance;
    if (spec->reference_function)
        return TOLERANCE_EPSILONS * epsilon;
    return TOLERANCE_EPSILONS * epsilon + EPSILONS_PER_ROOT_OF_TERMS * sqrt(terms) * sum_epsilon;
}

/* An infinity matches only itself, and a NaN any NaN. */
static double part_distance(long double found, long double expected)
{
    if (found == expected || (isnan(found) && isnan(expected)))
        return 0;
    return isfinite(found) && isfinite(expected) ? (double)fabsl(found - expected) : INFINITY;
}

/* An element of a reference kernel's that cancels to nearly nothing is measured against the
 * buffer's typical size instead of its own. */
static struct sample expected_at(const struct comparison *comparison, size_t position)
{
    const struct expectation *expected = comparison->expected;
    struct sample sample = { .scale = expected->typical_size };

    if (expected->samples)
        return expected->samples[position];
    sample.value = element_read(comparison->buffer->input.type, expected->elements, position);
    if (isfinite(number_size(sample.value)))
        sample.scale = fmax(sample.scale, number_size(sample.value));
    return sample;
}

static double relative_error(enum precision type, number found, struct sample right)
{
    const double distance = part_distance(creall(found), creall(right.value)) +
                            part_distance(cimagl(found), cimagl(right.value));

    return distance / (right.scale + element_types[type].smallest);
}

static bool input_passes(const struct comparison *comparison)
{
    const struct device_buffer *buffer = comparison->buffer;

    for (size_t position = 0; position < device_buffer_checked_count(buffer); position++) {
        const number given = input_at(&buffer->input, device_buffer_index_at(buffer, position));

        if (relative_error(buffer->input.type, given, expected_at(comparison, position)) >
            comparison->tolerance)
            return false;
    }
    return true;
}

void compare_mark_slight_changes(struct problem *problem)
{
    for (size_t i = 0; i < problem->buffer_count; i++) {
        const struct device_buffer *buffer = &problem->buffers[i];
        struct expectation *expected = &problem->expected[i];
        struct comparison comparison = { .buffer = buffer, .expected = expected };

        if (buffer->spec->direction != DIRECTION_INOUT || !expected->elements || expected->vacuity)
            continue;
        comparison.tolerance = choose_tolerance(problem, buffer);
        if (input_passes(&comparison))
            expected->vacuity = "is within the tolerance of its input";
    }
}

static void compare_element(struct comparison *comparison, const struct piece *piece, size_t at)
{
    const enum precision type = comparison->buffer->input.type;
    const struct sample right = expected_at(comparison, piece->position + at);
    const number found = element_read(type, piece->elements, at);
    const bool is_unwritten =
        isnan(number_size(found)) && element_is_unwritten(type, piece->elements, at);
    const double error = is_unwritten ? INFINITY : relative_error(type, found, right);

    accuracy_add(comparison->accuracy, error, comparison->tolerance);
    if (error <= comparison->tolerance)
        return;
    comparison->worst = fmax(comparison->worst, error);
    if (comparison->wrong_count++ == 0)
        comparison->first =
            (struct wrong_element){ piece->index + at, found, right.value, is_unwritten };
}

static void compare_piece(void *context, const struct piece *piece)
{
    struct comparison *comparison = context;
    const size_t size = precision_bytes(comparison->buffer->input.type);
    const char *right = comparison->expected->elements;

    if (right &&
        memcmp(piece->elements, right + piece->position * size, piece->count * size) == 0) {
        accuracy_add(comparison->accuracy, 0, comparison->tolerance);
        return;
    }
    for (size_t i = 0; i < piece->count; i++)
        compare_element(comparison, piece, i);
}

static bool is_near_miss(const struct comparison *comparison)
{
    return comparison->expected->elements && comparison->tolerance > 0 &&
           comparison->worst <= fmax(NEAR_MISS_FACTOR * comparison->tolerance, NEAR_MISS_ERROR);
}

static int report_wrong(const struct comparison *comparison, struct failure *failure)
{
    const struct device_buffer *buffer = comparison->buffer;
    const struct wrong_element *first = &comparison->first;
    char found[NUMBER_TEXT_BYTES], expected[NUMBER_TEXT_BYTES];

    (void)failure_set(
        failure, VERDICT_WRONG,
        "%zu of %zu values checked are wrong; %s[%zu] is %s%s, not %s (the tolerance is %.2g)",
        comparison->wrong_count, device_buffer_checked_count(buffer), buffer->spec->name,
        first->index, number_format(found, buffer->input.type, first->found),
        first->is_unwritten ? " (unwritten)" : "",
        number_format(expected, buffer->input.type, first->expected), comparison->tolerance);
    if (is_near_miss(comparison))
        fault_append(&failure->fault,
                     "; the largest error is %.2g, so if that is only rounding, give the "
                     "description a larger \"tolerance\"",
                     comparison->worst);
    return -1;
}

int compare_outputs(const struct problem *problem, struct accuracy *accuracy,
                    struct failure *failure)
{
    accuracy->problems++;
    if (problem_check_bounds(problem, failure) < 0)
        return -1;
    for (size_t i = 0; i < problem->buffer_count; i++) {
        const struct device_buffer *buffer = &problem->buffers[i];
        struct comparison comparison = { buffer, &problem->expected[i], .accuracy = accuracy };

        if (!device_buffer_is_output(buffer))
            continue;
        comparison.tolerance = choose_tolerance(problem, buffer);
        if (device_buffer_visit(buffer, compare_piece, &comparison, failure) < 0)
            return -1;
        if (comparison.wrong_count > 0)
            return report_wrong(&comparison, failure);
    }
    return 0;
}
