/* The search on made-up kernels, whose times come from a formula. Everything is seeded, so the
 * results do not depend on the machine or its load. */
#include <math.h>

#include "kernels/search/forest.h"
#include "kernels/search/search.h"
#include "test/unit/unit.h"

enum {
    AXES = 8,
    VALUES = 12, /* on each axis, which makes 430 million points */
    TRIALS = 120,
    SEEDS = 12,
};

struct kernel {
    struct space space;
    struct point fastest;
};

static struct kernel make_kernel(size_t axes, uint64_t values, uint64_t seed)
{
    struct kernel kernel = { .space.count = axes };
    struct random random = { seed, 0 };

    for (size_t i = 0; i < axes; i++) {
        kernel.space.axes[i] =
            (struct axis){ .count = values, .start = 0, .end = (int64_t)values - 1, .step = 1 };
        kernel.fastest.values[i] = (int64_t)random_below(&random, values);
    }
    return kernel;
}

/* 1 ms at the fastest point. As in a real kernel, some parameters matter more than others, two of
 * them must match, and a part of the space fails. */
static double kernel_ms(const struct kernel *kernel, const struct point *point)
{
    double off[VALUES_MAX] = { 0 }, ms = 1;

    for (size_t i = 0; i < kernel->space.count; i++) {
        off[i] = (double)(point->values[i] - kernel->fastest.values[i]);
        ms *= 1 + fabs(off[i]) * 0.3 / (double)(i + 1);
    }
    if (off[2] + off[3] > 6)
        return INFINITY;
    return ms * (1 + 0.1 * fabs(off[0] - off[1]));
}

static map_key allow_all(void *context, const struct point *point)
{
    const struct kernel *kernel = context;

    return key_add_bytes(KEY_START, point->values, kernel->space.count * sizeof(*point->values));
}

/* Fills `tried` with the TRIALS points in the order that they were proposed. */
static double best_ms_found(struct kernel *kernel, enum search_method method, uint64_t seed,
                            struct point *tried)
{
    struct search *search = search_new(&kernel->space, method, seed, allow_all, kernel);
    double best;

    for (size_t i = 0; i < TRIALS; i++) {
        assert_true(search_propose(search, &tried[i]));
        search_report(search, &tried[i], kernel_ms(kernel, &tried[i]));
    }
    best = search_ranked(search, 0)->ms;
    search_free(search);
    return best;
}

/* How much slower than the fastest point the method's result is, on average: 0.1 for 10%. */
static double shortfall(enum search_method method)
{
    struct point tried[TRIALS];
    double sum = 0;

    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct kernel kernel = make_kernel(AXES, VALUES, 1000 + seed);

        sum += best_ms_found(&kernel, method, seed, tried) - 1;
    }
    return sum / SEEDS;
}

static void assert_halves_the_shortfall(enum search_method method, enum search_method simpler)
{
    const double own = shortfall(method), other = shortfall(simpler);

    if (!(own < other / 2))
        fail_msg("%s ends %.0f%% above the fastest time, and %s %.0f%%",
                 search_method_names[method], 100 * own, search_method_names[simpler], 100 * other);
}

TEST(breeding_from_the_fastest_beats_drawing_at_random)
{
    assert_halves_the_shortfall(SEARCH_EVOLUTION, SEARCH_RANDOM);
}

TEST(the_model_beats_breeding_alone)
{
    assert_halves_the_shortfall(SEARCH_GUIDED, SEARCH_EVOLUTION);
}

TEST(a_seed_repeats_a_search)
{
    struct kernel kernel = make_kernel(AXES, VALUES, 1);
    struct point first[TRIALS], second[TRIALS];

    for (enum search_method method = 0; method < SEARCH_METHOD_COUNT; method++) {
        best_ms_found(&kernel, method, 7, first);
        best_ms_found(&kernel, method, 7, second);
        assert_memory_equal(first, second, sizeof(first));
        best_ms_found(&kernel, method, 8, second);
        assert_memory_not_equal(first, second, sizeof(first));
    }
}

/* The first axis must be even, and the last one makes no difference. */
static map_key allow_some(__attribute__((unused)) void *context, const struct point *point)
{
    if (point->values[0] % 2)
        return 0;
    return key_add_bytes(KEY_START, point->values, 2 * sizeof(*point->values));
}

TEST(a_small_space_is_covered_exactly_once)
{
    struct kernel kernel = make_kernel(3, 6, 1);
    const struct point reserved = { { 2, 5, 0 } };

    for (enum search_method method = 0; method < SEARCH_METHOD_COUNT; method++) {
        struct search *search = search_new(&kernel.space, method, 1, allow_some, NULL);
        int seen[6][6] = { [2][5] = 1 };
        struct point point;

        assert_true(search_reserve(search, allow_some(NULL, &reserved)));
        assert_false(search_reserve(search, allow_some(NULL, &reserved)));
        while (search_propose(search, &point)) {
            seen[point.values[0]][point.values[1]]++;
            search_report(search, &point, kernel_ms(&kernel, &point));
        }
        for (size_t i = 0; i < 6; i++)
            for (size_t j = 0; j < 6; j++)
                assert_int_equal(seen[i][j], i % 2 == 0);
        search_free(search);
    }
}

TEST(results_rank_by_time_and_failures_do_not_rank)
{
    static const double times[] = { 3, INFINITY, 1, 2 };
    struct kernel kernel = make_kernel(1, 2, 1);
    struct search *search = search_new(&kernel.space, SEARCH_GUIDED, 1, allow_all, &kernel);

    /* The two fastest lie outside the space. */
    for (size_t i = 0; i < COUNT_OF(times); i++)
        search_report(search, &(struct point){ { (int64_t)i } }, times[i]);
    assert_int_equal(search_ranked(search, 0)->point.values[0], 2);
    assert_int_equal(search_ranked(search, 1)->point.values[0], 3);
    assert_int_equal(search_ranked(search, 2)->point.values[0], 0);
    assert_null(search_ranked(search, 3));
    search_free(search);
}

/* The score jumps from 0 to 1 somewhere in a gap of the first feature, from 20 to 80. The second
 * feature is irrelevant. */
TEST(the_model_learns_a_cliff_and_is_unsure_where_it_has_no_examples)
{
    struct example examples[40];
    const struct example *pointers[COUNT_OF(examples)];
    struct random random = { 1, 0 };
    struct forest forest = { 0 };
    double uncertainty;

    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        const bool is_high = i >= 20;

        examples[i] = (struct example){
            .features = { (float)(is_high ? i + 60 : i), (float)random_fraction(&random) },
            .score = is_high,
        };
        pointers[i] = &examples[i];
    }
    forest_fit(&forest, pointers, COUNT_OF(pointers), 2, &random);
    assert_true(forest_predict(&forest, (float[]){ 5, 0.5F }, &uncertainty) < 0.1);
    assert_true(forest_predict(&forest, (float[]){ 95, 0.5F }, &uncertainty) > 0.9);
    assert_true(uncertainty < 0.1);
    forest_predict(&forest, (float[]){ 50, 0.5F }, &uncertainty);
    assert_true(uncertainty > 0.4);
    forest_free(&forest);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(breeding_from_the_fastest_beats_drawing_at_random),
        cmocka_unit_test(the_model_beats_breeding_alone),
        cmocka_unit_test(a_seed_repeats_a_search),
        cmocka_unit_test(a_small_space_is_covered_exactly_once),
        cmocka_unit_test(results_rank_by_time_and_failures_do_not_rank),
        cmocka_unit_test(the_model_learns_a_cliff_and_is_unsure_where_it_has_no_examples),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
