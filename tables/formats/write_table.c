#include "tables/formats/writers.h"
#include "tables/triton/value.h"

/* Opens the object with all its fields but one, whose list is left open for the caller. */
static void write_opening(FILE *out, json_t *object, const char *list)
{
    json_auto_t *others = json_copy(object);

    json_object_del(others, list);
    json_object_del(others, "triton");
    fputc('{', out);
    json_dumpf(others, out, JSON_EMBED | WRITE_DIGITS);
    fprintf(out, ", \"%s\": [", list);
}

/* Writes it as a further field of the document. `next_line` goes before each item. */
static void write_triton(FILE *out, json_t *triton, const char *next_line)
{
    const char *name, *between = "";
    json_t *list, *item;
    size_t i;

    if (!triton)
        return;
    fputs(", \"triton\": {", out);
    json_object_foreach(triton, name, list) {
        fprintf(out, "%s\"%s\": [", between, name);
        json_array_foreach(list, i, item) {
            fprintf(out, "%s%s", i ? "," : "", next_line);
            triton_write_json(out, item);
        }
        fprintf(out, "%s]", next_line);
        between = ", ";
    }
    fputc('}', out);
}

void write_table_line(FILE *out, json_t *document)
{
    json_auto_t *others = json_copy(document);

    json_object_del(others, "triton");
    fputc('{', out);
    json_dumpf(others, out, JSON_EMBED | WRITE_DIGITS);
    write_triton(out, json_object_get(document, "triton"), "");
    fputs("}\n", out);
}

void write_table_file(FILE *out, json_t *document)
{
    json_t *table, *row;
    size_t i, j;

    write_opening(out, document, "tables");
    json_array_foreach(json_object_get(document, "tables"), i, table) {
        fputs(i ? ",\n " : "\n ", out);
        write_opening(out, table, "rows");
        json_array_foreach(json_object_get(table, "rows"), j, row) {
            fputs(j ? ",\n  " : "\n  ", out);
            json_dumpf(row, out, WRITE_DIGITS);
        }
        fputs("\n ]}", out);
    }
    fputs("\n]", out);
    write_triton(out, json_object_get(document, "triton"), "\n ");
    fputs("}\n", out);
}
