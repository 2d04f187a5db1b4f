/* The CSV that `paramctl export` writes (RFC 4180), also after a spreadsheet has saved it. */
#include <string.h>
#include <strings.h>

#include "tables/base/document.h"
#include "tables/formats/readers.h"
#include "tables/formats/rows.h"
#include "tables/values/values.h"

enum {
    LAST_HEADING_LINE = 10,
};

struct csv {
    const char *at;
    char separator;
    unsigned line;
    struct fault *fault;
};

static int read_quoted(struct csv *csv, FILE *cell)
{
    for (csv->at++; csv->at[0] != '"' || csv->at[1] == '"'; csv->at++) {
        if (!*csv->at)
            return fault_set(csv->fault, FAULT_BAD_FILE, "a closing quote is missing");
        csv->line += *csv->at == '\n';
        csv->at += *csv->at == '"';
        fputc(*csv->at, cell);
    }
    csv->at++;
    return 0;
}

/* Spaces count only inside quotes. */
static void read_unquoted(struct csv *csv, FILE *cell)
{
    const size_t length = strcspn(csv->at, (char[]){ csv->separator, '\r', '\n', '\0' });
    size_t kept = length;

    while (kept > 0 && csv->at[kept - 1] == ' ')
        kept--;
    fwrite(csv->at, 1, kept, cell);
    csv->at += length;
}

static int read_cell(struct csv *csv, json_t *cells)
{
    AUTO_FREE char *text = NULL;
    size_t size, guard;
    FILE *cell = memory_check(open_memstream(&text, &size));
    int r;

    csv->at += strspn(csv->at, " ");
    r = *csv->at == '"' ? read_quoted(csv, cell) : 0;
    read_unquoted(csv, cell);
    fclose(cell);
    guard = *text == '\''; /* what keeps a spreadsheet from running the text as a formula */
    if (r == 0 && json_array_append_new(cells, json_string(text + guard)) < 0)
        r = fault_set(csv->fault, FAULT_BAD_FILE, "the text is not UTF-8");
    return r;
}

static int read_line(struct csv *csv, json_t *cells)
{
    json_array_clear(cells);
    while (read_cell(csv, cells) == 0) {
        if (*csv->at == csv->separator) {
            csv->at++;
            continue;
        }
        csv->at += *csv->at == '\r';
        csv->at += *csv->at == '\n';
        csv->line++;
        return 0;
    }
    return -1;
}

/* NULL if the column is absent or the cell empty. */
static const char *find_cell(const json_t *heading, const json_t *cells, const char *column)
{
    for (size_t i = 0; i < json_array_size(heading); i++)
        if (strcasecmp(json_string_value(json_array_get(heading, i)), column) == 0 &&
            json_string_length(json_array_get(cells, i)) > 0)
            return json_string_value(json_array_get(cells, i));
    return NULL;
}

static int read_values(const char *text, const char *column, json_t *row, struct fault *fault)
{
    json_t *values;

    if (!text)
        return 0;
    if (values_parse(text, &values, fault) < 0)
        return fault_wrap(fault, "%s", column);
    return json_object_set_new(row, column, values);
}

/* Spreadsheets add and drop empty cells at the end of a line. */
static size_t count_used(const json_t *cells)
{
    size_t count = json_array_size(cells);

    while (count > 0 && json_string_length(json_array_get(cells, count - 1)) == 0)
        count--;
    return count;
}

static int check_width(const json_t *heading, const json_t *cells, struct fault *fault)
{
    const size_t width = json_array_size(cells);

    if (count_used(cells) > json_array_size(heading))
        return fault_set(fault, FAULT_BAD_FILE,
                         "%zu cells under a heading of %zu; name the extra column, or put quotes "
                         "around a cell that has a separator",
                         count_used(cells), json_array_size(heading));
    if (width < count_used(heading))
        return fault_set(
            fault, FAULT_BAD_FILE,
            "%zu cells under a heading of %zu; the line ends before the column '%.40s'", width,
            count_used(heading), json_string_value(json_array_get(heading, width)));
    return 0;
}

static int read_row(const json_t *heading, const json_t *cells, json_t *tables, struct fault *fault)
{
    const char *kernel = find_cell(heading, cells, "kernel");
    const char *params = find_cell(heading, cells, "params");
    const char *about_text = find_cell(heading, cells, "about");
    json_auto_t *row = json_object(), *about = NULL;

    if (count_used(cells) == 0)
        return 0;
    if (check_width(heading, cells, fault) < 0)
        return -1;
    if (!kernel || (!params && !strstr(about_text ?: "", "\"labels\"")))
        return fault_set(fault, FAULT_BAD_FILE, "the %s cell is empty",
                         kernel ? "params" : "kernel");
    for (const char *const *field = rows_device_fields; *field; field++)
        json_object_set_new(row, *field, json_string(find_cell(heading, cells, *field)));
    if (read_values(find_cell(heading, cells, "shape"), "shape", row, fault) < 0 ||
        read_values(params, "params", row, fault) < 0)
        return -1;
    if (!about_text && find_cell(heading, heading, "about") && find_cell(heading, cells, "origin"))
        return fault_set(fault, FAULT_BAD_FILE,
                         "the row has an origin but no about; is the file cut short?");
    if (about_text && document_parse(about_text, strlen(about_text), &about, fault) < 0)
        return fault_wrap(fault, "about");
    json_object_set(row, "about", about);
    rows_append_with_rules(tables, kernel, row);
    return 0;
}

/* Without one of these, a row would answer for more devices than it is meant for. */
static int check_heading(const json_t *heading, struct fault *fault)
{
    const char *missing = find_cell(heading, heading, "shape") ? NULL : "shape";

    for (const char *const *field = rows_device_fields; *field; field++)
        missing = find_cell(heading, heading, *field) ? missing : *field;
    return missing ? fault_set(fault, FAULT_BAD_FILE, "no column is named %s", missing) : 0;
}

/* Passes over a title or notes above the heading. */
static bool find_heading(struct csv *csv, json_t *heading)
{
    while (*csv->at && csv->line <= LAST_HEADING_LINE) {
        const char mark = csv->at[strcspn(csv->at, ",;\t\r\n")];

        /* Spreadsheets use a semicolon where the comma is the decimal mark. */
        csv->separator = (char)(strchr("\r\n", mark) ? ',' : mark);
        if (read_line(csv, heading) < 0)
            return false;
        if (find_cell(heading, heading, "kernel") && find_cell(heading, heading, "params") &&
            find_cell(heading, heading, "precision"))
            return true;
    }
    return false;
}

int read_csv(struct source *source, struct fault *fault)
{
    struct csv csv = { .at = source->text, .line = 1, .fault = fault };
    json_auto_t *heading = json_array(), *cells = json_array();

    if (!find_heading(&csv, heading))
        return 0;
    if (check_heading(heading, fault) < 0)
        return fault_wrap(fault, "line %u", csv.line - 1);
    while (*csv.at) {
        const unsigned line = csv.line;

        if (read_line(&csv, cells) < 0 || read_row(heading, cells, source->tables, fault) < 0)
            return fault_wrap(fault, "line %u", line);
    }
    return 0;
}
