#include "kernels/run/compare.h"

#include <float.h>
#include <string.h>
#include <sys/param.h>

#include "kernels/base/clock.h"
#include "kernels/run/threads.h"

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

    LEAST_SHARE = 1024,    /* of a piece's elements, for one thread */
    BLOCK_SAMPLES = 256,   /* that a reference function computes at a time */
    FUNCTION_SECONDS = 20, /* for all of an output; the built-in kernels' own shapes need less */
};

/* Fast approximations of functions come this close. */
static const double NEAR_MISS_ERROR = 2e-3;

/* What some of an output's elements showed. */
struct tally {
    struct accuracy accuracy;
    size_t count, wrong_count;
    double worst;

    struct wrong_element {
        size_t index;
        number found, expected;
        bool is_unwritten;
    } first;
};

struct comparison {
    const struct problem *problem;
    const struct device_buffer *buffer;
    const struct expectation *expected; /* or NULL, to compute it along the way */
    double tolerance;
    double deadline; /* for computing, on clock_seconds */
    struct sample last_computed;
    struct tally tally;
};

/* One thread's part of a piece. */
struct share {
    const struct comparison *comparison;
    struct piece piece;
    struct sample last_computed;
    struct tally tally;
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

static void compare_element(const struct share *share, size_t at, struct sample right,
                            struct tally *tally)
{
    const struct comparison *comparison = share->comparison;
    const enum precision type = comparison->buffer->input.type;
    const number found = element_read(type, share->piece.elements, at);
    const bool is_unwritten =
        isnan(number_size(found)) && element_is_unwritten(type, share->piece.elements, at);
    const double error = is_unwritten ? INFINITY : relative_error(type, found, right);

