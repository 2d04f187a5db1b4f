#include "tables/description/space_labels.h"

#include <string.h>

static const struct axis *find_labelled(const struct space *space, const char *name)
{
    for (size_t i = 0; space && i < space->count; i++)
        if (space->axes[i].labels && strcmp(space->axes[i].name, name) == 0)
            return &space->axes[i];
    return NULL;
}

bool space_has_labels(const struct space *space)
{
    for (size_t i = 0; space && i < space->count; i++)
        if (space->axes[i].labels)
            return true;
    return false;
}

static int add_label(const struct axis *axis, const json_t *label, struct values *values,
                     struct fault *fault)
{
    int64_t number;

    if (axis_number(axis, label, &number, fault) < 0)
        return -1;
    if (values->count == VALUES_MAX)
        return fault_set(fault, FAULT_INVALID, "more than %d parameters", VALUES_MAX);
    values_set(values, axis->name, number);
    return 0;
}

int space_labels_add(const struct space *space, json_t *labels, struct values *values,
                     struct fault *fault)
{
    for (size_t i = 0; space && i < space->count; i++) {
        const struct axis *axis = &space->axes[i];
        const int at = axis->labels ? values_find(values->names, values->count, axis->name) : -1;
        json_auto_t *integer = at < 0 ? NULL : json_integer(values->numbers[at]);
        const json_t *label = integer ?: json_object_get(labels, axis->name);

        if (axis->labels && label && add_label(axis, label, values, fault) < 0)
            return -1;
    }
    return 0;
}

int space_labels_read(const struct space *space, json_t *params, struct values *values,
                      struct fault *fault)
{
    json_auto_t *numbers = json_copy(params);
    const char *name;
    json_t *value;
    int64_t number;
    size_t at = 0;

    json_object_foreach(params, name, value) {
        const struct axis *axis = find_labelled(space, name);

        if (axis && axis_number(axis, value, &number, fault) < 0)
            return -1;
        if (axis)
            json_object_set_new(numbers, name, json_integer(number));
    }
    if (values_from_json(values, numbers, fault) < 0)
        return -1;
    json_object_foreach(params, name, value)
        values->names[at++] = name; /* the copy's names die with it */
    return 0;
}

json_t *space_labels_take(const struct space *space, struct values *values)
{
    json_t *labels = NULL;
    size_t kept = 0;

    for (size_t i = 0; i < values->count; i++) {
        const struct axis *axis = find_labelled(space, values->names[i]);

        if (axis) {
            labels = labels ?: json_object();
            json_object_set_new(labels, axis->name, axis_value_to_json(axis, values->numbers[i]));
        } else {
            values->names[kept] = values->names[i];
            values->numbers[kept++] = values->numbers[i];
        }
    }
    values->count = kept;
    return labels;
}

json_t *space_labels_of(const struct space *space, const struct values *values)
{
    struct values copy = *values;

    return space_labels_take(space, &copy);
}

void space_labels_hide_numbers(json_t *json)
{
    const char *name;
    json_t *member;

    json_object_foreach(json_object_get(json, "labels"), name, member)
        json_object_del(json_object_get(json, "params"), name);
    json_object_foreach(json, name, member)
        space_labels_hide_numbers(member);
}

void space_labels_write(const struct space *space, const struct values *values, json_t *object)
{
    struct values integers = *values;
    json_t *labels = space_labels_take(space, &integers);

    json_object_set_new(object, "params", values_to_json(&integers));
    json_object_set_new(object, "labels", labels);
}

char *space_labels_format(const struct space *space, const struct values *values)
{
    json_auto_t *object = values_to_json(values), *labels = space_labels_of(space, values);

    json_object_update(object, labels);
    return values_format_json(object);
}
