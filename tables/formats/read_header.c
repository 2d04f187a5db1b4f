/* The C header that `paramctl export` writes. */
#include <string.h>

#include "tables/base/document.h"
#include "tables/formats/readers.h"
#include "tables/formats/rows.h"

/* An empty list is written {{0, 0}}, since C before C23 has no {}. */
static int read_values(const struct brace *list, const char *field, json_t *row,
                       struct fault *fault)
{
    json_t *values;

    if (brace_is(list, "l") && brace_is(list->items, "nn"))
        return 0;
    values = json_object();
    json_object_set_new(row, field, values);
    return read_named_numbers(list, values, fault);
}

static int read_row(const struct brace *list, json_t *tables, struct fault *fault)
{
    json_auto_t *row = json_object(), *about = NULL;
    const struct brace *item;

    if (!brace_is(list, "ttttttllt"))
        return brace_refuse(list, fault, "expected the nine fields of a struct paramd_row");
    item = list->items + 1;
    for (const char *const *field = rows_device_fields; *field; field++, item++)
        if (*item->text)
            json_object_set_new(row, *field, json_string(item->text));
    if (read_values(&item[0], "shape", row, fault) < 0 ||
        read_values(&item[1], "params", row, fault) < 0)
        return -1;
    if (*item[2].text && document_parse(item[2].text, strlen(item[2].text), &about, fault) < 0)
        return fault_wrap(fault, "line %u: about", list->line);
    json_object_set(row, "about", about);
    rows_append_with_rules(tables, list->items[0].text, row);
    return 0;
}

int read_header(struct source *source, struct fault *fault)
{
    AUTO(braces_end) struct braces reader = braces_start(source->text, fault);
    struct declaration declaration;
    struct brace list;
    int r = 0;

    if (!strstr(source->text, "paramd_rows"))
        return 0;
    while (r == 0 && braces_next(&reader, &declaration)) {
        if (strcmp(declaration.name, "paramd_rows") != 0 || !declaration.is_assigned)
            continue;
        r = braces_read(&reader, &list);
        for (size_t i = 0; r == 0 && i < list.count; i++)
            if (!brace_is(&list.items[i], "nnnnnnlln")) /* the null row at the end */
                r = read_row(&list.items[i], source->tables, fault);
    }
    return r;
}
