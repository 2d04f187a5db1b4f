/* Spaces in which chance finds no point that keeps the rules. */
#include <math.h>

#include "kernels/search/search.h"
#include "kernels/search/sieve.h"
#include "tables/base/random.h"
#include "tables/description/expr_span.h"
#include "tables/description/load.h"
#include "test/unit/unit.h"

enum {
    SEEDS = 8,
};

struct sparse {
    struct description *description;
    struct conditions conditions;
    struct sieve *sieve;
    struct search *search;
};

static map_key identify(void *context, const struct point *point)
{
    const struct sparse *sparse = context;
    struct values params = { 0 };
    struct fault ignored;

    for (size_t i = 0; i < sparse->description->param_count; i++)
        values_set(&params, sparse->description->variables[i], point->values[i]);
    if (constraints_check(sparse->description, &params, &sparse->conditions, &ignored) < 0)
        return 0;
    return values_key(&params);
}

/* The axes a, b, c and d each have the range. A work-group is `a` threads, of at most 256. */
static void open_sparse(struct sparse *sparse, const char *range, const char *rule,
                        enum search_method method, uint64_t seed)
{
    json_auto_t *document =
        json_pack("{si ss s[{ssss}{ssss}{ssss}{ssss}] s{si} s{ss} s[s] ss s{s{ss} ss}}", "format",
                  1, "kernel", "test/sparse", "space", "name", "a", "range", range, "name", "b",
                  "range", range, "name", "c", "range", range, "name", "d", "range", range, "shape",
                  "n", 256, "let", "ab", "a * b", "constraints", rule, "work_group", "a", "run",
                  "library", "routine", "axpy", "bytes", "n");
    struct fault fault;

    if (description_restore(&sparse->description, "sparse.json", document, NULL, &fault) < 0)
        fail_msg("%s", fault.message);
    sparse->conditions =
        (struct conditions){ PRECISION_SINGLE, &sparse->description->shape, { 256, 0 }, NULL };
    sparse->sieve =
        sieve_new(sparse->description, &sparse->description->space, &sparse->conditions);
    sparse->search = search_new(&sparse->description->space, method, seed, identify, sparse);
    search_use_sieve(sparse->search, sparse->sieve);
}

static void close_sparse(struct sparse *sparse)
{
    search_free(sparse->search);
    sieve_free(sparse->sieve);
    description_free(sparse->description);
}

TEST(every_point_of_a_sparse_space_is_proposed)
{
    static const struct {
        const char *range, *rule;
        size_t count;
    } cases[] = {
        { "1:256:1", "ab == n && c * d == 256", 81 },
        { "1:256:1", "a * c == 256 && b * d == 256", 81 },
        { "1:1024:1", "ab * c * d == 64", 84 },
        { "1:100000:1", "is_pow2(a) && b == 2 * a && c == b + 1 && d % 50000 == 7", 18 },
        { "1:4096:1", "1020 < a + b < 1022 && a % 128 == 0 && c == d && 8192 / c == 64", 4 },
        { "4096:0:-1", "a == 3 ? b + c + d == 8 : 0", 6 },
        { "1:256:1", "ab == 257 && c * d == 256", 0 },
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sparse sparse;
        struct point point;

        open_sparse(&sparse, cases[i].range, cases[i].rule, i ? SEARCH_RANDOM : SEARCH_GUIDED, i);
        while (search_propose(sparse.search, &point))
            search_report(sparse.search, &point, (double)(point.values[0] + point.values[2]));
        if (search_count(sparse.search) != cases[i].count)
            fail_msg("%s: %zu points", cases[i].rule, search_count(sparse.search));
        close_sparse(&sparse);
    }
}

/* How far from the fastest of 65,536 points, among 4 billion, a search of 60 trials ends. */
static double mean_distance(enum search_method method)
{
    double sum = 0;

    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct sparse sparse;
        struct point point;

        open_sparse(&sparse, "1:256:1", "a + b == 257 && c + d == 257", method, seed);
        for (size_t trial = 0; trial < 60; trial++) {
            assert_true(search_propose(sparse.search, &point));
            search_report(sparse.search, &point,
                          50 + hypot((double)point.values[0] - 77, (double)point.values[2] - 200));
        }
        sum += search_ranked(sparse.search, 0)->ms - 50;
        close_sparse(&sparse);
    }
    return sum / SEEDS;
}

TEST(breeding_works_in_a_sparse_space)
{
    const double guided = mean_distance(SEARCH_GUIDED), random = mean_distance(SEARCH_RANDOM);

    if (!(guided < random / 2))
        fail_msg("guided ends %.1f away, and random %.1f", guided, random);
}

static void assert_span_holds(const struct expr *expr, const struct span *variables)
{
    const struct span span = expr_span(expr, variables);

    for (int64_t a = variables[0].low; a <= variables[0].high; a++) {
        for (int64_t b = variables[1].low; b <= variables[1].high; b++) {
            const struct span one = expr_span(expr, (struct span[]){ { a, a }, { b, b } });
            int64_t value;

            if (expr_evaluate(expr, (int64_t[]){ a, b }, &value) &&
                (value < span.low || value > span.high || one.low != value || one.high != value))
                fail_msg("%s at %d, %d", expr_text(expr), (int)a, (int)b);
        }
    }
}

TEST(a_span_holds_every_value)
{
    static const char *const names[] = { "a", "b" };
    static const char *const texts[] = {
        "a + b",
        "a - b",
        "a * b",
        "a / b",
        "a % b",
        "a % 4",
        "a << b",
        "a >> b",
        "a << 60",
        "a == b",
        "a != b",
        "a < b",
        "a >= b",
        "a && b",
        "a || 6 / b",
        "!a",
        "-a",
        "a ? b : 9",
        "min(a, b)",
        "max(a, b)",
        "is_pow2(a)",
        "ceil_div(a, b)",
        "round_up(a, b)",
        "0 < a < b",
        "a < 0 < 6 / b",
        "a == b == 3",
        "0 <= a < b < 5",
    };
    struct random random = { 1, 0 };
    struct arena arena = { 0 };
    struct fault fault;

    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const struct expr *expr;

        assert_int_equal(expr_parse(&expr, texts[i], names, COUNT_OF(names), NULL, &arena, &fault),
                         0);
        for (size_t round = 0; round < 500; round++) {
            struct span variables[COUNT_OF(names)];

            for (size_t v = 0; v < COUNT_OF(names); v++) {
                variables[v].low = (int64_t)random_below(&random, 24) - 10;
                variables[v].high = variables[v].low + (int64_t)random_below(&random, 7);
            }
            assert_span_holds(expr, variables);
        }
    }
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_point_of_a_sparse_space_is_proposed),
        cmocka_unit_test(breeding_works_in_a_sparse_space),
        cmocka_unit_test(a_span_holds_every_value),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
