#include "client/paramctl/print.h"

#include <math.h>
#include <pwd.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "client/paramctl/command.h"
#include "tables/base/document.h"
#include "tables/base/text.h"
#include "tables/values/owner.h"
#include "tables/values/typed_value.h"
#include "tables/values/values.h"

enum {
    MAX_COLUMNS = 12,
    SHOWN_TEXTS = 32,
};

#define FORMAT_SAFELY(format)                                                                      \
    ({                                                                                             \
        va_list args;                                                                              \
        char *formatted;                                                                           \
                                                                                                   \
        va_start(args, format);                                                                    \
        if (vasprintf(&formatted, format, args) < 0)                                               \
            formatted = NULL;                                                                      \
        va_end(args);                                                                              \
        text_make_printable(memory_check(formatted));                                              \
    })

void print_line(FILE *to, const char *format, ...)
{
    AUTO_FREE char *text = FORMAT_SAFELY(format);

    fprintf(to, "%s\n", text);
}

void note(const char *format, ...)
{
    AUTO_FREE char *text = FORMAT_SAFELY(format);

    fflush(stdout); /* keeps the two streams in order */
    fprintf(stderr, "paramctl: %s\n", text);
}

enum exit_code complain(const struct fault *fault)
{
    note("%s", fault->message);
    if (fault->code == FAULT_NO_DAEMON)
        return EXIT_NO_DAEMON;
    return fault->code == FAULT_BAD_REQUEST ? EXIT_MISUSE : EXIT_FAILED;
}

enum exit_code complain_of_reply(struct fault *fault)
{
    fault->code = FAULT_UNSUPPORTED;
    fault_add_context(fault, "the daemon's reply cannot be read");
    return complain(fault);
}

void print_json_part(json_t *value)
{
    /* Labels and Triton's keys may hold floats, and are of no use once those are rounded. */
    if (json_object_get(value, "labels") || json_object_get(value, "key") ||
        json_object_get(value, "record") || json_object_get(value, "rule"))
        typed_write_json(stdout, value);
    else
        json_dumpf(value, stdout, JSON_REAL_PRECISION(12) | JSON_ENSURE_ASCII);
}

void print_json(json_t *value)
{
    print_json_part(value);
    putchar('\n');
    fflush(stdout);
}

void grid_add(struct grid *grid, const char *format, ...)
{
    grid->cells = memory_grow(grid->cells, grid->count, sizeof(char *));
    grid->cells[grid->count++] = FORMAT_SAFELY(format);
}

void grid_add_fields(struct grid *grid, const json_t *object, ...)
{
    va_list fields;

    va_start(fields, object);
    for (const char *field; (field = va_arg(fields, const char *));)
        grid_add(grid, "%s", document_text(object, field) ?: "-");
    va_end(fields);
}

struct columns_layout {
    size_t count;
    char *headings[MAX_COLUMNS];
    bool to_right[MAX_COLUMNS];
    int widths[MAX_COLUMNS];
};

