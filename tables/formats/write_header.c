#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "tables/base/document.h"
#include "tables/base/embed.h"
#include "tables/base/memory.h"
#include "tables/description/space_labels.h"
#include "tables/formats/header_requirement.h"
#include "tables/formats/rows.h"
#include "tables/formats/writers.h"
#include "tables/resolve/catalog.h"
#include "tables/values/typed_value.h"

EMBED(header_lookup, "tables/formats/header_lookup.inc");

enum {
    FIRST_GUESS_GROUP = 1 << 30, /* of rows that match equally well, the lower group answers */
};

static const char opening[] =
    "/* Written by paramctl export, format 1. Empty text matches anything; a list ends at a null\n"
    " * name, and the table at a null kernel. paramd_find_row, below, picks a row. */\n"
    "#ifndef PARAMD_ROWS_H\n"
    "#define PARAMD_ROWS_H\n"
    "\n"
    "#include <string.h>\n"
    "\n"
    "struct paramd_named {\n"
    "    const char *name;\n"
    "    long long value;\n"
    "};\n"
    "\n"
    "struct paramd_row {\n"
    "    const char *kernel, *precision, *vendor, *type, *arch, *device;\n";

static const char rules_opening[] =
    "/* What the lookup needs to know of each row. It follows from the rows' \"about\". */\n"
    "static const struct paramd_rule {\n"
    "    long group;     /* the first row that competes with it by shape; -1 if it is withheld */\n"
    "    int equal_axes; /* a bit for each; -1 if it answers within a factor of two */\n"
    "    const char *labels, *sizes; /* names and texts in turn, each ended by a NUL */\n"
    "} paramd_rules[] = {\n";

/* '?' could begin a trigraph. Octal escapes, unlike hexadecimal ones, end by themselves. */
static void write_literal(FILE *out, const char *text)
{
    fputc('"', out);
    for (const unsigned char *at = (const unsigned char *)(text ?: ""); *at; at++) {
        if (*at < ' ' || *at > '~')
            fprintf(out, "\\%03o", *at);
        else
            fprintf(out, *at == '"' || *at == '\\' || *at == '?' ? "\\%c" : "%c", *at);
    }
    fputc('"', out);
}

static void write_values(FILE *out, json_t *values)
{
    const char *name, *joint = "";
    json_t *value;

    fputs(json_object_size(values) ? "     {" : "     {{0, 0}", out);
    json_object_foreach(values, name, value) {
        fprintf(out, "%s{\"%s\", %lld}", joint, name, json_integer_value(value));
        joint = ", ";
    }
    fputs("},\n", out);
}

static void write_row(FILE *out, const char *kernel, const json_t *row)
{
    json_auto_t *flat = rows_flat_about(row);
    AUTO_FREE char *about = json_dumps(flat, WRITE_DIGITS);

    fputs("    {", out);
    write_literal(out, kernel);
    for (const char *const *field = rows_device_fields; *field; field++) {
        fputs(", ", out);
        write_literal(out, document_text(row, *field));
    }
    fputs(",\n", out);
    write_values(out, json_object_get(row, "shape"));
    write_values(out, json_object_get(row, "params"));
    fputs("     ", out);
    write_literal(out, about);
    fputs("},\n", out);
}

/* Each text is a literal of its own, which the compiler joins. */
static void write_pairs(FILE *out, json_t *map)
{
    const char *name;
    json_t *value;

    fputs(json_object_size(map) ? "," : ", \"\"", out);
    json_object_foreach(map, name, value) {
        AUTO_FREE char *text = typed_value_format(value);

        fputc(' ', out);
        write_literal(out, name);
        fputs(" \"\\0\" ", out);
        write_literal(out, text);
        fputs(" \"\\0\"", out);
    }
}

