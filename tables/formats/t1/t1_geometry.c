/* The grid and the block. KTT states the global size. Kernel Tuner ignores that, and divides the
 * problem's size by some parameters. */
#include <string.h>
#include <strings.h>

#include "tables/base/document.h"
#include "tables/formats/t1/t1.h"

static const struct {
    const char *name, *divisors;
} dimensions[] = { { "X", "GridDivX" }, { "Y", "GridDivY" }, { "Z", "GridDivZ" } };

static json_t *read_size(struct t1 *t1, const json_t *value)
{
    return value ? t1_expression(t1, value, &t1->scope, PYTHON_AS_SIZE) : json_string("1");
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

static const char *global_size_type(const struct t1 *t1)
{
    return document_text(t1->kernel, "GlobalSizeType") ?: t1->is_cuda ? "CUDA" : "OpenCL";
}

static json_t *read_grid(struct t1 *t1, size_t dimension, json_t *threads)
{
    const json_t *divisors = json_object_get(t1->kernel, dimensions[dimension].divisors);
    const bool counts_threads = strcasecmp(global_size_type(t1), "OpenCL") == 0;
    json_auto_t *total = NULL, *each = NULL;

    if (divides_problem(t1)) {
        total = read_size(
            t1, json_array_get(json_object_get(t1->scope.constants, "ProblemSize"), dimension));
        each = json_array_size(divisors) ? multiply_all(t1, divisors) : json_incref(threads);
    } else {
        total = read_size(t1, json_object_get(json_object_get(t1->kernel, "GlobalSize"),
                                              dimensions[dimension].name));
        each = counts_threads ? json_incref(threads) : json_string("1");
    }
    if (!total || !each)
        return NULL;
    if (strcmp(json_string_value(each), "1") == 0)
        return json_incref(total);
    return json_sprintf("ceil_div(%s, %s)", json_string_value(total), json_string_value(each));
}

static int check_sizes(struct t1 *t1)
{
    static const struct field fields[] = {
        { "X", .types = FIELD_TEXT | FIELD_INTEGER },
        { "Y", .types = FIELD_TEXT | FIELD_INTEGER },
        { "Z", .types = FIELD_TEXT | FIELD_INTEGER },
        { 0 },
    };
    json_t *local = json_object_get(t1->kernel, "LocalSize");
    json_t *global = json_object_get(t1->kernel, "GlobalSize");
    const char *type = global_size_type(t1);

    if (!local || !(divides_problem(t1) || global))
        return fault_set(t1->fault, FAULT_BAD_FILE,
                         "it needs a \"LocalSize\" and a \"GlobalSize\"");
    if (document_check_fields(local, fields, t1->fault) < 0)
        return fault_wrap(t1->fault, "LocalSize");
    if (divides_problem(t1))
        return 0;
    if (document_check_fields(global, fields, t1->fault) < 0)
        return fault_wrap(t1->fault, "GlobalSize");
    if (strcasecmp(type, "OpenCL") != 0 && strcasecmp(type, "CUDA") != 0 &&
        strcasecmp(type, "Vulkan") != 0)
        return fault_set(t1->fault, FAULT_BAD_FILE,
                         "\"GlobalSizeType\" must be OpenCL, CUDA or Vulkan");
    return 0;
}

int t1_convert_geometry(struct t1 *t1, json_t *launch)
{
    const json_t *local = json_object_get(t1->kernel, "LocalSize");
    json_auto_t *grid = json_array(), *block = json_array(), *work_group = json_string("1");

    if (check_sizes(t1) < 0)
        return -1;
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
