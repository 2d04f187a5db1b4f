/* paramctl export: this node's pins and winners, or a device's answers, or one search's trials. */
#include <stdlib.h>
#include <string.h>

#include "client/paramctl/autotune/entries.h"
#include "client/paramctl/options.h"
#include "client/paramctl/output.h"
#include "client/paramctl/print.h"
#include "client/paramctl/remote.h"
#include "client/paramctl/report/report.h"
#include "client/paramctl/report/searches.h"
#include "client/paramctl/standalone/standalone.h"
#include "tables/autotune/question.h"
#include "tables/base/document.h"
#include "tables/base/memory.h"
#include "tables/formats/rows.h"
#include "tables/formats/writers.h"
#include "tables/resolve/catalog.h"

enum format {
    FORMAT_TABLE,
    FORMAT_CSV,
    FORMAT_HEADER,
    FORMAT_CLBLAST,
    FORMAT_LIBCEED,
    FORMAT_T4,
};

/* The copy names the device. If the row did not, nobody chose or measured it for that device.
 * `origin` is that of the row's own "about", or NULL. */
static json_t *about_of_answer(const json_t *answer, json_t *origin)
{
    static const char *const fields[] = { "origin", "source", "match", "verified", "rules" };
    json_t *about = json_object(), *rules = json_object_get(answer, "rules");

    for (size_t i = 0; i < COUNT_OF(fields); i++)
        json_object_set(about, fields[i], json_object_get(answer, fields[i]));
    if (document_has_text(answer, "match", "device") ||
        provenance_of(about, false) == PROVENANCE_PINNED) {
        json_object_set(about, "origin", origin);
    } else {
        json_object_set_new(about, "origin", json_string(provenance_names[PROVENANCE_GUESS]));
        json_object_del(rules, "evidence");
        json_object_del(rules, "about");
    }
    return about;
}

static json_t *row_of_answer(const json_t *device, const json_t *answer, json_t *origin)
{
    return json_pack(
        "{ss ss* ss* ss* ss* sO* sO sO* so}", "precision", document_text(answer, "precision"),
        "vendor", document_text(device, "vendor"), "type", document_text(device, "type"), "arch",
        document_text(device, "arch"), "device", document_text(device, "name"), "shape",
        json_object_get(answer, "shape"), "params", json_object_get(answer, "params"), "labels",
        json_object_get(answer, "labels"), "about", about_of_answer(answer, origin));
}

static json_t *tables_of_answers(const json_t *served, bool is_flat)
{
    const json_t *device = json_object_get(served, "device");
    json_t *tables = json_array(), *answer;
    size_t i;

    if (json_is_false(json_object_get(device, "known")))
        note("'%s' is not a known device; these are the defaults", document_text(device, "name"));
    json_array_foreach(json_object_get(served, "answers"), i, answer) {
        json_auto_t *row =
            row_of_answer(device, answer, json_array_get(json_object_get(served, "origins"), i));

        (is_flat ? rows_append : rows_append_with_rules)(tables, document_text(answer, "kernel"),
                                                         row);
    }
    return tables;
}

/* Adds a page's rows to `tables`, joining a table that the page before began. */
static void add_page(json_t *tables, const json_t *page)
{
    json_t *table;
    size_t i;

    json_array_foreach(json_object_get(page, "tables"), i, table) {
        const json_t *last = json_array_get(tables, json_array_size(tables) - 1);
        json_t *rows = json_object_get(table, "rows");

        if (i == 0 &&
            json_equal(json_object_get(last, "kernel"), json_object_get(table, "kernel")) &&
            rows_is_pin(json_array_get(json_object_get(last, "rows"), 0)) ==
                rows_is_pin(json_array_get(rows, 0)))
            json_array_extend(json_object_get(last, "rows"), rows);
        else
            json_array_append(tables, table);
    }
}

