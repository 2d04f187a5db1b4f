#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tables/base/document.h"
#include "tables/base/packed.h"
#include "tables/base/text.h"
#include "tables/formats/rows.h"
#include "tables/transfer/checkout.h"
#include "tables/transfer/import.h"
#include "tables/transfer/walk.h"

void import_tell(json_t **list, const char *format, ...)
{
    char sentence[2 * sizeof(struct fault)];
    va_list args;

    va_start(args, format);
    vsnprintf(sentence, sizeof(sentence), format, args);
    va_end(args);
    *list = *list ?: json_array();
    json_array_append_new(*list, json_string(text_scrub(sentence)));
}

static const char *first_row_text(const json_t *table, const char *field)
{
    return document_text(json_array_get(json_object_get(table, "rows"), 0), field);
}

static char *file_for(enum source_kind kind, const json_t *table)
{
    const char *kernel = document_text(table, "kernel"), *name = strchr(kernel, '/') + 1;
    const char *precision = first_row_text(table, "precision");

    if (source_kinds[kind].folder)
        return memory_printf("%s/%.*s.%s.json", source_kinds[kind].folder, (int)(name - 1 - kernel),
                             kernel, name);
    /* The largest file sets the daemon's peak memory, and libCEED's GEMM tables are large. */
    if (kind == SOURCE_LIBCEED && precision)
        return memory_printf("%s.%s.%s.json", kernel, precision, first_row_text(table, "vendor"));
    return memory_printf("%s.json", kernel);
}

/* What a part is called in its file's list of sources. A database states each only once. */
static const char *label_for(const struct source *source, const json_t *table)
{
    switch (source->kind) {
    case SOURCE_CLBLAST:
        return first_row_text(table, "precision");
    case SOURCE_LIBCEED:
        return first_row_text(table, "arch");
    case SOURCE_SPACE:
        return "space";
    default:
        return NULL;
    }
}

/* Two checkouts in one import disagree, and neither outranks the other. */
static int check_not_taken(json_t *parts, const json_t *table, const char *label,
                           struct fault *fault)
{
    json_t *part;
    size_t i;

    json_array_foreach(parts, i, part)
        if (label && strcmp(label, document_text(part, "label") ?: "") == 0 &&
            !json_equal(table, json_object_get(part, "table")))
            return fault_set(fault, FAULT_BAD_FILE, "%s (%s) is given differently by %s",
                             document_text(table, "kernel"), label,
                             document_text(json_object_get(part, "from"), "path"));
    return 0;
}

static int add_parts(struct import *import, const struct source *source, const char *commit,
                     struct fault *fault)
{
    json_t *files = import->parts[source->kind] ?: (import->parts[source->kind] = json_object());
    json_auto_t *own = json_object();
    const char *name;
    json_t *each;
    size_t i;

    json_array_foreach(source->tables, i, each) {
        const char *label = label_for(source, each);
        AUTO_FREE char *file = file_for(source->kind, each);
        json_t *parts = rows_list_at(own, file), *earlier = json_object_get(files, file);

        if (check_not_taken(earlier, each, label, fault) < 0 ||
            check_not_taken(parts, each, label, fault) < 0)
            return -1;
        json_array_append_new(parts, json_pack("{sO ss* s{ss ss*}}", "table", each, "label", label,
                                               "from", "path", source->path, "commit", commit));
    }
    json_object_foreach(own, name, each)
        json_array_extend(rows_list_at(files, name), each);
    if (source->revoked) {
        import->revoked = import->revoked ?: json_array();
        json_array_extend(import->revoked, source->revoked);
    }
    if (source->autotune) {
        import->autotune = import->autotune ?: json_array();
        json_array_append_new(import->autotune, json_pack("{sO ss}", "triton", source->autotune,
                                                          "path", source->path));
    }
    return 0;
}

/* Such a file may have been meant as a source, but cannot be recognised. NULL for any other. */
static const char *note_unreadable(const struct source *source)
{
    if (source->size == 0)
        return "left out: the file is empty";
    return strlen(source->text) < source->size ? "left out: not text in UTF-8" : NULL;
}

/* A file that was named must be importable; one that was only found may be anything. */
static void gather_file(struct import *import, const struct walk *file, const char *commit)
{
    AUTO_FREE char *absolute = realpath(file->path, NULL) ?: memory_check(strdup(file->path));
    struct source source = { .path = text_scrub(absolute) };
    struct fault fault;
    char *text = NULL;
    const size_t limit = strcasecmp(file->suffix, ".json") ? DOCUMENT_MAX_BYTES : PACKED_MAX_BYTES;
    int r = document_read_up_to(file->path, limit, &text, &source.size, &fault);

    source.text = text;
    r = r ?: source_read(&source, &fault) ?: add_parts(import, &source, commit, &fault);
    if (r < 0 && fault.code == FAULT_UNSUPPORTED && !file->is_named)
        source.note = note_unreadable(&source) ?: source.note;
    if (source.note)
        import_tell(&import->notes, "%s: %s", file->path, source.note);
    if (r < 0 && (fault.code != FAULT_UNSUPPORTED || file->is_named))
        import_tell(&import->refusals, "%s: %s", file->path, fault.message);
    json_decref(source.tables);
    json_decref(source.autotune);
    json_decref(source.revoked);
    free(text);
}

/* Manuals quote tables and %RANGE% lines too, so in a folder only these are read. */
static bool is_source_suffix(const char *suffix)
{
    static const char *const suffixes[] = { ".h",      ".hpp",  ".hxx", ".cuh", ".c",
                                            ".cc",     ".cpp",  ".cu",  ".hip", ".cl",
                                            ".opencl", ".json", ".csv" };

    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (strcasecmp(suffix, suffixes[i]) == 0)
            return true;
    return false;
}

static size_t count_outcomes(const struct import *import)
{
    size_t count = json_array_size(import->refusals) + json_array_size(import->autotune) +
                   json_array_size(import->revoked);
    const char *file;
    json_t *parts;

    for (size_t kind = 0; kind < SOURCE_KIND_COUNT; kind++)
        json_object_foreach(import->parts[kind], file, parts)
            count += json_array_size(parts);
    return count;
}

void import_gather(struct import *import, const char *path)
{
    const size_t before = count_outcomes(import);
    struct fault fault;
    struct walk walk;
    AUTO_FREE char *commit = NULL;

    if (walk_start(&walk, path, &fault) < 0) {
        import_tell(&import->refusals, "%s", fault.message);
        return;
    }
    commit = checkout_commit(path);
    for (int r; (r = walk_next(&walk, &fault));) {
        if (r < 0)
            import_tell(&import->refusals, "%s", fault.message);
        else if (walk.is_named || is_source_suffix(walk.suffix))
            gather_file(import, &walk, commit);
    }
    walk_end(&walk);
    if (count_outcomes(import) == before)
        import_tell(&import->refusals, "%s: nothing to import in this folder", path);
}

void import_free(struct import *import)
{
    for (size_t kind = 0; kind < SOURCE_KIND_COUNT; kind++)
        json_decref(import->parts[kind]);
    json_decref(import->stored);
    json_decref(import->autotune);
    json_decref(import->revoked);
    json_decref(import->notes);
    json_decref(import->refusals);
    *import = (struct import){ 0 };
}
