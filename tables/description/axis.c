#include "tables/description/axis.h"

#include <string.h>

#include "tables/base/text.h"
#include "tables/values/typed_value.h"

enum {
    MAX_LABELS = 1024,
    MAX_TEXT_BYTES = 512,
};

/* A string or a number as the text of a macro. Refuses what would not stay on the macro's line. */
static int axis_macro_text(const json_t *value, const char **text, struct arena *arena,
                           struct fault *fault)
{
    AUTO_FREE char *formatted = typed_value_format(value);
    bool is_one_line;

    *text = arena_string(arena, formatted);
    is_one_line = strcmp(text_make_printable(formatted), *text) == 0;
    if (!is_one_line || strlen(*text) > MAX_TEXT_BYTES || strchr(*text, '\\') ||
        strstr(*text, "/*"))
        return fault_set(fault, FAULT_BAD_FILE,
                         "a macro's text is one line of up to %d bytes, without a backslash or /*",
                         MAX_TEXT_BYTES);
    return 0;
}

/* Integers among floats count as floats. */
static int choose_kind(struct axis *axis, json_t *list, struct fault *fault)
{
    size_t integers = 0, numbers = 0, bools = 0, texts = 0, i;
    json_t *value;

    json_array_foreach(list, i, value) {
        integers += json_is_integer(value);
        numbers += json_is_number(value);
        bools += json_is_boolean(value);
        texts += json_is_string(value);
    }
    if (integers == axis->count)
        axis->kind = AXIS_INTEGER;
    else if (numbers == axis->count)
        axis->kind = AXIS_FLOAT;
    else if (bools == axis->count)
        axis->kind = AXIS_BOOL;
    else if (texts == axis->count)
        axis->kind = AXIS_TEXT;
    else
        return fault_set(fault, FAULT_BAD_FILE,
                         "\"values\" must hold only numbers, only strings or only true and false");
    return 0;
}

static int read_label(struct axis_label *label, const json_t *value, struct arena *arena,
                      struct fault *fault)
{
    json_auto_t *real = json_is_number(value) ? json_real(json_number_value(value)) : NULL;

    if (json_is_boolean(value)) {
        *label = (struct axis_label){ json_is_true(value) ? "1" : "0", json_is_true(value) };
        return 0;
    }
    label->real = json_real_value(real);
    return axis_macro_text(real ?: value, &label->text, arena, fault);
}

static int read_labels(struct axis *axis, json_t *list, struct arena *arena, struct fault *fault)
{
    struct axis_label *labels;

    if (axis->count > MAX_LABELS)
        return fault_set(fault, FAULT_BAD_FILE,
                         "\"values\" holds at most %d values that are not integers", MAX_LABELS);
    axis->labels = labels = arena_new(arena, axis->count, sizeof(*labels));
    for (size_t i = 0; i < axis->count; i++) {
        if (read_label(&labels[i], json_array_get(list, i), arena, fault) < 0)
            return fault_wrap(fault, "value %zu", i + 1);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strcmp(labels[earlier].text, labels[i].text) == 0)
                return fault_set(fault, FAULT_BAD_FILE, "values %zu and %zu are the same",
                                 earlier + 1, i + 1);
    }
    return 0;
}

int axis_read_values(struct axis *axis, json_t *list, struct arena *arena, struct fault *fault)
{
    int64_t *numbers = arena_new(arena, json_array_size(list), sizeof(*numbers));

    axis->count = json_array_size(list);
    axis->listed = numbers;
    if (choose_kind(axis, list, fault) < 0 ||
        (axis->kind != AXIS_INTEGER && read_labels(axis, list, arena, fault) < 0))
        return -1;
    for (size_t i = 0; i < axis->count; i++) {
        if (axis->kind == AXIS_INTEGER)
            numbers[i] = json_integer_value(json_array_get(list, i));
        else if (axis->kind == AXIS_FLOAT)
            numbers[i] = axis_rank(axis, axis->labels[i].real);
        else
            numbers[i] = axis->kind == AXIS_BOOL ? axis->labels[i].real != 0 : (int64_t)i;
    }
    return 0;
}

int64_t axis_value(const struct axis *axis, uint64_t index)
{
    if (axis->listed)
        return axis->listed[index];
    return (int64_t)(axis->start + (__int128)index * axis->step);
}

/* Listed values get the odd numbers, which leaves the even ones for what lies between them. */
int64_t axis_rank(const struct axis *axis, double real)
{
    int64_t rank = 0;

    for (size_t i = 0; i < axis->count; i++)
        rank += (axis->labels[i].real < real) + (axis->labels[i].real <= real);
    return rank;
}

/* A command line does not tell the text "16" from the number. */
static bool is_label(const struct axis *axis, size_t index, const json_t *value, const char *text)
{
    const struct axis_label *label = &axis->labels[index];

    if (axis->kind == AXIS_TEXT)
        return strcmp(label->text, text) == 0;
    if (json_is_boolean(value))
        return axis->kind == AXIS_BOOL && label->real == json_is_true(value);
    return json_is_number(value) && label->real == json_number_value(value);
}

static int refuse_label(const struct axis *axis, const char *text, struct fault *fault)
{
    fault_describe(fault, FAULT_INVALID, "%s cannot be '%.100s'; its values are", axis->name, text);
    for (size_t i = 0; i < axis->count; i++) {
        const char *truth = axis->listed[i] ? "true" : "false";

        fault_append(fault, "%s %s", i ? "," : "",
                     axis->kind == AXIS_BOOL ? truth : axis->labels[i].text);
    }
    return -1;
}

int axis_number(const struct axis *axis, const json_t *value, int64_t *number, struct fault *fault)
{
    size_t at = 0;
    AUTO_FREE char *text = NULL;

    *number = json_integer_value(value);
    if (axis->kind == AXIS_INTEGER && !json_is_integer(value))
        return fault_set(fault, FAULT_BAD_REQUEST, "%s must be an integer", axis->name);
    if (axis->kind == AXIS_INTEGER)
        return 0;
    text = typed_value_format(value);
    while (at < axis->count && !is_label(axis, at, value, text))
        at++;
    if (at == axis->count)
        return refuse_label(axis, text, fault);
    *number = axis->listed[at];
    return 0;
}

const struct axis_label *axis_find_label(const struct axis *axis, int64_t number)
{
    for (size_t i = 0; axis->labels && i < axis->count; i++)
        if (axis->listed[i] == number)
            return &axis->labels[i];
    return NULL;
}

json_t *axis_value_to_json(const struct axis *axis, int64_t number)
{
    const struct axis_label *label = axis_find_label(axis, number);

    if (!label)
        return json_integer(number);
    if (axis->kind == AXIS_TEXT)
        return json_string(label->text);
    return axis->kind == AXIS_BOOL ? json_boolean(number) : json_real(label->real);
}
