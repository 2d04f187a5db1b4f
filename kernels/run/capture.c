#include "kernels/run/capture.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    FEWEST_VALUES = 4, /* that tell the typical size of a sum */
    SHORT_SUM = 64,
    MANY_VALUES = 16,

    /* Sizes are counted by their binary exponent. Those below 2 all count as 0. */
    EXPONENTS = DBL_MAX_EXP,
    LEAST_MASK_EXPONENT = 13,
    MASK_GAP = 8,
};

/* What is learnt of an output as it is read. */
struct survey {
    const struct device_buffer *buffer;
    char *elements;

    bool has_unwritten;
    size_t first_unwritten;
    bool has_changed, has_two_values;

    /* Of the finite values' sizes. */
    size_t count, largest_count;
    double largest, sum_of_rest;
    struct bin {
        size_t count;
        double sum;
    } bins[EXPONENTS];
};

/* A long sum can cancel to nearly nothing by chance, and its rounding errors then look huge. An
 * output with only a few elements has no others to show how large such a sum usually is. */
size_t capture_count_draws(const struct problem *problem)
{
    size_t draws = 1;

    for (const struct device_buffer *buffer = problem->buffers;
         buffer < problem->buffers + problem->buffer_count; buffer++)
        if (device_buffer_is_output(buffer) && element_types[buffer->input.type].epsilon > 0 &&
            problem_guess_terms(problem, buffer) > SHORT_SUM)
            draws = MAX(draws, howmany(FEWEST_VALUES, buffer->input.count));
    return draws;
}

static void add_size(struct survey *survey, double size)
{
    struct bin *bin;

    if (!isfinite(size))
        return;
    bin = &survey->bins[size < 2 ? 0 : ilogb(size)];
    bin->count++;
    bin->sum += size;
    survey->count++;
    if (size > survey->largest) {
        survey->sum_of_rest += survey->largest * (double)survey->largest_count;
        survey->largest = size;
        survey->largest_count = 1;
    } else if (size == survey->largest) {
        survey->largest_count++;
    } else {
        survey->sum_of_rest += size;
    }
}

static void take_piece(void *context, const struct piece *piece)
{
    struct survey *survey = context;
    const struct device_buffer *buffer = survey->buffer;
    const enum precision type = buffer->input.type;
    const size_t size = precision_bytes(type);
    const bool is_inout = buffer->spec->direction == DIRECTION_INOUT;
    char *kept = survey->elements + piece->position * size;

    memcpy(kept, piece->elements, piece->count * size);
    survey->has_changed =
        survey->has_changed || !is_inout || !device_buffer_holds_input(buffer, piece);
    for (size_t i = 0; i < piece->count; i++) {
        const double value_size = number_size(element_read(type, kept, i));

        add_size(survey, value_size);
        survey->has_two_values =
            survey->has_two_values || memcmp(kept + i * size, survey->elements, size) != 0;
        if (isnan(value_size) && !survey->has_unwritten && element_is_unwritten(type, kept, i)) {
            survey->has_unwritten = true;
            survey->first_unwritten = piece->index + i;
        }
    }
}

static struct bin sum_below(const struct survey *survey, int end)
{
    struct bin all = { 0 };

    for (int i = 0; i < end; i++)
        all = (struct bin){ all.count + survey->bins[i].count, all.sum + survey->bins[i].sum };
    return all;
}

/* A mask that was added to the values leaves large sizes that are nearly equal, far above the rest.
 * There may be several masks. */
static struct bin sum_without_masks(const struct survey *survey)
{
    int end = EXPONENTS;

    for (int top = end - 1; top >= LEAST_MASK_EXPONENT; top--) {
        struct bin below;

        if (survey->bins[top].count == 0)
            continue;
        below = sum_below(survey, top - 1 - MASK_GAP);
        if (below.sum == 0 || below.count != sum_below(survey, top - 1).count)
            break;
        end = --top;
    }
    return sum_below(survey, end);
}

/* The mean, but without sizes that may stand in for infinity, such as a mask's -1e30. They would
 * hide every error in the other elements. */
static double typical_size(const struct survey *survey)
{
    const size_t rest = survey->count - survey->largest_count;
    const struct bin unmasked = sum_without_masks(survey);

    if (survey->count == 0)
        return 0;
    if (unmasked.count < survey->count && survey->count > MANY_VALUES)
        return unmasked.sum / (double)unmasked.count;
    if (rest > 0 && (survey->largest_count > 1 || survey->count > MANY_VALUES))
        return survey->sum_of_rest / (double)rest;
    return (survey->sum_of_rest + survey->largest * (double)survey->largest_count) /
           (double)survey->count;
}

static const char *find_vacuity(const struct survey *survey)
{
    const size_t count = device_buffer_checked_count(survey->buffer);

    if (survey->count == 0)
        return "has no finite value";
    if (!survey->has_changed)
        return "is left as it was";
    if (survey->largest == 0)
        return survey->count == count ? "is all zeros" : "has no finite value but zero";
    if (!survey->has_two_values && count > 1)
        return "has one value throughout";
    return NULL;
}

static int take_output(const struct device_buffer *buffer, struct expectation *expected,
                       struct survey *survey, struct failure *failure)
{
    const size_t bytes = device_buffer_checked_count(buffer) * precision_bytes(buffer->input.type);

    free(expected->elements);
    expected->elements = malloc(bytes);
    if (!expected->elements)
        return fault_set(&failure->fault, FAULT_BUSY,
                         "the host is short of memory for the %zu MiB of %s", bytes >> 20,
                         buffer->spec->name);
    *survey = (struct survey){ .buffer = buffer, .elements = expected->elements };
    if (device_buffer_visit(buffer, take_piece, survey, failure) < 0)
        return -1;
    if (survey->has_unwritten)
        return failure_set(failure, VERDICT_UNSUPPORTED, "%s[%zu] is unwritten", buffer->spec->name,
                           survey->first_unwritten);
    expected->vacuity = find_vacuity(survey);
    return 0;
}

static int capture(struct device_buffer *buffer, struct expectation *expected, size_t draws,
                   struct failure *failure)
{
    struct survey survey;

    if (take_output(buffer, expected, &survey, failure) < 0)
        return -1;
    /* A sample can miss all the results in a sparse output. */
    if (expected->vacuity && buffer->window_count > 1) {
        device_buffer_choose_all(buffer);
        if (take_output(buffer, expected, &survey, failure) < 0)
            return -1;
    }
    expected->typical_size += typical_size(&survey) / (double)draws;
    return 0;
}

int capture_outputs(struct problem *problem, size_t draws, struct failure *failure)
{
    int r = problem_check_bounds(problem, failure);

    for (size_t i = 0; i < problem->buffer_count && r == 0; i++)
        if (device_buffer_is_output(&problem->buffers[i]))
            r = capture(&problem->buffers[i], &problem->expected[i], draws, failure);
    return r;
}
