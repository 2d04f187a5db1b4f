/* paramctl check: what the daemon would make of these files, without a daemon. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "client/paramctl/command.h"
#include "client/paramctl/commands/compile.h"
#include "client/paramctl/commands/missing_fields.h"
#include "client/paramctl/print.h"
#include "tables/base/document.h"
#include "tables/base/packed.h"
#include "tables/base/paths.h"
#include "tables/description/load.h"
#include "tables/resolve/resolve.h"
#include "tables/rows/layers.h"

struct checker {
    struct layers installed; /* the descriptions that the daemon loads by default */
    struct catalog catalog;  /* of descriptions alone */
    json_t *table_paths;

    /* For revocations: the descriptions again, with the tables that a daemon would have. */
    struct layers tables;
    struct catalog everything;
    json_t *paths;
    bool as_json, has_failed;
};

static void report(struct checker *checker, const char *path, json_t *findings, json_t *errors)
{
    json_t *error;
    size_t i;

    checker->has_failed |= json_array_size(errors) > 0;
    if (checker->as_json) {
        json_auto_t *result = json_pack("{so sb sO}", "file", json_string_nocheck(path), "ok",
                                        json_array_size(errors) == 0, "errors", errors);

        json_object_update(result, findings);
        json_object_del(result, "withheld");
        print_json(result);
        return;
    }
    json_array_foreach(errors, i, error)
        print_line(findings ? stdout : stderr, "%s", json_string_value(error));
    if (document_text(findings, "not_compiled"))
        note("%s was not compiled: %s", path, document_text(findings, "not_compiled"));
    if (json_object_get(findings, "kernel"))
        print_line(stdout, "%s: ok, describes %s", path, document_text(findings, "kernel"));
    else if (document_integer(findings, "withheld"))
        print_line(stdout, "%s: %lld of %s would be withheld", path,
                   document_integer(findings, "withheld"),
                   show_amount(document_integer(findings, "rows"), "row"));
    else if (findings && json_array_size(errors))
        print_line(stdout, "%s: loads, with %s", path,
                   show_amount((json_int_t)json_array_size(errors), "mistake"));
    else if (findings)
        print_line(stdout, "%s: ok, %s", path,
                   show_amount(document_integer(findings, "rows"), "row"));
}

static void report_fault(struct checker *checker, const char *path, struct fault *fault)
{
    json_auto_t *errors = json_pack("[s]", text_scrub(fault->message));

    report(checker, path, NULL, errors);
}

/* The loader stops at the first fault, so this also lists every missing field. If there is only
 * one, the loader's own message is kept. */
static void report_refused(struct checker *checker, const char *path, json_t *document,
                           const struct field *fields, struct fault *fault)
{
    json_auto_t *errors = json_array();
    const bool is_about_missing = strstr(fault->message, "\" is missing");

    missing_fields_list(document, fields, path, errors);
    if (is_about_missing && json_array_size(errors) == 1)
        json_array_clear(errors);
    if (!is_about_missing || json_array_size(errors) == 0)
        json_array_insert_new(errors, 0, json_string(text_scrub(fault->message)));
    report(checker, path, NULL, errors);
}

static void add_error(json_t *errors, struct fault *fault)
{
    json_array_append_new(errors, json_string(text_scrub(fault->message)));
}

static void add_row_error(json_t *errors, const struct table *table, const struct row_group *group,
                          const struct row *row, struct fault *why)
{
    json_auto_t *stated = row_to_json(group, row);

    fault_add_context(why, "%s: %s, row %u (%s, %s precision)", table->file->path, table->kernel,
                      row->number, show_row_devices(stated),
                      precision_name(group->precision) ?: "any");
    add_error(errors, why);
}

static int check_servable(const struct row_group *group, const struct row *row,
                          const struct description *description, struct fault *why)
{
    struct values shape, params;
    const struct conditions conditions = { group->precision, &shape, { 0 }, LIBRARY_NEWEST };

    row_shape(row, &shape);
    return row_check_axes(row, description, why) ?: row_variant(row, &description->space, NULL, &params, why)
               ?: constraints_check(description, &params, &conditions, why);
}

/* Other releases of a library have kernels and parameters that no description knows. */
static bool is_from_library(const struct row *row)
{
    return row->about->provenance == PROVENANCE_IMPORTED ||
           row->about->provenance == PROVENANCE_GUESS;
}

static int check_param_names(const struct values *params, const struct description *description,
                             struct fault *why)
{
    for (size_t i = 0; i < params->count; i++)
        if (values_find(description->variables, description->param_count, params->names[i]) < 0)
            return fault_set(why, FAULT_INVALID, "%s has no parameter %s", description->kernel,
                             params->names[i]);
    return 0;
}

