#include <stdlib.h>
#include <string.h>

#include "tables/base/document.h"
#include "tables/base/memory.h"
#include "tables/base/text.h"
#include "tables/formats/rows.h"
#include "tables/formats/writers.h"
#include "tables/values/typed_value.h"
#include "tables/values/values.h"

/* Copied from "about" into columns of their own, for sorting and plotting. */
static const char *const measures[] = { "origin", "node", "ms", "rate", "unit" };

static void write_cell(FILE *out, const char *text)
{
    const bool is_quoted = text[strcspn(text, " \",;")];

    if (is_quoted)
        fputc('"', out);
    /* A spreadsheet would run these as a formula. The importer takes the apostrophe off again. */
    if (*text && strchr("=+-@'", *text))
        fputc('\'', out);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', out);
        fputc(*text, out);
    }
    if (is_quoted)
        fputc('"', out);
}

/* Takes `text`. */
static void write_next_cell(FILE *out, char *text)
{
    fputc(',', out);
    write_cell(out, text_make_printable(text));
    free(text);
}

/* A cell has no escapes, so "about" keeps the text of one that cannot be printed as it is. */
static json_t *about_of(const json_t *row)
{
    json_t *about = rows_flat_about(row);

    for (const char *const *field = rows_device_fields; *field; field++) {
        AUTO_FREE char *shown =
            text_make_printable(typed_value_format(json_object_get(row, *field)));

        if (strcmp(shown, document_text(row, *field) ?: shown) != 0) {
            about = about ?: json_object();
            json_object_set(rows_map_at(about, "rules"), *field, json_object_get(row, *field));
        }
    }
    return about;
}

static void write_row(FILE *out, const char *kernel, const json_t *row)
{
    json_auto_t *about = about_of(row);

    write_cell(out, kernel);
    for (const char *const *field = rows_device_fields; *field; field++)
        write_next_cell(out, typed_value_format(json_object_get(row, *field)));
    write_next_cell(out, values_format_json(json_object_get(row, "shape")));
    write_next_cell(out, values_format_json(json_object_get(row, "params")));
    for (size_t i = 0; i < COUNT_OF(measures); i++)
        write_next_cell(out, typed_value_format(json_object_get(about, measures[i])));
    write_next_cell(out, typed_value_format(about));
    fputc('\n', out);
}

void write_csv(FILE *out, json_t *tables)
{
    json_t *table, *row;
    size_t i, j;

    fputs("kernel", out);
    for (const char *const *field = rows_place_fields; *field; field++)
        fprintf(out, ",%s", *field);
    fputs(",params", out);
    for (i = 0; i < COUNT_OF(measures); i++)
        fprintf(out, ",%s", measures[i]);
    fputs(",about\n", out);
    json_array_foreach(tables, i, table)
        json_array_foreach(json_object_get(table, "rows"), j, row)
            write_row(out, document_text(table, "kernel"), row);
}
