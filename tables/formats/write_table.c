#include "tables/formats/writers.h"

/* Opens the object with all its fields but one, whose list is left open for the caller. */
static void write_opening(FILE *out, json_t *object, const char *list)
{
    json_auto_t *others = json_copy(object);

    json_object_del(others, list);
    fputc('{', out);
    json_dumpf(others, out, JSON_EMBED | WRITE_DIGITS);
    fprintf(out, ", \"%s\": [", list);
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
    fputs("\n]}\n", out);
}