static int check_measured(const struct evidence *evidence, const char *kernel, struct fault *why)
{
    for (size_t i = 0; i < evidence->kind_count; i++)
        if (!routine_reads(evidence->kinds[i].kind.routine, kernel))
            return fault_set(why, FAULT_INVALID,
                             "its evidence is of %s, which does not read %.130s",
                             evidence->kinds[i].kind.routine->name, kernel);
    return 0;
}

static int check_companion(const struct catalog *catalog, const struct evidence *evidence,
                           const struct kernel_row *row, enum precision precision,
                           struct fault *why)
{
    const struct conditions conditions = { precision, NULL, { 0 }, LIBRARY_NEWEST };
    const struct kernel *kernel = NULL;

    if (catalog_find_kernel(catalog, row->kernel, &kernel, why) < 0 || !kernel ||
        check_measured(evidence, row->kernel, why) < 0 ||
        check_param_names(&row->params, kernel->description, why) < 0 ||
        constraints_check(kernel->description, &row->params, &conditions, why) < 0)
        return fault_wrap(why, "with");
    return 0;
}

/* Finds mistakes for which a lookup would not withhold the row. */
static int check_names(const struct catalog *catalog, const struct row_group *group,
                       const struct row *row, const struct description *description,
                       struct fault *why)
{
    const struct evidence *evidence = row->evidence;
    struct values params;

    row_params(row, NULL, &params);
    if (!is_from_library(row) && check_param_names(&params, description, why) < 0)
        return -1;
    for (size_t i = 0; evidence && i < evidence->with_count; i++)
        if (check_companion(catalog, evidence, &evidence->with[i], group->precision, why) < 0)
            return -1;
    return evidence ? check_measured(evidence, description->kernel, why) : 0;
}

/* Returns how many rows would be withheld. */
static json_int_t check_group(const struct catalog *catalog, const struct table *table,
                              const struct row_group *group, const struct description *description,
                              json_t *errors)
{
    json_int_t withheld = 0;

    for (const struct row *row = group->first; row; row = row->next) {
        struct fault why, misspelt;
        const bool is_withheld = check_servable(group, row, description, &why) < 0;
        const bool is_misspelt = check_names(catalog, group, row, description, &misspelt) < 0;

        if (is_withheld && is_misspelt)
            fault_append(&why, "; %s", misspelt.message);
        if (is_withheld || is_misspelt)
            add_row_error(errors, table, group, row, is_withheld ? &why : &misspelt);
        withheld += is_withheld;
    }
    return withheld;
}

/* A kernel needs no description, so an unknown name is a mistake only if it is nearly a described
 * one, or is CLBlast's, whose kernels all have one. A table with a space describes its own. */
static void check_undescribed(const struct checker *checker, const struct table *table,
                              struct fault *unknown, json_t *errors)
{
    if (table->space || (table->groups && is_from_library(table->groups->first)))
        return;
    if (!catalog_has_similar_kernel(&checker->catalog, table->kernel) &&
        strncasecmp(table->kernel, "clblast/", strlen("clblast/")) != 0)
        return;
    fault_add_context(unknown, "%s", table->file->path);
    add_error(errors, unknown);
}

/* A revocation may be for a kernel that only some table knows. Loading those takes time, so it is
 * put off until a revocation needs it. */
static const struct catalog *load_everything(struct checker *checker)
{
    struct layers *tables = &checker->tables;
    json_t *path;
    size_t i;

    if (tables->directory_count > 0)
        return &checker->everything;
    tables->takes_files = true;
    layers_add(tables, paths_shipped("tables"), false);
    layers_add(tables, paths_imported_tables(paths_scope()), false);
    layers_add(tables, paths_site_tables(paths_scope()), false);
    json_array_foreach(checker->table_paths, i, path)
        layers_add(tables, memory_check(strdup(json_string_value(path))), false);
    layers_scan(tables, true);
    for (i = 0; i < tables->file_count; i++)
        if (tables->files[i].tables)
            catalog_add_file(&checker->everything, tables->files[i].tables);
    for (i = 0; i < checker->catalog.kernel_count; i++)
        catalog_add_description(&checker->everything, checker->catalog.kernels[i]->description);
    return &checker->everything;
}

static void check_policy(struct checker *checker, const struct table_file *file, json_t *errors)
{
    const struct policy *policy = &file->policy;
    struct fault fault;

    if (policy->key)
        note("%s has %s, and delivery is \"%s\"", file->path,
             show_amount((json_int_t)policy->revocation_count, "revocation"),
             delivery_names[policy->delivery]);
    for (size_t i = 0; i < policy->revocation_count; i++) {
        const struct revocation *revocation = &policy->revocations[i];

        if (catalog_check_revocable(load_everything(checker), revocation, &fault) < 0) {
            fault_add_context(&fault, "%s: revoked, item %zu", file->path, i + 1);
            add_error(errors, &fault);
        } else if (!identify_is_plausible(&checker->everything, &revocation->devices)) {
            /* Only a note, since a node may have devices that are not known here. */
            note("%s: revoked, item %zu: no known device has that name, vendor, type and arch; "
                 "compare them with `paramctl devices` on a node",
                 file->path, i + 1);
        }
    }
}

