#include "tables/transfer/merge_candidate.h"

#include <math.h>
#include <string.h>

#include "tables/base/document.h"
#include "tables/base/median.h"
#include "tables/base/memory.h"
#include "tables/formats/rows.h"

static int compare_numbers(const json_t *a, const json_t *b, const char *field)
{
    const double left = document_number(a, field), right = document_number(b, field);

    return (left > right) - (left < right);
}

/* Empty for a row that the library itself did not run. A kernel that was built from headers has a
 * checksum for a version, and those have no order. */
static const char *library_version(const json_t *about)
{
    const char *version = document_text(about, "version") ?: "";

    if (!document_has_text(about, "runner", "library"))
        return "";
    return strchr(version, '.') ? version : "0";
}

static const json_t *about_of(const json_t *row)
{
    return json_object_get(row, "about");
}

/* Nobody on this site chose a guess or an imported row. */
static int standing_of(const json_t *row)
{
    const enum provenance provenance = rows_provenance(row);

    if (provenance == PROVENANCE_GUESS)
        return 0;
    return provenance == PROVENANCE_IMPORTED ? 1 : 2;
}

/* Figures from different code say little, so the real library, and its newest version, come first.
 */
static int compare_code(const json_t *row, const json_t *other)
{
    return (standing_of(row) - standing_of(other))
               ?: strverscmp(library_version(about_of(row)), library_version(about_of(other)));
}

/* The higher rate wins, then the later time, which is all that pins have. Last, their text decides,
 * so that the order of the files does not. */
static int break_tie(const json_t *row, const json_t *other)
{
    return compare_numbers(about_of(row), about_of(other), "rate")
               ?: compare_numbers(about_of(row), about_of(other), "time")
                      ?: rows_compare_texts(other, row);
}

void candidate_add_row(json_t *candidate, json_t *row)
{
    json_object_set(rows_map_at(candidate, "nodes"), document_text(about_of(row), "node"),
                    json_true());
    json_array_append(rows_list_at(candidate, "rows"), row);
}

/* A node counts once, however many files have its result. */
static void add_figure(json_t *figures, const char *node, json_t *figure)
{
    if (json_number_value(figure) > 0 &&
        (!json_object_get(figures, node) ||
         json_number_value(figure) < document_number(figures, node)))
        json_object_set(figures, node, figure);
}

/* A row from an earlier merge has the gains of all its nodes. */
static void add_gains(json_t *gains, const json_t *about)
{
    const char *node;
    json_t *gain;

    add_figure(gains, document_text(about, "node"), json_object_get(about, "speedup"));
    json_object_foreach(json_object_get(about, "gains"), node, gain)
        add_figure(gains, node, gain);
}

/* With `doubt`, there is one more node, which gained nothing. A lucky node's gain then counts half,
 * and what many nodes measured hardly changes. */
static double median_figure(json_t *figures, bool doubt)
{
    AUTO_FREE double *logs = memory_new(json_object_size(figures) + 1, sizeof(*logs));
    size_t count = 0;
    const char *node;
    json_t *figure;

    json_object_foreach(figures, node, figure)
        logs[count++] = log(json_number_value(figure));
    count += doubt || count == 0;
    return exp(median_of(logs, count));
}

/* The kept row's speed-up becomes evidence on every node, so it must be a typical one. */
static bool is_more_typical(const json_t *row, const json_t *other, const char *field,
                            double median)
{
    const double figure = document_number(about_of(row), field);
    const double others = document_number(about_of(other), field);

    if (figure == others)
        return break_tie(row, other) > 0;
    if (figure <= 0 || others <= 0)
        return others <= 0;
    /* The median may have been rounded on its way through the logarithm. */
    median *= 1 + 1e-9;
    return figure > others ? figure <= median : others > median;
}

static json_t *find_newest_code(const json_t *rows)
{
    json_t *newest = NULL, *row;
    size_t i;

    json_array_foreach(rows, i, row)
        if (!newest || compare_code(row, newest) > 0)
            newest = row;
    return newest;
}

/* The rows have the same parameters, so what one requires holds for all. 0.2 wrote no such field.
 */
static void inherit_requirement(json_t *kept, const json_t *rows)
{
    json_t *found = NULL;

    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *each = json_object_get(json_array_get(rows, i), "requires");

        if (each && (!found || rows_compare_texts(each, found) < 0))
            found = each;
    }
    if (found && !json_object_get(kept, "requires"))
        json_object_set(kept, "requires", found);
}

static void settle(json_t *candidate, bool by_gain)
{
    const json_t *rows = json_object_get(candidate, "rows");
    json_t *kept = find_newest_code(rows), *row;
    json_auto_t *figures = json_object();
    double median;
    size_t i;

    json_array_foreach(rows, i, row) {
        if (compare_code(row, kept) == 0 && by_gain)
            add_gains(figures, about_of(row));
        else if (compare_code(row, kept) == 0)
            add_figure(figures, document_text(about_of(row), "node"),
                       json_object_get(about_of(row), "rate"));
    }
    median = median_figure(figures, false);
    json_array_foreach(rows, i, row)
        if (compare_code(row, kept) == 0 &&
            is_more_typical(row, kept, by_gain ? "speedup" : "rate", median))
            kept = row;
    inherit_requirement(kept, rows);
    json_object_set(candidate, "row", kept);
    json_object_set_new(candidate, "score", json_real(median_figure(figures, by_gain)));
    if (by_gain && json_object_size(figures) > 0)
        json_object_set_new(candidate, "gain", json_real(median));
    if (by_gain && json_object_size(figures) > 1)
        json_object_set_new(json_object_get(kept, "about"), "gains", rows_sorted_map(figures));
}

/* Gains can be compared only if all are over the same row. Otherwise the node that started from the
 * worst row would win. A gain over the library's own choice has no "over". */
static bool have_one_baseline(json_t *candidates)
{
    const json_t *first = NULL;
    json_t *candidate, *row;
    const char *key;
    size_t i;

    json_object_foreach(candidates, key, candidate) {
        json_array_foreach(json_object_get(candidate, "rows"), i, row) {
            const json_t *over = json_object_get(about_of(row), "over");

            first = first ?: over;
            if (over && !json_equal(first, over))
                return false;
        }
    }
    return true;
}

void candidate_settle_all(json_t *candidates)
{
    const bool by_gain = have_one_baseline(candidates);
    const char *key;
    json_t *candidate;

    json_object_foreach(candidates, key, candidate)
        settle(candidate, by_gain);
}

bool candidate_is_better(const json_t *candidate, const json_t *other)
{
    const json_t *row = json_object_get(candidate, "row"), *rival = json_object_get(other, "row");

    return !other || (compare_code(row, rival) ?: compare_numbers(candidate, other, "score")
                                                      ?: break_tie(row, rival)) > 0;
}

json_t *candidate_describe(const json_t *candidate)
{
    const json_t *row = json_object_get(candidate, "row");
    json_t *nodes = rows_list_keys(json_object_get(candidate, "nodes"));

    return json_pack("{sO sO* so sO sO*}", "params", json_object_get(row, "params"), "labels",
                     json_object_get(row, "labels"), "nodes", nodes, "about", about_of(row), "gain",
                     json_object_get(candidate, "gain"));
}