static int equal_axes(json_t *shape, const json_t *shape_keys)
{
    int bits = 0, bit = 1;
    json_t *size, *equal;
    const char *axis;
    size_t i;

    json_object_foreach(shape, axis, size) {
        json_array_foreach(json_object_get(shape_keys, "equal"), i, equal)
            if (strcmp(axis, json_string_value(equal) ?: "") == 0)
                bits |= bit;
        bit <<= 1;
    }
    return shape_keys ? bits : -1;
}

static double gain_of(const json_t *race)
{
    return json_number_value(json_array_get(race, 0));
}

static bool never_won(const json_t *evidence)
{
    const char *call;
    json_t *race;

    json_object_foreach(json_object_get(evidence, "calls"), call, race)
        if (gain_of(race) > 1)
            return false;
    return evidence != NULL;
}

/* `groups` maps what makes rows compete, once they are imported again, to the first one's place. */
static void write_rule(FILE *out, const char *kernel, const json_t *row, json_t *groups,
                       json_int_t place)
{
    json_auto_t *about = rows_flat_about(row);
    const json_t *rules = json_object_get(about, "rules");
    json_t *shape_keys = json_object_get(rules, "shape_keys");
    const bool is_guess = rows_provenance(row) == PROVENANCE_GUESS;
    AUTO_FREE char *devices = rows_key(row, rows_device_fields), *keys = json_dumps(shape_keys, 0);
    AUTO_FREE char *group =
        memory_printf("%s %d %d %s %s", kernel, rows_is_pin(row), is_guess, devices, keys ?: "");

    if (!json_object_get(groups, group))
        json_object_set_new(groups, group,
                            json_integer(is_guess ? FIRST_GUESS_GROUP + place : place));
    fprintf(out, "    {%lld, %d",
            never_won(json_object_get(rules, "evidence")) ? -1 : document_integer(groups, group),
            equal_axes(json_object_get(row, "shape"), shape_keys));
    write_pairs(out, json_object_get(rules, "labels"));
    write_pairs(out, json_object_get(rules, "params"));
    fputs("},\n", out);
}

static void write_lookup(FILE *out, json_t *tables)
{
    json_auto_t *groups = json_object();
    json_int_t place = 0;
    json_t *table, *row;
    size_t i, j;

    fputs(rules_opening, out);
    json_array_foreach(tables, i, table)
        json_array_foreach(json_object_get(table, "rows"), j, row)
            write_rule(out, document_text(table, "kernel"), row, groups, place++);
    fprintf(out, "    {-1, 0, \"\", \"\"},\n};\n\n%s", header_lookup);
}

static bool is_never_met(const json_t *requirement)
{
    json_t *rule;
    size_t i;

    json_array_foreach(json_object_get(requirement, "rules"), i, rule)
        if (strcmp(json_string_value(rule) ?: "", "0") == 0)
            return true;
    return false;
}

static bool has_lost(json_t *calls)
{
    const char *call;
    json_t *race;

    json_object_foreach(calls, call, race)
        if (gain_of(race) < 1)
            return true;
    return false;
}

/* A library's kernel names its axes as its routines name their sizes. */
static void write_races(FILE *out, json_t *calls)
{
    struct routine_call call;
    struct fault checked_before;
    const char *text;
    json_t *race;

    fputs("        static const struct paramd_race races[] = {\n", out);
    json_object_foreach(calls, text, race) {
        if (routine_call_parse(&call, text, &checked_before) < 0)
            continue;
        fprintf(out, "            {%d, {", gain_of(race) < 1);
        for (size_t i = 0; i < routine_size_count(call.kind.routine); i++)
            fprintf(out, "{\"%s\", %" PRIu32 "}, ", call.kind.routine->sizes[i], call.sizes[i]);
        fputs("{0, 0}}},\n", out);
    }
    fputs("            {-1, {{0, 0}}}};\n\n        ok = !paramd_rows_lost_near(races, shape);\n",
          out);
}

