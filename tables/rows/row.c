#include "tables/rows/row.h"

#include <string.h>

#include "tables/description/space_labels.h"

void row_shape(const struct row *row, struct values *shape)
{
    shape->count = row->shape ? row->shape->count : 0;
    for (size_t i = 0; i < shape->count; i++) {
        shape->names[i] = row->shape->names[i];
        shape->numbers[i] = row->numbers[i];
    }
}

void row_params(const struct row *row, const struct values *asked, struct values *params)
{
    const int64_t *numbers = row->numbers + (row->shape ? row->shape->count : 0);

    params->count = row->params->count;
    for (size_t i = 0; i < params->count; i++) {
        int64_t number = numbers[i];

        if (row->shape && row->from_shape >> i & 1)
            number = asked ? values_get(asked, row->shape->names[number], row->numbers[number])
                           : row->numbers[number];
        params->names[i] = row->params->names[i];
        params->numbers[i] = number;
    }
}

int row_variant(const struct row *row, const struct space *space, const struct values *asked,
                struct values *params, struct fault *why)
{
    json_auto_t *labels = NULL;
    struct values own;

    row_params(row, asked, params);
    if (row->requirement) {
        row_shape(row, &own);
        if (requirement_check(row->requirement, asked ?: &own, &own, why) < 0)
            return -1;
    }
    if (!space_has_labels(space))
        return 0;
    labels = json_loads(row->labels ?: "{}", 0, NULL);
    return space_labels_add(space, labels, params, why);
}

static int check_axes(const char *const *names, size_t count, const struct description *description,
                      struct fault *why)
{
    const struct values *axes = &description->shape;

    for (size_t i = 0; i < count; i++) {
        if (values_find(axes->names, axes->count, names[i]) >= 0)
            continue;
        fault_describe(why, FAULT_INVALID, "%s has no axis '%s'; it has", description->kernel,
                       names[i]);
        for (size_t j = 0; j < axes->count; j++)
            fault_append(why, "%s %s", j ? "," : "", axes->names[j]);
        return -1;
    }
    return 0;
}

int row_check_axes(const struct row *row, const struct description *description, struct fault *why)
{
    const struct values *required = row->requirement ? &row->requirement->shape : NULL;

    if (!description || description->shape.count == 0)
        return 0;
    if (row->shape && check_axes(row->shape->names, row->shape->count, description, why) < 0)
        return -1;
    return required ? check_axes(required->names, required->count, description, why) : 0;
}

int row_check_library(const struct row *row, const char *version, struct fault *why)
{
    if (row->needs_library && (!version || strverscmp(version, row->needs_library) < 0))
        return fault_set(why, FAULT_INVALID, "needs library version %s or later, not %.40s",
                         row->needs_library, version ?: "an unknown one");
    return 0;
}
