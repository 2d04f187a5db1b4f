#include "tables/base/document.h"
#include "tables/base/packed.h"
#include "tables/formats/writers.h"
#include "tables/rows/table.h"
#include "tables/values/typed_value.h"

/* Opens the object with all its fields but one, whose list is left open for the caller. */
static void write_opening(FILE *out, json_t *object, const char *list)
{
    json_auto_t *others = json_copy(object);

    json_object_del(others, list);
    json_object_del(others, "triton");
    fputc('{', out);
    json_dumpf(others, out, JSON_EMBED | WRITE_FLAGS);
    fprintf(out, ", \"%s\": [", list);
}

static void write_row(FILE *out, const json_t *row)
{
    json_dumpf(row, out, WRITE_FLAGS);
}

/* A packed item that is one line of plain ASCII need not be parsed. */
static void write_item(FILE *out, json_t *item, void (*write)(FILE *, const json_t *))
{
    const char *text = packed_text(item), *at = text;
    json_auto_t *parsed = NULL;

    while (at && *at >= ' ' && *at <= '~')
        at++;
    if (at && !*at) {
        fputs(text, out);
    } else {
        parsed = packed_open_valid(item);
        write(out, parsed);
    }
}

/* Writes it as a further field of the document. `next_line` goes before each item. */
static void write_autotune(FILE *out, json_t *autotune, const char *next_line)
{
    const char *name, *between = "";
    json_t *list, *item;
    size_t i;

    if (!autotune)
        return;
    fputs(", \"triton\": {", out);
    json_object_foreach(autotune, name, list) {
        fprintf(out, "%s\"%s\": [", between, name);
        json_array_foreach(list, i, item) {
            fprintf(out, "%s%s", i ? "," : "", next_line);
            write_item(out, item, typed_write_json);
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
    json_dumpf(others, out, JSON_EMBED | WRITE_FLAGS);
    write_autotune(out, json_object_get(document, "triton"), "");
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
            write_item(out, row, write_row);
        }
        fputs("\n ]}", out);
    }
    fputs("\n]", out);
    write_autotune(out, json_object_get(document, "triton"), "\n ");
    fputs("}\n", out);
}

static ssize_t count_bytes(void *count, const char *bytes, size_t size)
{
    (void)bytes;
    *(size_t *)count += size;
    return (ssize_t)size;
}

static size_t measure(json_t *document)
{
    size_t size = 0;
    FILE *out =
        memory_check(fopencookie(&size, "w", (cookie_io_functions_t){ .write = count_bytes }));

    write_table_file(out, document);
    fclose(out);
    return size;
}

/* A new document without the rows and the records. */
static json_t *outline_of(json_t *document)
{
    json_t *outline = json_copy(document), *tables = json_array(), *table;
    size_t i;

    json_array_foreach(json_object_get(document, "tables"), i, table) {
        json_array_append_new(tables, json_copy(table));
        json_object_del(json_array_get(tables, i), "rows");
    }
    json_object_set_new(outline, "tables", tables);
    json_object_set_new(outline, "triton", json_copy(json_object_get(document, "triton")));
    json_object_del(json_object_get(outline, "triton"), "records");
    return outline;
}

int write_table_check(json_t *document, struct fault *fault)
{
    json_auto_t *outline = outline_of(document);
    const size_t size = measure(document);

    if (size > PACKED_MAX_BYTES)
        return fault_set(fault, FAULT_STORAGE,
                         "it would take %zu MiB, and a table file's limit is %d MiB; make a file "
                         "for each model of GPU",
                         size >> 20, PACKED_MAX_BYTES >> 20);
    /* The other half is for the numbers that a reader puts in place of the items. */
    if (size > DOCUMENT_MAX_BYTES && measure(outline) > DOCUMENT_MAX_BYTES / 2)
        return fault_set(fault, FAULT_STORAGE,
                         "it would take over %d MiB without its rows and records",
                         DOCUMENT_MAX_BYTES / 2 >> 20);
    return table_file_check(document, fault);
}

static void write_content(FILE *out, void *document)
{
    write_table_file(out, document);
}

int write_table_to_path(const char *path, json_t *document, struct fault *fault)
{
    if (write_table_check(document, fault) < 0)
        return fault_wrap(fault, "%s was not written", path);
    return write_atomically_with(path, write_content, document, fault);
}
