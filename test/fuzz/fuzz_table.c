/* A table file, and then lookups in it. */
#include "tables/base/document.h"
#include "test/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_auto_t *document = NULL;
    struct table_file *file;
    struct fault fault;

    if (document_parse((const char *)data, size, &document, &fault) < 0 ||
        table_file_from_json(&file, document, "fuzz.json", &fault) < 0)
        return 0;
    fuzz_resolve_rows(file);
    table_file_free(file);
    return 0;
}
