#include "tables/description/verdict_key.h"

#include <string.h>

#include "tables/description/constraints.h"
#include "tables/description/run_spec.h"

static int64_t hash_label(const char *text, double real)
{
    const map_key key =
        text ? key_add_text(KEY_START, text) : key_add_bytes(KEY_START, &real, sizeof(real));

    return (int64_t)(key >> 1);
}

static bool is_hashed(const struct axis *axis)
{
    return axis->kind == AXIS_TEXT || axis->kind == AXIS_FLOAT;
}

static int64_t hash_on_axis(const struct axis *axis, const struct axis_label *label)
{
    return hash_label(axis->kind == AXIS_TEXT ? label->text : NULL, label->real);
}

void verdict_key_hash_labels(json_t *params, json_t *labels)
{
    const char *name;
    json_t *label;

    json_object_foreach(labels, name, label)
        if (!json_is_boolean(label) && json_object_get(params, name))
            json_object_set_new(
                params, name,
                json_integer(hash_label(json_string_value(label), json_number_value(label))));
}

void verdict_key_number_labels(const struct description *description, struct values *params)
{
    for (size_t i = 0; i < description->space.count; i++) {
        const struct axis *axis = &description->space.axes[i];
        const int at = is_hashed(axis) ? values_find(params->names, params->count, axis->name) : -1;

        for (size_t place = 0; at >= 0 && place < axis->count; place++)
            if (params->numbers[at] == hash_on_axis(axis, &axis->labels[place]))
                params->numbers[at] = axis->listed[place];
    }
}

static map_key key_with_hashes(const struct description *description, struct values params)
{
    for (size_t i = 0; i < description->space.count; i++) {
        const struct axis *axis = &description->space.axes[i];
        const int at = is_hashed(axis) ? values_find(params.names, params.count, axis->name) : -1;
        const struct axis_label *label = at < 0 ? NULL : axis_find_label(axis, params.numbers[at]);

        if (label)
            params.numbers[at] = hash_on_axis(axis, label);
    }
    return values_key(&params);
}

static size_t add_form(map_key *keys, size_t count, map_key key)
{
    for (size_t i = 0; i < count; i++)
        if (keys[i] == key)
            return count;
    keys[count] = key;
    return count + 1;
}

size_t verdict_key_forms(const struct description *description, const struct values *params,
                         map_key keys[VERDICT_KEY_FORMS])
{
    struct values normal;
    struct fault ignored;
    size_t count;

    /* The row's own parameters may be those that the description had then. */
    count =
        add_form(keys, 0, description ? key_with_hashes(description, *params) : values_key(params));
    if (!description || constraints_normalise(description, params, &normal, &ignored) < 0)
        return count;
    count = add_form(keys, count, key_with_hashes(description, normal));
    return add_form(keys, count, values_key(&normal)); /* as paramd 0.2 stored labels */
}

static bool has_backend(const struct run_spec *spec, const char *backend)
{
    for (size_t i = 0; i < spec->backend_count; i++)
        if (strcmp(backend_names[spec->backends[i]], backend) == 0)
            return true;
    return spec->routine;
}

bool verdict_key_can_repeat(const struct description *description, const char *backend,
                            const char *shape)
{
    json_auto_t *sizes = json_loads(shape, 0, NULL);
    const char *name;
    json_t *size;

    json_object_foreach(sizes, name, size)
        if (values_find(description->shape.names, description->shape.count, name) < 0)
            return false;
    return !description->run || has_backend(description->run, backend);
}

json_t *verdict_key_shape(const struct description *description, bool on_cpu, const json_t *stored)
{
    json_auto_t *asked =
        json_loads(json_string_value(json_object_get(stored, "asked_shape")) ?: "", 0, NULL);
    json_t *whole = json_object_get(stored, "whole_shape");
    struct values given, now, then;
    struct fault ignored;

    values_from_json(&given, asked, &ignored);
    run_spec_shape(description, on_cpu, &given, &now);
    if (json_is_object(whole))
        values_from_json(&given, whole, &ignored);
    run_spec_shape(description, on_cpu, &given, &then);
    return values_key(&now) == values_key(&then) ? json_incref(asked) : values_to_json(&then);
}
