#include "client/paramctl/standalone/winners.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "client/paramctl/output.h"
#include "client/paramctl/print.h"
#include "client/paramctl/remote.h"
#include "tables/base/document.h"
#include "tables/formats/rows.h"
#include "tables/formats/writers.h"
#include "tables/rows/table.h"
#include "tables/transfer/folder_lock.h"

/* An absent or empty file has no rows yet. */
static int read_earlier(const char *path, json_t **document, struct fault *fault)
{
    struct stat status;

    if (stat(path, &status) == 0 ? status.st_size == 0 : errno == ENOENT) {
        *document = rows_new_document(json_array());
        return 0;
    }
    if (rows_read_document(path, document, fault) < 0)
        return fault_wrap(fault, "--output adds only to a table file");
    return 0;
}

int winners_check_path(const char *path, struct fault *fault)
{
    json_auto_t *earlier = NULL;

    return read_earlier(path, &earlier, fault);
}

static const char *about_text(const json_t *row, const char *field)
{
    return document_text(json_object_get(row, "about"), field) ?: "";
}

/* Whether it was tuned on the same device from another source, so that it may be wrong by now. */
static bool is_outdated(const json_t *old, const json_t *winner)
{
    return rows_provenance(old) == PROVENANCE_TUNED && !json_object_get(old, "evidence") &&
           json_equal(json_object_get(old, "device"), json_object_get(winner, "device")) &&
           strcmp(about_text(old, "runner"), "library") != 0 &&
           strcmp(about_text(old, "runner"), about_text(winner, "runner")) == 0 &&
           strcmp(about_text(old, "version"), about_text(winner, "version")) != 0;
}

static void remove_replaced(json_t *rows, json_t *winner)
{
    AUTO_FREE char *slot = rows_slot_key(winner, rows_place_fields);

    for (size_t i = json_array_size(rows); i-- > 0;) {
        const json_t *old = json_array_get(rows, i);
        AUTO_FREE char *old_slot = rows_slot_key(old, rows_place_fields);

        if (!rows_is_pin(old) && strcmp(old_slot, slot) == 0) {
            rows_inherit_evidence(winner, old);
            json_array_remove(rows, i);
        } else if (is_outdated(old, winner)) {
            note("removed a row that was tuned before the kernel changed; tune its shape again");
            json_array_remove(rows, i);
        }
    }
}

static bool takes_winners(const json_t *table)
{
    return !json_object_get(table, "tiers") && !json_object_get(table, "shape_keys") &&
           !rows_is_pin(json_array_get(json_object_get(table, "rows"), 0));
}

/* A kernel's winners join one table, where the nearest shape answers. */
static void add_winner(json_t *tables, const char *kernel, json_t *winner)
{
    json_t *table, *home = NULL;
    size_t i;

    json_array_foreach(tables, i, table) {
        if (names_kernel_key(document_text(table, "kernel")) != names_kernel_key(kernel))
            continue;
        if (!home && takes_winners(table))
            home = json_object_get(table, "rows");
        remove_replaced(json_object_get(table, "rows"), winner);
    }
    if (home)
        json_array_append(home, winner);
    else
        json_array_append_new(tables, json_pack("{ss s[O]}", "kernel", kernel, "rows", winner));
}

static enum exit_code add_to_file(const char *path, const json_t *winners)
{
    json_auto_t *document = NULL;
    json_t *tables, *table, *row;
    struct output output;
    struct fault fault;
    size_t i, j;

    if (read_earlier(path, &document, &fault) < 0)
        return complain(&fault);
    tables = rows_spell_out(document);
    json_object_set_new(document, "tables", tables);
    json_array_foreach(winners, i, table)
        json_array_foreach(json_object_get(table, "rows"), j, row)
            add_winner(tables, document_text(table, "kernel"), row);
    if (table_file_check(document, &fault) < 0) {
        fault_add_context(&fault, "%s cannot take the winner", path);
        return complain(&fault);
    }
    write_table_file(output_open(&output), document);
    return output_close(&output, path);
}

/* Searches on other devices may be adding to the same file. */
static enum exit_code add_in_turn(const char *path, const json_t *winners)
{
    AUTO_FREE char *copy = memory_check(realpath(path, NULL) ?: strdup(path));
    struct folder_lock lock;
    struct fault fault;
    enum exit_code code;

    if (folder_lock_take(&lock, dirname(copy), &fault) < 0)
        return complain(&fault);
    code = add_to_file(path, winners);
    folder_lock_release(&lock);
    return code;
}

enum exit_code winners_save(struct invocation *invocation)
{
    const char *path = invocation->options[OPTION_OUTPUT];
    json_auto_t *exported = NULL, *winners = NULL;
    struct fault fault;
    enum exit_code code;

    if (remote_ask(invocation, "export", NULL, &exported, &fault) < 0)
        return complain(&fault);
    winners = rows_spell_out(exported);
    if (json_array_size(winners) == 0) {
        note("there is no winner to add to %s", path);
        return EXIT_DONE;
    }
    code = add_in_turn(path, winners);
    if (code == EXIT_DONE && !invocation->options[OPTION_JSON])
        print_line(stdout, "  The winner is saved in %s.", path);
    return code;
}