    tally->count++;
    accuracy_add(&tally->accuracy, error, comparison->tolerance);
    if (error <= comparison->tolerance)
        return;
    tally->worst = fmax(tally->worst, error);
    if (tally->wrong_count++ == 0)
        tally->first =
            (struct wrong_element){ share->piece.index + at, found, right.value, is_unwritten };
}

static void compute_and_compare(struct share *share, struct tally *tally)
{
    const struct comparison *comparison = share->comparison;
    const struct reference *reference = reference_find(comparison->problem->variant.job->spec);
    struct sample samples[BLOCK_SAMPLES];

    for (size_t done = 0; done < share->piece.count && clock_seconds() < comparison->deadline;
         done += BLOCK_SAMPLES) {
        const size_t count = MIN(share->piece.count - done, BLOCK_SAMPLES);

        for (size_t i = 0; i < count; i++)
            samples[i] = (struct sample){ .index = share->piece.index + done + i };
        reference->compute(comparison->problem, samples, count, &share->last_computed);
        share->last_computed = samples[count - 1];
        for (size_t i = 0; i < count; i++)
            compare_element(share, done + i, samples[i], tally);
    }
}

static void *compare_share(void *item)
{
    struct share *share = item;
    const struct comparison *comparison = share->comparison;
    struct tally tally = { 0 }; /* on the stack, so that threads write to no common cache line */

    if (!comparison->expected)
        compute_and_compare(share, &tally);
    for (size_t i = 0; comparison->expected && i < share->piece.count; i++)
        compare_element(share, i, expected_at(comparison, share->piece.position + i), &tally);
    share->tally = tally;
    return NULL;
}

static void add_tally(struct tally *sum, const struct tally *later)
{
    accuracy_add(&sum->accuracy, later->accuracy.error, later->accuracy.tolerance);
    if (sum->wrong_count == 0)
        sum->first = later->first;
    sum->count += later->count;
    sum->wrong_count += later->wrong_count;
    sum->worst = fmax(sum->worst, later->worst);
}

static void compare_in_shares(struct comparison *comparison, const struct piece *piece)
{
    const size_t size = precision_bytes(comparison->buffer->input.type);
    const size_t count = MIN(howmany(piece->count, LEAST_SHARE), threads_count());
    struct share shares[THREADS_MAX];

    for (size_t i = 0; i < count; i++) {
        const size_t start = i * piece->count / count, end = (i + 1) * piece->count / count;

        shares[i] = (struct share){
            .comparison = comparison,
            .piece = { piece->index + start, piece->position + start, end - start,
                       (const char *)piece->elements + start * size },
            .last_computed = comparison->last_computed,
        };
    }
    threads_run(compare_share, shares, count, sizeof(*shares));
    for (size_t i = 0; i < count; i++) {
        if (shares[i].tally.count == 0)
            continue;
        add_tally(&comparison->tally, &shares[i].tally);
        comparison->last_computed = shares[i].last_computed;
    }
}

static void compare_piece(void *context, const struct piece *piece)
{
    struct comparison *comparison = context;
    const size_t size = precision_bytes(comparison->buffer->input.type);
    const char *right = comparison->expected ? comparison->expected->elements : NULL;

    if (right && memcmp(piece->elements, right + piece->position * size, piece->count * size) == 0)
        add_tally(&comparison->tally, &(struct tally){ .accuracy.tolerance = comparison->tolerance,
                                                       .count = piece->count });
    else
        compare_in_shares(comparison, piece);
}

static bool is_near_miss(const struct comparison *comparison)
{
    return comparison->expected && comparison->expected->elements && comparison->tolerance > 0 &&
           comparison->tally.worst <=
               fmax(NEAR_MISS_FACTOR * comparison->tolerance, NEAR_MISS_ERROR);
}

static int report_wrong(const struct comparison *comparison, struct failure *failure)
{
    const struct device_buffer *buffer = comparison->buffer;
    const struct wrong_element *first = &comparison->tally.first;
    char found[NUMBER_TEXT_BYTES], expected[NUMBER_TEXT_BYTES];

    (void)failure_set(
        failure, VERDICT_WRONG,
        "%zu of %zu values checked are wrong; %s[%zu] is %s%s, not %s (the tolerance is %.2g)",
        comparison->tally.wrong_count, comparison->tally.count, buffer->spec->name, first->index,
        number_format(found, buffer->input.type, first->found),
        first->is_unwritten ? " (unwritten)" : "",
        number_format(expected, buffer->input.type, first->expected), comparison->tolerance);
    if (is_near_miss(comparison))
        fault_append(&failure->fault,
                     "; the largest error is %.2g, so if that is only rounding, give the "
                     "description a larger \"tolerance\"",
                     comparison->tally.worst);
    return -1;
}

static int compare_output(struct comparison *comparison, struct accuracy *accuracy,
                          struct failure *failure)
{
    const struct tally *tally = &comparison->tally;

    comparison->tolerance = choose_tolerance(comparison->problem, comparison->buffer);
    if (device_buffer_visit(comparison->buffer, compare_piece, comparison, failure) < 0)
        return -1;
    accuracy_add(accuracy, tally->accuracy.error, comparison->tolerance);
    accuracy->is_partial |= tally->count < device_buffer_checked_count(comparison->buffer);
    return tally->wrong_count > 0 ? report_wrong(comparison, failure) : 0;
}

int compare_outputs(const struct problem *problem, struct accuracy *accuracy,
                    struct failure *failure)
{
    accuracy->problems++;
    if (problem_check_bounds(problem, failure) < 0)
        return -1;
    for (size_t i = 0; i < problem->buffer_count; i++) {
        struct comparison comparison = { problem, &problem->buffers[i],
                                         .expected = &problem->expected[i] };

        if (device_buffer_is_output(comparison.buffer) &&
            compare_output(&comparison, accuracy, failure) < 0)
            return -1;
    }
    return 0;
}

int compare_with_function(const struct problem *problem, struct accuracy *accuracy,
                          struct failure *failure)
{
    for (size_t i = 0; i < problem->buffer_count; i++) {
        struct device_buffer whole = problem->buffers[i];
        struct comparison comparison = { problem, &whole,
                                         .deadline = clock_seconds() + FUNCTION_SECONDS };

        if (!device_buffer_is_output(&whole) || whole.window_count == 1)
            continue;
        device_buffer_choose_all(&whole);
        if (compare_output(&comparison, accuracy, failure) < 0)
            return -1;
    }
    return 0;
}