static int fetch_own_tables(struct invocation *invocation, json_t *document, struct fault *fault)
{
    json_auto_t *request = json_pack("{si}", "after", 0);
    json_int_t failed = 0, version = 0;

    do {
        json_auto_t *page = NULL;

        if (remote_ask(invocation, "export", request, &page, fault) < 0)
            return -1;
        if (document_integer(request, "after") > 0 && document_integer(page, "version") != version)
            return fault_set(fault, FAULT_BUSY,
                             "the pins or winners changed meanwhile; export again");
        version = document_integer(page, "version");
        failed += document_integer(json_object_get(page, "about"), "failed");
        add_page(json_object_get(document, "tables"), page);
        json_object_set(document, "revoked", json_object_get(page, "revoked"));
        json_object_set(request, "after", json_object_get(page, "next") ?: json_null());
    } while (json_is_integer(json_object_get(request, "after")));
    if (failed)
        note("left out %s that failed verification here or had been revoked",
             show_amount(failed, "row"));
    return 0;
}

static int fetch_tables(struct invocation *invocation, enum format format, json_t *document,
                        struct fault *fault)
{
    const char *device = invocation->operands[0];
    json_auto_t *arguments = NULL, *result = NULL;

    if (options_to_filter(invocation, invocation->operands, &arguments, fault) < 0)
        return -1;
    if (!device && json_object_size(arguments) > 0)
        return fault_set(fault, FAULT_BAD_REQUEST,
                         "these options choose among a device's answers; give the DEVICE too");
    if (!device)
        return fetch_own_tables(invocation, document, fault);
    if (remote_ask(invocation, "served", arguments, &result, fault) < 0)
        return -1;
    return json_object_set_new(document, "tables",
                               tables_of_answers(result, format != FORMAT_TABLE));
}

static bool has_bans(const json_t *document)
{
    return json_array_size(json_object_get(document, "revoked")) > 0;
}

static int fetch_document(struct invocation *invocation, enum format format, json_t **document,
                          struct fault *fault)
{
    const char *device = invocation->operands[0];
    json_auto_t *fetched = rows_new_document(json_array()), *autotune = NULL;

    if (fetch_tables(invocation, format, fetched, fault) < 0) {
        if (fault->code == FAULT_UNKNOWN_KERNEL && autotune_is_kernel_name(invocation->operands[1]))
            fault_describe(fault, FAULT_BAD_REQUEST,
                           "Triton's records are in `paramctl export`, with no DEVICE");
        return -1;
    }
    if (!device && entries_export(invocation, &autotune, fault) < 0)
        return -1;
    json_object_set(fetched, "triton", autotune);
    if (!autotune && !has_bans(fetched) && json_array_size(json_object_get(fetched, "tables")) == 0)
        note(device ? "no row answers for that device"
                    : "nothing is pinned or tuned here that may be served; "
                      "`paramctl export DEVICE` gives a device's answers");
    *document = json_incref(fetched);
    return 0;
}

/* A table file in another format, which needs no daemon. */
static int read_document(const struct invocation *invocation, enum format format, json_t **document,
                         struct fault *fault)
{
    json_auto_t *arguments = NULL;

    if (options_to_arguments(invocation, NULL, invocation->operands[1], &arguments, fault) < 0)
        return -1;
    if (format == FORMAT_HEADER)
        json_object_del(arguments, "library_version");
    if (json_object_size(arguments) > 0)
        return fault_set(fault, FAULT_BAD_REQUEST,
                         "a table file is exported whole; give only --format and where to write");
    if (rows_read_document(invocation->operands[0], document, fault) < 0)
        return -1;
    json_object_set_new(*document, "tables", rows_spell_out(*document));
    if (format == FORMAT_TABLE)
        return 0;
    if (has_bans(*document) || policy_delivery_of(*document) != DELIVERY_ON)
        return fault_set(
            fault, FAULT_UNSUPPORTED,
            "only a table file can hold \"revoked\" and \"delivery\"; export a DEVICE's answers");
    return rows_flatten(json_object_get(*document, "tables"), fault);
}

static enum exit_code export_tuner_files(const struct invocation *invocation, json_t *tables)
{
    json_auto_t *notes = json_array(), *files = write_tuner_files(tables, notes);
    const char *into = invocation->options[OPTION_INTO], *name;
    enum exit_code code = EXIT_DONE;
    json_t *each;
    size_t i;

