#include "tables/values/labels.h"

#include "tables/values/typed_value.h"

int labels_check(json_t *labels, const json_t *params, struct fault *fault)
{
    const char *name;
    json_t *value;

    if (json_object_size(labels) > VALUES_MAX)
        return fault_set(fault, FAULT_BAD_FILE, "more than %d", VALUES_MAX);
    json_object_foreach(labels, name, value) {
        if (values_check_name(name, fault) < 0)
            return -1;
        if (json_is_integer(value))
            return fault_set(fault, FAULT_BAD_FILE, "%s is an integer, and belongs in \"params\"",
                             name);
        if (json_object_get(params, name))
            return fault_set(fault, FAULT_BAD_FILE, "%s is in \"params\" too", name);
    }
    return autotune_values_check(labels, fault);
}