static int count_characters(const char *text)
{
    int count = 0;

    for (; *text; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

static void print_row(const struct columns_layout *layout, char *const *cells)
{
    int owed = 0; /* spaces, written only if something follows them */

    for (size_t i = 0; i < layout->count; i++) {
        const int padding = layout->widths[i] - count_characters(cells[i]);

        owed += layout->to_right[i] ? padding : 0;
        if (*cells[i]) {
            printf("%*s%s", owed, "", cells[i]);
            owed = 0;
        }
        owed += 2 + (layout->to_right[i] ? 0 : padding);
    }
    putchar('\n');
}

void grid_print(struct grid *grid)
{
    char *headings = memory_check(strdup(grid->headings)), *rest = headings;
    struct columns_layout layout = { 0 };

    do {
        char *heading = strsep(&rest, "|");

        layout.to_right[layout.count] = *heading == '>';
        layout.headings[layout.count] = heading + (*heading == '>');
        layout.widths[layout.count] = count_characters(layout.headings[layout.count]);
    } while (++layout.count < MAX_COLUMNS && rest);
    for (size_t i = 0; i < grid->count; i++)
        layout.widths[i % layout.count] =
            MAX(layout.widths[i % layout.count], count_characters(grid->cells[i]));

    if (grid->count && *layout.headings[0])
        print_row(&layout, layout.headings);
    for (size_t i = 0; i + layout.count <= grid->count; i += layout.count)
        print_row(&layout, grid->cells + i);
    for (size_t i = 0; i < grid->count; i++)
        free(grid->cells[i]);
    free(grid->cells);
    free(headings);
    *grid = (struct grid){ .headings = grid->headings };
}

static const char *keep_briefly(char *text)
{
    static char *kept[SHOWN_TEXTS];
    static size_t next;

    next = (next + 1) % SHOWN_TEXTS;
    free(kept[next]);
    return kept[next] = text;
}

const char *show_text(const char *format, ...)
{
    return keep_briefly(FORMAT_SAFELY(format));
}

const char *show_variant(const struct values *params, json_t *labels)
{
    struct values numbers = { 0 };
    const char *text;

    for (size_t i = 0; i < params->count; i++)
        if (!json_object_get(labels, params->names[i]))
            values_set(&numbers, params->names[i], params->numbers[i]);
    if (numbers.count == 0)
        return show_config(labels);
    text = keep_briefly(values_format(&numbers));
    return json_object_size(labels) ? show_text("%s %s", text, show_config(labels)) : text;
}

const char *show_values(json_t *values)
{
    return json_object_size(values) ? keep_briefly(values_format_json(values)) : "-";
}

const char *show_config(json_t *values)
{
    return json_object_size(values) ? keep_briefly(typed_values_format(values)) : "-";
}

const char *show_words(char **words)
{
    json_auto_t *list = json_array();

    for (; *words; words++)
        json_array_append_new(list, json_string_nocheck(*words));
    return show_list(list, " ");
}

const char *show_list(json_t *texts, const char *between)
{
    char *joined = NULL;
    size_t size, i;
    FILE *out = memory_check(open_memstream(&joined, &size));
    json_t *text;

    json_array_foreach(texts, i, text)
        fprintf(out, "%s%s", i ? between : "", json_string_value(text) ?: "");
    fputs(json_array_size(texts) ? "" : "-", out);
    fclose(out);
    return keep_briefly(joined);
}

const char *show_digits(const char *digits)
{
    char *grouped = memory_new(2 * strlen(digits) + 1, 1), *end = grouped;

    for (size_t left = strlen(digits); left > 0; left--) {
        *end++ = *digits++;
        if (left > 1 && left % 3 == 1)
            *end++ = ',';
    }
    return keep_briefly(grouped);
}

const char *show_count(json_int_t count)
{
    return show_digits(show_text("%lld", count));
}

const char *show_amount(json_int_t count, const char *noun)
{
    return show_text("%s %s%s", show_count(count), noun, count == 1 ? "" : "s");
}

const char *show_entries(json_int_t count)
{
    return show_text("%s %s", show_count(count), count == 1 ? "entry" : "entries");
}

const char *show_time(json_int_t seconds)
{
    const time_t when = (time_t)seconds;
    char text[32] = "-";
    struct tm local;

    if (localtime_r(&when, &local))
        strftime(text, sizeof(text), "%F %T", &local);
    return show_text("%s", text);
}

const char *show_seconds(double seconds)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = { { "h", 3600 }, { "min", 60 }, { "s", 1 }, { "ms", 1e-3 }, { "us", 1e-6 } };
    size_t i = 0;

    if (seconds == 0)
        return "-";
    while (i + 1 < COUNT_OF(units) && fabs(seconds) < units[i].seconds)
        i++;
    return show_text("%.1f %s", seconds / units[i].seconds, units[i].name);
}

const char *show_user(const json_t *item)
{
    const json_t *user = json_object_get(item, "user");
    const struct passwd *account =
        json_is_string(user) ? NULL : getpwuid((uid_t)json_integer_value(user));

    return show_text("%s", account ? account->pw_name : owner_of(item).text);
}

const char *show_row_devices(const json_t *row)
{
    const char *device = document_text(row, "device"), *arch = document_text(row, "arch");
    const char *vendor = document_text(row, "vendor"), *type = document_text(row, "type");

    if (device && arch && strcmp(device, arch) != 0)
        return show_text("%s (%s)", device, arch);
    if (device || arch)
        return device ?: arch;
    return show_text("any %s%s%s", vendor ?: "", vendor ? " " : "", type ?: "device");
}

const char *show_params(const json_t *owner)
{
    struct values params;
    struct fault ignored;

    values_from_json(&params, json_object_get(owner, "params"), &ignored);
    return show_variant(&params, json_object_get(owner, "labels"));
}

const char *show_row_params(const json_t *row)
{
    const char *params = show_params(row);
    json_t *shape = json_object_get(row, "shape");

    return shape ? show_text("%s at %s", params, show_values(shape)) : params;
}

const char *show_speed(double ms, double rate, const char *unit)
{
    if (!unit || rate <= 0)
        return ms > 0 ? show_text("%.4g ms", ms) : "-";
    if (rate >= 99.5 && rate < 1e18)
        return show_text("%s %s", show_count(llround(rate)), unit);
    return show_text("%#.3g %s", rate, unit);
}