    json_array_foreach(notes, i, each)
        note("%s", json_string_value(each));
    if (json_object_size(files) == 0)
        return EXIT_FAILED;
    if (!into && json_object_size(files) > 1)
        return misuse("CLBlast's format needs %zu files for these rows; give --into DIR",
                      json_object_size(files));
    json_object_foreach(files, name, each) {
        AUTO_FREE char *path = into ? memory_printf("%s/%s", into, name) : NULL;

        code = code ?: output_json(each, path ?: invocation->options[OPTION_OUTPUT]);
        if (path && code == EXIT_DONE)
            puts(path);
    }
    return code;
}

static enum exit_code export_trials(struct invocation *invocation)
{
    json_auto_t *runs = NULL;
    struct fault fault;

    if (searches_find(invocation, 1, &runs, &fault) < 0)
        return complain(&fault);
    if (json_array_size(runs) == 0) {
        note("no search matches; `paramctl history` lists them");
        return EXIT_FAILED;
    }
    if (searches_add_trials(invocation, json_array_get(runs, 0), &fault) < 0)
        return complain(&fault);
    return t4_write(json_array_get(runs, 0), invocation->options[OPTION_OUTPUT]);
}

static void export_header(const struct invocation *invocation, FILE *out, json_t *tables)
{
    AUTO(layers_free) struct layers installed = { 0 };
    AUTO(catalog_free) struct catalog descriptions = { 0 };
    struct header_target target = { &descriptions, invocation->options[OPTION_LIBRARY_VERSION] };
    size_t withheld;

    /* The daemon has held a device's answers to the library that it knows of. */
    if (invocation->operands[0] && !standalone_is_file(invocation->operands[0]))
        target.library_version = LIBRARY_NEWEST;
    catalog_add_installed_descriptions(&descriptions, &installed);
    withheld = write_header(out, tables, &target);
    if (withheld)
        note("the header's lookup passes over %s: each breaks a constraint, or needs a library "
             "that only --library-version can promise",
             show_amount((json_int_t)withheld, "row"));
}

static enum exit_code export_rows(const struct invocation *invocation, enum format format,
                                  json_t *document)
{
    json_t *tables = json_object_get(document, "tables");
    struct output output;

    if (format == FORMAT_CSV)
        write_csv(output_open(&output), tables);
    else if (format == FORMAT_HEADER)
        export_header(invocation, output_open(&output), tables);
    else if (invocation->options[OPTION_JSON])
        write_table_line(output_open(&output), document);
    else
        return output_table(document, invocation->options[OPTION_OUTPUT]);
    return output_close(&output, invocation->options[OPTION_OUTPUT]);
}

enum exit_code command_export(struct invocation *invocation)
{
    static const char *const formats[] = { "table",   "csv", "header", "clblast",
                                           "libceed", "t4",  NULL };
    const char *into = invocation->options[OPTION_INTO];
    json_auto_t *document = NULL;
    struct fault fault;
    const int format = options_format(invocation, formats, &fault);

    if (format < 0)
        return complain(&fault);
    if (into && (!*into || format != FORMAT_CLBLAST || invocation->options[OPTION_OUTPUT]))
        return misuse("--into DIR is for --format clblast; the others take --output FILE");
    if (format == FORMAT_T4)
        return export_trials(invocation);
    if (invocation->options[OPTION_JOB])
        return misuse("--job is for --format t4");
    if (format == FORMAT_LIBCEED && standalone_is_file(invocation->operands[0]))
        return misuse("--format libceed needs a DEVICE; put the file among a daemon's tables");
    if (format == FORMAT_LIBCEED)
        return export_libceed(invocation);
    if (standalone_is_file(invocation->operands[0])
            ? read_document(invocation, format, &document, &fault) < 0
            : fetch_document(invocation, format, &document, &fault) < 0)
        return complain(&fault);
    if (format != FORMAT_TABLE && json_object_get(document, "triton"))
        note("left out Triton's records, pins and bans, which only the format table holds");
    if (format != FORMAT_TABLE && has_bans(document))
        note("left out the bans of rows, which only the format table holds");
    if (format == FORMAT_CLBLAST)
        return export_tuner_files(invocation, json_object_get(document, "tables"));
    return export_rows(invocation, format, document);
}