static void check_tables(struct checker *checker, const char *path, json_t *document)
{
    json_auto_t *errors = json_array(), *findings = NULL;
    struct table_file *file;
    json_int_t withheld = 0;
    struct fault fault;

    if (table_file_from_json(&file, document, path, &fault) < 0) {
        report_refused(checker, path, document, table_file_fields, &fault);
        return;
    }
    for (const struct table *table = file->tables; table < file->tables + file->table_count;
         table++) {
        const struct kernel *kernel;

        if (catalog_find_kernel(&checker->catalog, table->kernel, &kernel, &fault) < 0) {
            check_undescribed(checker, table, &fault, errors);
            continue;
        }
        for (const struct row_group *group = table->groups; group; group = group->next_in_table)
            withheld += check_group(&checker->catalog, table, group, kernel->description, errors);
    }
    check_policy(checker, file, errors);
    findings = json_pack("{sI sI}", "rows", (json_int_t)file->row_count, "withheld", withheld);
    report(checker, path, findings, errors);
    table_file_free(file);
}

/* A good description goes into the catalog, so that the tables named with it are held to it. */
static struct description *check_description(struct checker *checker, const char *path,
                                             json_t *document)
{
    json_auto_t *errors = json_array(), *findings = NULL;
    struct description *description;
    struct fault fault;

    if (description_load(&description, path, &fault) < 0) {
        report_refused(checker, path, document, description_file_fields, &fault);
        return NULL;
    }
    catalog_add_description(&checker->catalog, description);
    findings = json_pack("{ss}", "kernel", description->kernel);
    compile_description(description, findings, errors);
    report(checker, path, json_array_size(errors) ? NULL : findings, errors);
    return description;
}

static void add_paths(struct checker *checker, const char *path)
{
    AUTO(layers_free) struct layers folder = { .content = LAYER_PATHS };
    struct stat status;
    struct fault fault;

    if (stat(path, &status) < 0 || !S_ISDIR(status.st_mode)) {
        json_array_append_new(checker->paths, json_string_nocheck(path));
        return;
    }
    layers_add(&folder, memory_check(strdup(path)), true);
    layers_scan(&folder, true);
    for (size_t i = 0; i < folder.file_count; i++)
        json_array_append_new(checker->paths, json_string_nocheck(folder.files[i].path));
    if (folder.file_count == 0) {
        fault_describe(&fault, FAULT_BAD_FILE, "%s: holds no .json files", path);
        report_fault(checker, path, &fault);
    }
}

/* NULL for any other file. One that lacks its "kernel" is still known by its other fields. */
static json_t *read_if_description(const char *path)
{
    static const char *const marks[] = { "kernel", "source", "space", "run" };
    json_auto_t *document = NULL;
    struct fault ignored;

    if (packed_read(path, &document, &ignored) < 0 || json_object_get(document, "rows") ||
        json_object_get(document, "tables"))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (json_object_get(document, marks[i]))
            return json_incref(document);
    return NULL;
}

static void check_table_file(struct checker *checker, const char *path)
{
    json_auto_t *document = NULL;
    struct fault fault;

    if (packed_read(path, &document, &fault) == 0) {
        check_tables(checker, path, document);
        return;
    }
    fault_add_context(&fault, "%s", path);
    report_fault(checker, path, &fault);
}

enum exit_code command_check(struct invocation *invocation)
{
    json_auto_t *paths = json_array(), *table_paths = json_array();
    struct checker checker = { .paths = paths,
                               .table_paths = table_paths,
                               .as_json = invocation->options[OPTION_JSON] };
    AUTO_FREE struct description **descriptions = NULL;
    json_t *path;
    size_t i;

    for (char **operand = invocation->operands; *operand; operand++)
        add_paths(&checker, *operand);
    descriptions = memory_new(json_array_size(paths), sizeof(*descriptions));
    json_array_foreach(paths, i, path) {
        json_auto_t *document = read_if_description(json_string_value(path));

        if (document)
            descriptions[i] = check_description(&checker, json_string_value(path), document);
        else
            json_array_append(table_paths, path);
    }
    catalog_add_installed_descriptions(&checker.catalog, &checker.installed);
    json_array_foreach(table_paths, i, path)
        check_table_file(&checker, json_string_value(path));

    catalog_free(&checker.everything);
    layers_free(&checker.tables);
    catalog_free(&checker.catalog);
    layers_free(&checker.installed);
    for (i = 0; i < json_array_size(paths); i++)
        description_free(descriptions[i]);
    return checker.has_failed ? EXIT_FAILED : EXIT_DONE;
}
