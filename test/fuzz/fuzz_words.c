/* What people type. Each input is tried as an expression, as Python, as a list of parameters, as a
 * shape, and as the name of a device, an architecture and a kernel. */
#include "client/lib/question.h"
#include "proto/frame.h"
#include "tables/formats/t1/python.h"
#include "tables/resolve/identify.h"
#include "test/fuzz/fuzz.h"

static void try_expression(const char *text)
{
    static const char *const names[] = { "m", "n", "WGS" };
    static const int64_t cases[][COUNT_OF(names)] = {
        { 0, 1, 64 },
        { INT64_MIN, -1, 63 },
        { INT64_MAX, INT64_MAX, INT64_MIN },
    };
    struct arena arena = { 0 };
    const struct expr *expr;
    struct fault fault;
    int64_t result;

    if (expr_parse(&expr, text, names, COUNT_OF(names), NULL, &arena, &fault) == 0)
        for (size_t i = 0; i < COUNT_OF(cases); i++)
            expr_evaluate(expr, cases[i], &result);
    arena_free(&arena);
}

static void try_python(const char *text)
{
    json_auto_t *constants = json_pack("{s[ii]}", "ProblemSize", 4, 8);
    json_auto_t *parameters = json_pack("{s[ii] s[f] s[s]}", "m", -1, 2, "n", 0.5, "WGS", "x");
    const struct python_scope scope = { constants, parameters };
    struct arena arena = { 0 };
    struct fault fault;
    const struct python *node = python_parse(text, &arena, &fault);

    if (node) {
        json_decref(python_evaluate(node, constants, &fault));
        for (enum python_use use = PYTHON_AS_SIZE; use <= PYTHON_AS_EXACT; use++)
            python_translate(node, &scope, use, &arena, &fault);
    }
    arena_free(&arena);
}

static void try_params(const char *text)
{
    json_auto_t *object = NULL, *again = NULL;
    struct values values;
    struct fault fault;
    char *formatted;

    if (values_parse(text, &object, &fault) < 0 || values_from_json(&values, object, &fault) < 0 ||
        values.count == 0)
        return;
    formatted = values_format(&values);
    require(values_parse(formatted, &again, &fault) == 0 && json_equal(object, again));
    free(formatted);
}

/* A request that is not exactly one frame would put the connection out of step. */
static void try_question(const char *text)
{
    const struct question question = { .kernel = "Xaxpy", .device = text, .shape = text };
    struct frame_scanner scanner = { 0 };
    struct buffer request = { 0 };
    struct question_key key;

    if (question_make_key(&question, &key) == 0 && question_pack(&question, 1, &request) == 0) {
        require(frame_scan(&scanner, request.data, request.size, FRAME_REQUEST_BYTES,
                           FRAME_REQUEST_DEPTH) == FRAME_COMPLETE);
        require(frame_take(&scanner) == request.size);
    }
    buffer_free(&request);
}

static void try_names(const char *text)
{
    const struct catalog *catalog = &fuzz_snapshot()->catalog;
    const struct identity asked[] = {
        { .name = text },
        { .arch = text },
        { .name = text, .vendor = text, .arch = text },
    };
    const struct kernel *kernel;
    struct target target;
    struct fault fault;

    for (size_t i = 0; i < COUNT_OF(asked); i++)
        identify(catalog, &asked[i], &target, &fault);
    catalog_find_kernel(catalog, text, &kernel, &fault);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size);

    try_expression(text);
    try_python(text);
    try_params(text);
    try_question(text);
    try_names(text);
    free(text);
    return 0;
}
