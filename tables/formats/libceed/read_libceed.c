/* Reads libCEED's arrays as tables. */
#include <string.h>

#include "tables/formats/libceed/libceed.h"
#include "tables/formats/readers.h"

static const struct libceed_array *find_array(const char *name)
{
    for (const struct libceed_array *array = libceed_arrays; array->prefix; array++)
        if (strncmp(name, array->prefix, strlen(array->prefix)) == 0)
            return array;
    return NULL;
}

static json_t *new_table(const struct libceed_array *array)
{
    const struct libceed_layout *layout = array->layout;
    json_t *nearest = json_array();

    for (size_t i = 0; i < layout->shape_columns; i++)
        if (strcmp(layout->columns[i], layout->equal ?: "") != 0)
            json_array_append_new(nearest, json_string(layout->columns[i]));
    return json_pack("{ss ss sb s{so* so} s[]}", "kernel", array->kernel, "default_precision",
                     "double", "tiers", true, "shape_keys", "equal",
                     layout->equal ? json_pack("[s]", layout->equal) : NULL, "nearest", nearest,
                     "rows");
}

static int read_row(const struct libceed_layout *layout, const struct brace *row, json_t *rows,
                    struct fault *fault)
{
    json_t *shape, *params;
    size_t count = 0;

    while (layout->columns[count])
        count++;
    if (!brace_is_list_of(row, BRACE_NUMBER) || row->count != count)
        return brace_refuse(row, fault, "expected a row of %zu integers", count);
    shape = json_object();
    params = json_object();
    for (size_t i = 0; i < count; i++)
        json_object_set_new(i < layout->shape_columns ? shape : params, layout->columns[i],
                            json_integer(row->items[i].number));

    /* A batch as large as the row's n means "do not batch", whatever n is asked for. */
    if (json_equal(json_object_get(params, "n_batch"), json_object_get(shape, "n")))
        json_object_set_new(params, "n_batch", json_string("n"));
    return json_array_append_new(rows, json_pack("{so so}", "shape", shape, "params", params));
}

/* When no row has the q_comp that was asked for, libCEED takes NB = 1. */
static json_t *new_fallback(const struct libceed_array *array)
{
    json_t *table = new_table(array);

    json_array_append_new(json_object_get(table, "rows"), json_pack("{s{si}}", "params", "NB", 1));
    return table;
}

static int read_array(struct source *source, struct braces *reader,
                      const struct libceed_array *array, const struct declaration *declaration)
{
    const char *gpu = declaration->name + strlen(array->prefix);
    const struct identity *tier = libceed_find_tier(gpu);
    struct brace list;
    json_t *table;

    if (braces_read(reader, &list) < 0)
        return -1;
    if (!tier)
        return brace_refuse(declaration, reader->fault, "%s: the architecture of '%s' is not known",
                            declaration->name, gpu);
    table = new_table(array);
    json_object_update_new(table,
                           json_pack("{ss* ss ss ss}", "precision", array->precision, "vendor",
                                     tier->vendor, "type", "gpu", "arch", tier->arch));
    json_array_append_new(source->tables, table);
    for (size_t i = 0; i < list.count; i++)
        if (read_row(array->layout, &list.items[i], json_object_get(table, "rows"), reader->fault) <
            0)
            return -1;
    return array->layout->equal ? json_array_append_new(source->tables, new_fallback(array)) : 0;
}

static int read_arrays(struct source *source, struct braces *reader)
{
    struct declaration declaration, stranger = { 0 };

    while (braces_next(reader, &declaration)) {
        const struct libceed_array *array = find_array(declaration.name);

        if (array && read_array(source, reader, array, &declaration) < 0)
            return -1;
        if (!array && declaration.is_assigned && !stranger.name)
            stranger = declaration;
    }
    if (json_array_size(source->tables) == 0)
        return 0;
    if (stranger.name)
        return brace_refuse(&stranger, reader->fault, "%s is not a known kind of table",
                            stranger.name);
    return braces_check_complete(reader);
}

int read_libceed(struct source *source, struct fault *fault)
{
    AUTO(braces_end) struct braces reader = braces_start(source->text, fault);

    for (size_t i = 0; libceed_arrays[i].prefix; i++)
        if (strstr(source->text, libceed_arrays[i].prefix))
            return read_arrays(source, &reader);
    return 0;
}