/* As in a lookup, which cannot know the routine either. */
static bool is_winner_wrong_elsewhere(const struct description *description, const json_t *row,
                                      bool has_evidence)
{
    struct values params;
    struct fault ignored;

    return (has_evidence || rows_provenance(row) == PROVENANCE_TUNED) &&
           values_from_json(&params, json_object_get(row, "params"), &ignored) == 0 &&
           space_labels_add(&description->space, json_object_get(row, "labels"), &params,
                            &ignored) == 0 &&
           constraints_check_all_routines(description, &params, &(struct conditions){ 0 },
                                          &ignored) < 0;
}

/* Returns false if the row is right at no size. */
static bool write_case(FILE *out, const struct header_target *target, const char *kernel_name,
                       const json_t *row, size_t place)
{
    json_auto_t *about = rows_flat_about(row), *derived = NULL;
    const json_t *rules = json_object_get(about, "rules");
    const struct row needing = { .needs_library = document_text(rules, "needs_library") };
    json_t *stated = json_object_get(rules, "requires");
    json_t *calls = json_object_get(json_object_get(rules, "evidence"), "calls");
    const struct kernel *kernel = NULL;
    struct fault ignored;

    if (catalog_find_kernel(target->descriptions, kernel_name, &kernel, &ignored) == 0)
        derived = requirement_derive(kernel->description, row, json_object_get(rules, "shape_keys"),
                                     target->library_version);
    if (row_check_library(&needing, target->library_version, &ignored) < 0 ||
        is_never_met(derived) ||
        (kernel && is_winner_wrong_elsewhere(kernel->description, row, calls))) {
        fprintf(out, "    case %zu:\n        return 0;\n", place);
        return false;
    }
    if (stated || derived || has_lost(calls)) {
        fprintf(out, "    case %zu: {\n", place);
        if (has_lost(calls))
            write_races(out, calls);
        fputs("        return", out);
        header_write_requirement(out, stated);
        header_write_requirement(out, json_equal(stated, derived) ? NULL : derived);
        fputs(" ok;\n    }\n", out);
    }
    return true;
}

static size_t write_allows(FILE *out, json_t *tables, const struct header_target *target)
{
    size_t i, j, place = 0, withheld = 0;
    json_t *table, *row;

    fputs("\nstatic inline int paramd_rows_allows(const struct paramd_row *row,\n"
          "                                     const struct paramd_named *shape)\n"
          "{\n    int ok = 1;\n\n    (void)shape;\n    switch (row - paramd_rows) {\n",
          out);
    json_array_foreach(tables, i, table)
        json_array_foreach(json_object_get(table, "rows"), j, row)
            withheld += !write_case(out, target, document_text(table, "kernel"), row, place++);
    fputs("    default:\n        return ok;\n    }\n}\n", out);
    return withheld;
}

static size_t longest(json_t *tables, const char *field)
{
    json_t *table, *row;
    size_t i, j, most = 0;

    json_array_foreach(tables, i, table)
        json_array_foreach(json_object_get(table, "rows"), j, row)
            most = MAX(most, json_object_size(json_object_get(row, field)));
    return most;
}

size_t write_header(FILE *out, json_t *tables, const struct header_target *target)
{
    size_t i, j, withheld;
    json_t *table, *row;

    fprintf(out,
            "%s    struct paramd_named shape[%zu], params[%zu];\n"
            "    const char *about; /* JSON */\n"
            "};\n\nstatic const struct paramd_row paramd_rows[] = {\n",
            opening, longest(tables, "shape") + 1, longest(tables, "params") + 1);
    json_array_foreach(tables, i, table)
        json_array_foreach(json_object_get(table, "rows"), j, row)
            write_row(out, document_text(table, "kernel"), row);
    fputs("    {0, 0, 0, 0, 0, 0, {{0, 0}}, {{0, 0}}, 0},\n};\n\n", out);
    write_lookup(out, tables);
    withheld = write_allows(out, tables, target);
    fputs("\n#endif\n", out);
    return withheld;
}
