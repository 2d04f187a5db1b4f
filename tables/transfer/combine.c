#include "tables/transfer/combine.h"

#include <string.h>

#include "tables/base/document.h"
#include "tables/formats/clblast/tuners.h"
#include "tables/formats/rows.h"
#include "tables/resolve/resolve.h"
#include "tables/rows/layers.h"

static json_t *results_of(const json_t *row)
{
    return json_object_get(json_object_get(row, "about"), "tuners");
}

/* A time of zero means that the run was not measured, so it loses to any other. */
static bool is_faster(const json_t *result, const json_t *other)
{
    const double ms = document_number(result, "ms"), others = document_number(other, "ms");

    return !other || (ms > 0 && (ms < others || others <= 0));
}

void combine_runs(json_t *row, const json_t *other)
{
    const char *tuner;
    json_t *result;

    json_object_foreach(results_of(other), tuner, result)
        if (is_faster(result, json_object_get(results_of(row), tuner)))
            json_object_set(results_of(row), tuner, result);
}

/* In order of name, so that a tie and the file's text do not depend on the order of imports. */
static json_t *all_results(const char *kernel, const json_t *row, const json_t *stored)
{
    json_auto_t *unsorted = json_copy(results_of(row));
    json_t *sorted = json_object();
    AUTO_FREE const char **tuners = NULL;

    json_object_update_missing(unsorted, results_of(stored));
    tuners = rows_sorted_keys(unsorted);
    for (const char **tuner = tuners; *tuner; tuner++) {
        const struct tuner_kind *kind = tuner_kind_of_name(*tuner);

        /* paramd 0.1 stored the results of xgemv_2 and xgemv_3 as Xgemv's. */
        if (kind && strcmp(kind->kernel, kernel) == 0)
            json_object_set(sorted, *tuner, json_object_get(unsorted, *tuner));
    }
    return sorted;
}

static void fill_query(struct query *query, const json_t *row)
{
    struct fault checked_before;

    query->device = rows_identity(row);
    precision_parse(document_text(row, "precision"), &query->precision, &checked_before);
    values_from_json(&query->shape, json_object_get(row, "shape"), &checked_before);
}

/* The parameters that the tables give the row's device today, or NULL. */
static json_t *look_up(const struct current_rows *current, const char *kernel, const json_t *row)
{
    struct query query = { .kernel = kernel, .library_version = LIBRARY_NEWEST };
    AUTO(layers_free) struct layers layers = { .content = LAYER_TABLES };
    AUTO(ranking_free) struct ranking ranking = { 0 };
    AUTO(catalog_free) struct catalog catalog = { 0 };
    AUTO(answer_clear) struct answer answer = { 0 };
    struct fault no_row;

    layers_add(&layers, memory_check(strdup(current->shipped)), false);
    layers_add(&layers, memory_check(strdup(current->imported)), false);
    layers_scan(&layers, true);
    for (size_t i = 0; i < layers.file_count; i++)
        if (layers.files[i].tables)
            catalog_add_file(&catalog, layers.files[i].tables);
    catalog_finish(&catalog);
    fill_query(&query, row);
    if (resolve(&catalog, &query, &ranking, &answer, &no_row) < 0)
        return NULL;
    return values_to_json(&answer.params);
}

static int complete_half(const struct tuner_kind *kind, json_t *row,
                         const struct current_rows *current, json_t **notes, struct fault *fault)
{
    const char *path =
        document_text(json_object_iter_value(json_object_iter(results_of(row))), "source");
    json_auto_t *served = look_up(current, kind->kernel, row);
    json_t *value = json_object_get(served, kind->half);

    if (!value)
        return fault_set(fault, FAULT_BAD_FILE,
                         "%s: half a row of %s; no table has its %s, so import %s's file with it",
                         path, kind->kernel, kind->half, kind->name);
    import_tell(notes, "%s: half a row of %s; %s=%lld is from the current row until %s is imported",
                path, kind->kernel, kind->half, json_integer_value(value), kind->name);
    json_object_set_new(json_object_get(row, "about"), "completed", json_string(kind->half));
    return json_object_set(json_object_get(row, "params"), kind->half, value);
}

static int join_halves(const struct tuner_kind *kind, json_t *row,
                       const struct current_rows *current, json_t **notes, struct fault *fault)
{
    json_object_set_new(row, "params", json_object());
    for (; kind; kind = tuner_kind_next_half(kind)) {
        const json_t *result = json_object_get(results_of(row), kind->name);
        json_t *value = json_object_get(json_object_get(result, "params"), kind->half);

        if (value)
            json_object_set(json_object_get(row, "params"), kind->half, value);
        else if (complete_half(kind, row, current, notes, fault) < 0)
            return -1;
    }
    return 0;
}

int combine_tuners(const char *kernel, json_t *row, const json_t *stored,
                   const struct current_rows *current, json_t **notes, struct fault *fault)
{
    const struct tuner_kind *kind = tuner_kind_of_kernel(kernel);
    json_t *result, *fastest = NULL;
    const char *tuner;

    json_object_set_new(json_object_get(row, "about"), "tuners", all_results(kernel, row, stored));
    if (kind->half)
        return join_halves(kind, row, current, notes, fault);
    json_object_foreach(results_of(row), tuner, result)
        fastest = is_faster(result, fastest) ? result : fastest;
    json_object_set(row, "params", json_object_get(fastest, "params"));
    return 0;
}
