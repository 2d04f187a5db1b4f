/* Every importer: the content picks one, so each has a corpus of its own. What is imported must
 * load, is looked up, and leaves again in each format. */
#include "tables/formats/readers.h"
#include "tables/formats/rows.h"
#include "tables/formats/writers.h"
#include "tables/resolve/catalog.h"
#include "test/fuzz/fuzz.h"

static void export_tables(json_t *document)
{
    json_t *tables = json_object_get(document, "tables");
    json_auto_t *notes = json_array();
    char *text;
    size_t size;
    FILE *out = memory_check(open_memstream(&text, &size));

    write_table_file(out, document);
    write_csv(out, tables);
    write_header(out, tables, &(struct header_target){ &(struct catalog){ 0 }, NULL });
    json_decref(write_tuner_files(tables, notes));
    fclose(out);
    free(text);
}

static void use_tables(json_t *tables)
{
    json_auto_t *document = rows_new_document(json_incref(tables));
    struct table_file *file;
    struct fault fault;

    require(table_file_from_json(&file, document, "fuzz.json", &fault) == 0);
    fuzz_resolve_rows(file);
    table_file_free(file);
    export_tables(document);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size);
    struct source source = { .path = "/cub/benchmarks/bench/scan/sum.cu",
                             .text = text,
                             .size = size };
    struct fault fault;

    if (source_read(&source, &fault) == 0)
        use_tables(source.tables);
    json_decref(source.tables);
    json_decref(source.autotune);
    json_decref(source.revoked);
    free(text);
    return 0;
}
