#include "tables/rows/row_set_json.h"

int row_set_add_json(struct row_set *set, json_t *object, struct fault *fault)
{
    const char *kernel;
    json_t *params;

    if (object && !json_is_object(object))
        return fault_set(fault, FAULT_BAD_REQUEST, "expected a map of kernels to parameters");
    json_object_foreach(object, kernel, params) {
        if (set->count == ROUTINE_MAX_KERNELS)
            return fault_set(fault, FAULT_BAD_REQUEST, "at most %d rows run together",
                             ROUTINE_MAX_KERNELS);
        if (values_from_json(&set->rows[set->count].params, params, fault) < 0)
            return fault_wrap(fault, "%.130s", kernel);
        set->rows[set->count++].kernel = kernel;
    }
    return 0;
}

json_t *row_set_to_json(const struct row_set *set)
{
    json_t *object = json_object();

    for (size_t i = 0; i < set->count; i++)
        json_object_set_new(object, set->rows[i].kernel, values_to_json(&set->rows[i].params));
    return object;
}
