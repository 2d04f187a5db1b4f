#include "tables/formats/readers.h"

#include <string.h>

#include "tables/base/packed.h"
#include "tables/formats/autotune_rows.h"
#include "tables/formats/rows.h"
#include "tables/rows/table.h"

static const char *const by_precision[] = { "precision", NULL }, *const by_tier[] = { "arch",
                                                                                      NULL };

/* Within a layer the earlier path wins a tie, so a digit puts results ahead of the databases. */
const struct source_rules source_kinds[SOURCE_KIND_COUNT] = {
    [SOURCE_CLBLAST] = { "clblast", "CLBlast's database", NULL, by_precision,
                         "CLBlast, Apache-2.0" },
    [SOURCE_LIBCEED] = { "libceed", "libCEED's tables", NULL, by_tier, "libCEED, BSD-2-Clause" },
    [SOURCE_SPACE] = { "ranges", "%RANGE% lines", "spaces", rows_place_fields, NULL },
    [SOURCE_TUNER] = { "tuners", "CLBlast's tuners", "20-tuners", rows_place_fields, NULL },
    [SOURCE_ROWS] = { "exports", "exports and tables", "10-exports", rows_place_fields, NULL },
};

bool source_is_json(const struct source *source)
{
    return source->text[strspn(source->text, " \t\r\n")] == '{' ||
           strcmp(strrchr(source->path, '.') ?: "", ".json") == 0;
}

static int read_table_file(struct source *source, struct fault *fault)
{
    json_auto_t *document = NULL, *tables = NULL;

    if (!source_is_json(source) || !strstr(source->text, "\"format\"") ||
        !strstr(source->text, "\"tables\""))
        return 0;
    if (packed_parse(source->text, source->size, &document, fault) < 0)
        return -1;
    if (!json_object_get(document, "tables"))
        return 0;
    if (table_file_check(document, fault) < 0)
        return -1;
    if (policy_delivery_of(document) != DELIVERY_ON)
        return fault_set(fault, FAULT_BAD_FILE,
                         "it has \"delivery\", which an import would lose; copy it "
                         "into the site's tables");
    if (autotune_rows_count(json_object_get(document, "triton")))
        source->autotune = json_incref(json_object_get(document, "triton"));
    if (json_array_size(json_object_get(document, "revoked")))
        source->revoked = json_incref(json_object_get(document, "revoked"));
    tables = rows_spell_out(document);
    return json_array_extend(source->tables, tables);
}

/* Those that may quote another format's marks, as in a device's name, come before it. */
static const struct format {
    enum source_kind kind;
    int (*read)(struct source *, struct fault *);
} formats[] = {
    { SOURCE_ROWS, read_table_file }, { SOURCE_TUNER, read_tuner },
    { SOURCE_ROWS, read_csv },        { SOURCE_ROWS, read_header },
    { SOURCE_CLBLAST, read_clblast }, { SOURCE_LIBCEED, read_libceed },
    { SOURCE_SPACE, read_ranges },
};

static int refuse_foreign(const struct source *source, struct fault *fault)
{
    if (strlen(source->text) < source->size)
        return fault_set(fault, FAULT_UNSUPPORTED, "not text in UTF-8: it holds a NUL byte");
    return fault_set(fault, FAULT_UNSUPPORTED,
                     "%s; expected CLBlast's database or tuner results, libCEED's tables, "
                     "%%RANGE%% lines, a T1 file, or an export of paramd's",
                     source->size ? "nothing to import" : "the file is empty");
}

/* A pin, a winner and a guess stay what they are. */
static void mark_imported(json_t *tables)
{
    json_t *table, *row;
    size_t i, j;

    json_array_foreach(tables, i, table)
        json_array_foreach(json_object_get(table, "rows"), j, row)
            if (provenance_of(json_object_get(row, "about"), false) == PROVENANCE_STATED)
                rows_set_provenance(row, PROVENANCE_IMPORTED);
}

/* What the daemon would refuse must not reach its folders. */
static int finish(struct source *source, struct fault *fault)
{
    json_auto_t *document = rows_new_document(json_incref(source->tables));

    if (table_file_check(document, fault) < 0)
        return -1;
    json_decref(source->tables);
    source->tables = rows_spell_out(document);
    mark_imported(source->tables);
    return 0;
}

int source_read(struct source *source, struct fault *fault)
{
    source->tables = json_array();
    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++) {
        const int r = format->read(source, fault);

        if (r == 0 && json_array_size(source->tables) == 0 && !source->autotune && !source->revoked)
            continue;
        if (strlen(source->text) < source->size)
            return fault_set(fault, FAULT_BAD_FILE,
                             "a NUL byte at offset %zu; is the file damaged?",
                             strlen(source->text));
        source->kind = format->kind;
        fault->code = FAULT_BAD_FILE;
        return r ?: finish(source, fault);
    }
    return refuse_foreign(source, fault);
}

int read_named_numbers(const struct brace *list, json_t *object, struct fault *fault)
{
    for (const struct brace *pair = list->items; pair < list->items + list->count; pair++) {
        if (!brace_is(pair, "tn"))
            return brace_refuse(pair, fault, "expected {\"NAME\", number}");
        if (json_object_get(object, pair->items[0].text))
            return brace_refuse(pair, fault, "%s is given twice", pair->items[0].text);
        json_object_set_new(object, pair->items[0].text, json_integer(pair->items[1].number));
    }
    return 0;
}
