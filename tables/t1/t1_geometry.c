/* The grid and the block. KTT states the global size. Kernel Tuner ignores that, and divides the
 * problem's size by some parameters. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tables/base/document.h"
#include "tables/t1/t1.h"

static const struct {
    const char *name, *divisors;
} dimensions[] = { { "X", "GridDivX" }, { "Y", "GridDivY" }, { "Z", "GridDivZ" } };

static json_t *read_size(struct t1 *t1, const json_t *value)
{
    return value ? t1_expression(t1, value, &t1->scope) : json_string("1");
}

/* Takes both. NULL if either is. */
static json_t *multiply(json_t *left, json_t *right)
{
    json_auto_t *a = left, *b = right;
    const char *one = json_string_value(a), *other = json_string_value(b);

    if (!a || !b)
        return NULL;
    if (strcmp(one, "1") == 0 || strcmp(other, "1") == 0)
        return json_incref(strcmp(one, "1") == 0 ? b : a);
    if (!strchr(one, ' ') && !strchr(other, ' '))
        return json_sprintf("%s * %s", one, other);
    return json_sprintf("(%s) * (%s)", one, other);
}

static json_t *multiply_all(struct t1 *t1, const json_t *list)
{
    json_t *product = json_string("1");

    for (size_t i = 0; product && i < json_array_size(list); i++)
        product = multiply(product, read_size(t1, json_array_get(list, i)));
    return product;
}

static bool divides_problem(const struct t1 *t1)
{
    bool has_divisors = !json_object_get(t1->kernel, "GlobalSize");

    for (size_t i = 0; i < COUNT_OF(dimensions); i++)
        has_divisors |= json_array_size(json_object_get(t1->kernel, dimensions[i].divisors)) > 0;
    return has_divisors && json_object_get(t1->kernel, "ProblemSize");
}

static json_t *read_grid(struct t1 *t1, size_t dimension, json_t *threads)
{
    const json_t *divisors = json_object_get(t1->kernel, dimensions[dimension].divisors);
    const char *counts = document_text(t1->kernel, "GlobalSizeType")
                             ?: t1->is_cuda ? "CUDA"
                                            : "OpenCL";
    json_auto_t *total = NULL, *each = NULL;

    if (divides_problem(t1)) {
        total = read_size(
            t1, json_array_get(json_object_get(t1->scope.constants, "ProblemSize"), dimension));
        each = json_array_size(divisors) ? multiply_all(t1, divisors) : json_incref(threads);
    } else {
        total = read_size(t1, json_object_get(json_object_get(t1->kernel, "GlobalSize"),
                                              dimensions[dimension].name));
        each = strcasecmp(counts, "OpenCL") == 0 ? json_incref(threads) : json_string("1");
    }
    if (!total || !each)
        return NULL;
    if (strcmp(json_string_value(each), "1") == 0)
        return json_incref(total);
    return json_sprintf("ceil_div(%s, %s)", json_string_value(total), json_string_value(each));
}

int t1_convert_geometry(struct t1 *t1, json_t *launch)
{
    const json_t *local = json_object_get(t1->kernel, "LocalSize");
    json_auto_t *grid = json_array(), *block = json_array(), *work_group = json_string("1");

    if (!local || !(divides_problem(t1) || json_object_get(t1->kernel, "GlobalSize")))
        return fault_set(t1->fault, FAULT_BAD_FILE,
                         "it needs a \"LocalSize\" and a \"GlobalSize\"");
    for (size_t i = 0; i < COUNT_OF(dimensions); i++) {
        json_t *threads = read_size(t1, json_object_get(local, dimensions[i].name));

        if (json_array_append_new(block, threads) < 0)
            return fault_wrap(t1->fault, "LocalSize");
        if (json_array_append_new(grid, read_grid(t1, i, threads)) < 0)
            return fault_wrap(t1->fault, "the grid");
        work_group = multiply(work_group, json_incref(threads));
    }
    json_object_set(t1->description, "work_group", work_group);
    json_object_set(launch, "grid", grid);
    return json_object_set(launch, "block", block);
}
