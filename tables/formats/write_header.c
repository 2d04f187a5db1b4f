#include <stdlib.h>
#include <sys/param.h>

#include "tables/base/document.h"
#include "tables/formats/rows.h"
#include "tables/formats/writers.h"

static const char opening[] =
    "/* Written by paramctl export, format 1. Empty text matches anything; a list ends at a null\n"
    " * name, and the table at a null kernel. Of two rows that match, the first ranks higher. */\n"
    "#ifndef PARAMD_ROWS_H\n"
    "#define PARAMD_ROWS_H\n"
    "\n"
    "struct paramd_named {\n"
    "    const char *name;\n"
    "    long long value;\n"
    "};\n"
    "\n"
    "struct paramd_row {\n"
    "    const char *kernel, *precision, *vendor, *type, *arch, *device;\n";

/* '?' could begin a trigraph. Octal escapes, unlike hexadecimal ones, end by themselves. */
static void write_literal(FILE *out, const char *text)
{
    fputc('"', out);
    for (const unsigned char *at = (const unsigned char *)(text ?: ""); *at; at++) {
        if (*at < ' ' || *at > '~')
            fprintf(out, "\\%03o", *at);
        else
            fprintf(out, *at == '"' || *at == '\\' || *at == '?' ? "\\%c" : "%c", *at);
    }
    fputc('"', out);
}

static void write_values(FILE *out, json_t *values)
{
    const char *name, *joint = "";
    json_t *value;

    fputs(json_object_size(values) ? "     {" : "     {{0, 0}", out);
    json_object_foreach(values, name, value) {
        fprintf(out, "%s{\"%s\", %lld}", joint, name, json_integer_value(value));
        joint = ", ";
    }
    fputs("},\n", out);
}

static void write_row(FILE *out, const char *kernel, const json_t *row)
{
    json_auto_t *flat = rows_flat_about(row);
    char *about = json_dumps(flat, WRITE_DIGITS);

    fputs("    {", out);
    write_literal(out, kernel);
    for (const char *const *field = rows_device_fields; *field; field++) {
        fputs(", ", out);
        write_literal(out, document_text(row, *field));
    }
    fputs(",\n", out);
    write_values(out, json_object_get(row, "shape"));
    write_values(out, json_object_get(row, "params"));
    fputs("     ", out);
    write_literal(out, about);
    fputs("},\n", out);
    free(about);
}

static size_t longest(json_t *tables, const char *field)
{
    json_t *table, *row;
    size_t i, j, most = 0;

    json_array_foreach(tables, i, table)
        json_array_foreach(json_object_get(table, "rows"), j, row)
            most = MAX(most, json_object_size(json_object_get(row, field)));
    return most;
}

void write_header(FILE *out, json_t *tables)
{
    json_t *table, *row;
    size_t i, j;

    fprintf(out,
            "%s    struct paramd_named shape[%zu], params[%zu];\n"
            "    const char *about; /* JSON */\n"
            "};\n\nstatic const struct paramd_row paramd_rows[] = {\n",
            opening, longest(tables, "shape") + 1, longest(tables, "params") + 1);
    json_array_foreach(tables, i, table)
        json_array_foreach(json_object_get(table, "rows"), j, row)
            write_row(out, document_text(table, "kernel"), row);
    fputs("    {0, 0, 0, 0, 0, 0, {{0, 0}}, {{0, 0}}, 0},\n};\n\n#endif\n", out);
}
