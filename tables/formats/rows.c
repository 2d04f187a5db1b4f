#include "tables/formats/rows.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "tables/base/document.h"
#include "tables/base/packed.h"
#include "tables/rows/table.h"
#include "tables/values/precision_json.h"

#define DEVICE_FIELDS "precision", "vendor", "type", "arch", "device"

const char *const rows_device_fields[] = { DEVICE_FIELDS, NULL };
const char *const rows_place_fields[] = { DEVICE_FIELDS, "shape", NULL };

/* In the order that they are written. */
static const char *const row_fields[] = {
    DEVICE_FIELDS, "shape", "params",   "labels", "needs_library",
    "requires",    "about", "evidence", NULL,
};

json_t *rows_new_document(json_t *tables)
{
    return json_pack("{si so}", "format", TABLE_FORMAT, "tables", tables);
}

int rows_read_packed(const char *path, json_t **document, struct fault *fault)
{
    json_auto_t *parsed = NULL;

    if (packed_read(path, &parsed, fault) < 0 || table_file_check(parsed, fault) < 0)
        return fault_wrap(fault, "%s", path);
    *document = json_incref(parsed);
    return 0;
}

int rows_read_document(const char *path, json_t **document, struct fault *fault)
{
    json_t *table, *row;
    size_t i, j;

    if (rows_read_packed(path, document, fault) < 0)
        return -1;
    json_array_foreach(json_object_get(*document, "tables"), i, table)
        json_array_foreach(json_object_get(table, "rows"), j, row)
            json_array_set_new(json_object_get(table, "rows"), j, packed_open_valid(row));
    return 0;
}

void rows_join_revocations(json_t *list, json_t *more)
{
    json_auto_t *by_text = json_object();
    AUTO_FREE const char **texts = NULL;

    json_array_extend(list, more);
    for (size_t i = 0; i < json_array_size(list); i++) {
        AUTO_FREE char *text = memory_check(json_dumps(json_array_get(list, i), JSON_SORT_KEYS));

        json_object_set_new(by_text, text, json_loads(text, 0, NULL));
    }
    json_array_clear(list);
    texts = rows_sorted_keys(by_text);
    for (const char **text = texts; *text; text++)
        json_array_append(list, json_object_get(by_text, *text));
}

/* 32, "32" and "f32" all become "single". */
static void respell_precision(json_t *row)
{
    const json_t *stated = json_object_get(row, "precision");
    enum precision precision;
    struct fault fault;

    if (stated && precision_from_json(stated, &precision, &fault) == 0)
        json_object_set_new(row, "precision", json_string(precision_name(precision)));
}

static json_t *spell_out_row(const json_t *table, json_t *row)
{
    json_t *spelt = json_object();

    for (const char *const *field = row_fields; *field; field++)
        json_object_set(spelt, *field,
                        json_object_get(row, *field) ?: json_object_get(table, *field));
    json_object_update_missing(spelt, row); /* its comment */
    respell_precision(spelt);
    return spelt;
}

json_t *rows_new_table_like(json_t *table)
{
    json_t *empty = json_copy(table);

    for (const char *const *field = row_fields; *field; field++)
        json_object_del(empty, *field);
    json_object_set_new(empty, "rows", json_array());
    return empty;
}

void rows_set_provenance(json_t *row, enum provenance provenance)
{
    json_t *about =
        json_copy(json_object_get(row, "about")) ?: json_object(); /* it may be shared */

    json_object_set_new(about, "origin", json_string(provenance_names[provenance]));
    json_object_set_new(row, "about", about);
}

json_t *rows_spell_out_row(const json_t *document, const json_t *table, json_t *item)
{
    json_auto_t *row = packed_open_valid(item);
    json_t *spelt = spell_out_row(table, row);
    const enum provenance provenance =
        provenance_of(json_object_get(spelt, "about"), provenance_is_database(document));

    if (provenance != PROVENANCE_STATED)
        rows_set_provenance(spelt, provenance);
    return spelt;
}

/* In one table, a winner at the shape asked for would answer before a pin for every shape. */
static void spell_out_table(const json_t *document, json_t *table, json_t *tables)
{
    json_auto_t *pins = rows_new_table_like(table), *others = rows_new_table_like(table);
    json_t *pin_rows = json_object_get(pins, "rows"), *other_rows = json_object_get(others, "rows");
    json_t *row;
    size_t i;

    json_array_foreach(json_object_get(table, "rows"), i, row) {
        json_t *spelt = rows_spell_out_row(document, table, row);

        json_array_append_new(rows_is_pin(spelt) ? pin_rows : other_rows, spelt);
    }
    if (json_array_size(pin_rows) > 0)
        json_array_append(tables, pins);
    if (json_array_size(other_rows) > 0 || json_array_size(pin_rows) == 0)
        json_array_append(tables, others);
}

json_t *rows_spell_out(const json_t *document)
{
    json_t *tables = json_array(), *table;
    size_t i;

    json_array_foreach(json_object_get(document, "tables"), i, table)
        spell_out_table(document, table, tables);
    return tables;
}

void rows_share_fields(json_t *table, const char *const *fields)
{
    json_t *rows = json_object_get(table, "rows"), *row;

    for (const char *const *field = fields; *field; field++) {
        json_t *shared = json_object_get(json_array_get(rows, 0), *field);
        size_t i;

        json_array_foreach(rows, i, row)
            shared = json_equal(shared, json_object_get(row, *field)) ? shared : NULL;
        if (!shared)
            continue;
        json_object_set(table, *field, shared);
        json_array_foreach(rows, i, row)
            json_object_del(row, *field);
    }
}

static void append_to_table(json_t *tables, const char *kernel, json_t *shape_keys, json_t *row)
{
    json_t *last = json_array_get(tables, json_array_size(tables) - 1);
    const json_t *last_keys = json_object_get(last, "shape_keys");

    if (last && strcmp(document_text(last, "kernel"), kernel) == 0 &&
        (last_keys == shape_keys || json_equal(last_keys, shape_keys)))
        json_array_append(json_object_get(last, "rows"), row);
    else
        json_array_append_new(tables, json_pack("{ss sO* s[O]}", "kernel", kernel, "shape_keys",
                                                shape_keys, "rows", row));
}

void rows_append(json_t *tables, const char *kernel, json_t *row)
{
    append_to_table(tables, kernel, NULL, row);
}

void rows_append_with_rules(json_t *tables, const char *kernel, json_t *row)
{
    json_t *about = json_object_get(row, "about");
    json_auto_t *rules = json_incref(json_object_get(about, "rules"));

    json_object_del(about, "rules");
    json_object_set(row, "needs_library", json_object_get(rules, "needs_library"));
    if (json_object_set(row, "labels", json_object_get(rules, "labels")) == 0)
        rows_map_at(row, "params"); /* a row may have only labels */
    for (const char *const *field = rows_device_fields; *field; field++)
        json_object_set(row, *field, json_object_get(rules, *field));
    json_object_set(row, "requires", json_object_get(rules, "requires"));
    json_object_set(row, "evidence", json_object_get(rules, "evidence"));
    json_object_update(about, json_object_get(rules, "about"));
    json_object_update_existing(json_object_get(row, "params"), json_object_get(rules, "params"));
    append_to_table(tables, kernel, json_object_get(rules, "shape_keys"), row);
}

static void flatten_row(json_t *row, json_t *shape_keys)
{
    json_auto_t *rules = json_pack("{sO* sO*}", "shape_keys", shape_keys, "needs_library",
                                   json_object_get(row, "needs_library"));
    json_t *params = json_object_get(row, "params"), *value;
    const char *name;

    json_object_foreach(params, name, value) {
        if (!json_is_string(value))
            continue;
        json_object_set(rows_map_at(rules, "params"), name, value);
        json_object_set(params, name,
                        json_object_get(json_object_get(row, "shape"), json_string_value(value)));
    }
    if (json_object_size(rules) == 0)
        return;
    json_object_set_new(row, "about",
                        json_copy(json_object_get(row, "about"))); /* it may be shared */
    json_object_set(rows_map_at(row, "about"), "rules", rules);
}

int rows_flatten(json_t *tables, struct fault *fault)
{
    json_t *table, *row;
    size_t i, j;

    json_array_foreach(tables, i, table) {
        if (document_flag(table, "tiers"))
            return fault_set(
                fault, FAULT_UNSUPPORTED,
                "%s has tiers, which only a table file can hold; export a DEVICE's answers",
                document_text(table, "kernel"));
        json_array_foreach(json_object_get(table, "rows"), j, row)
            flatten_row(row, json_object_get(table, "shape_keys"));
    }
    return 0;
}

json_t *rows_flat_about(const json_t *row)
{
    static const char *const without_column[] = { "labels", "requires", "evidence", NULL };
    json_t *about = json_deep_copy(json_object_get(row, "about"));

    for (const char *const *field = without_column; *field; field++) {
        if (!json_object_get(row, *field))
            continue;
        about = about ?: json_object();
        json_object_set(rows_map_at(about, "rules"), *field, json_object_get(row, *field));
    }
    return about;
}

struct identity rows_identity(const json_t *row)
{
    struct identity devices = { .name = document_text(row, "device"),
                                .vendor = document_text(row, "vendor"),
                                .arch = document_text(row, "arch") };
    struct fault checked_before;

    if (document_text(row, "type"))
        device_type_parse(document_text(row, "type"), &devices.type, &checked_before);
    identity_derive(&devices);
    return devices;
}

enum provenance rows_provenance(const json_t *row)
{
    return provenance_of(json_object_get(row, "about"), false);
}

bool rows_is_pin(const json_t *row)
{
    return rows_provenance(row) == PROVENANCE_PINNED;
}

static void raise_pin(json_t *pin, json_t *tables)
{
    json_t *table, *row;
    size_t i, j;

    json_array_foreach(tables, i, table) {
        json_array_foreach(json_object_get(table, "rows"), j, row) {
            if (rows_is_pin(row) ||
                !json_equal(json_object_get(row, "device"), json_object_get(pin, "device")) ||
                (json_object_get(pin, "arch") &&
                 !json_equal(json_object_get(row, "arch"), json_object_get(pin, "arch"))))
                continue;
            for (const char *const *field = rows_device_fields + 1; *field; field++)
                if (!json_object_get(pin, *field))
                    json_object_set(pin, *field, json_object_get(row, *field));
            return;
        }
    }
}

void rows_raise_pins(json_t *tables)
{
    json_t *table, *row;
    size_t i, j;

    json_array_foreach(tables, i, table) {
        json_t *rows = json_object_get(table, "rows");

        json_array_foreach(rows, j, row) {
            if (rows_is_pin(row)) {
                raise_pin(row, tables);
                json_array_set_new(rows, j, spell_out_row(NULL, row)); /* the fields' order */
            }
        }
    }
}

int rows_compare_texts(const json_t *a, const json_t *b)
{
    AUTO_FREE char *left = memory_check(json_dumps(a, JSON_REAL_PRECISION(DBL_DIG)));
    AUTO_FREE char *right = memory_check(json_dumps(b, JSON_REAL_PRECISION(DBL_DIG)));

    return strcmp(left, right);
}

char *rows_key(const json_t *object, const char *const *fields)
{
    json_auto_t *values = json_array();

    for (; *fields; fields++)
        json_array_append(values, json_object_get(object, *fields) ?: json_null());
    return memory_check(json_dumps(values, JSON_COMPACT | JSON_SORT_KEYS));
}

void rows_inherit_evidence(json_t *row, const json_t *old)
{
    json_object_update_missing(json_object_get(json_object_get(row, "evidence"), "calls"),
                               json_object_get(json_object_get(old, "evidence"), "calls"));
}

char *rows_slot_key(const json_t *row, const char *const *fields)
{
    static const char *const params[] = { "params", NULL }, *const set[] = { "version", "with",
                                                                             NULL };
    const json_t *evidence = json_object_get(row, "evidence");
    AUTO_FREE char *place = NULL, *own = NULL, *others = NULL;

    if (!evidence)
        return rows_key(row, fields);
    place = rows_key(row, fields);
    own = rows_key(row, params);
    others = rows_key(evidence, set);
    return memory_printf("%s%s%s", place, own, others);
}

char *rows_table_key(const json_t *table)
{
    static const char *const fields[] = { "tiers", "shape_keys", NULL };
    const bool has_pins = rows_is_pin(json_array_get(json_object_get(table, "rows"), 0));
    AUTO_FREE char *rules = rows_key(table, fields);

    return memory_printf("%s %d %s", document_text(table, "kernel"), !has_pins, rules);
}

static int compare_keys(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

const char **rows_sorted_keys(json_t *object)
{
    const char **keys = memory_new(json_object_size(object) + 1, sizeof(*keys)), *key;
    size_t count = 0;
    json_t *value;

    json_object_foreach(object, key, value)
        keys[count++] = key;
    qsort(keys, count, sizeof(*keys), compare_keys);
    return keys;
}

json_t *rows_sorted_map(json_t *object)
{
    AUTO_FREE const char **keys = rows_sorted_keys(object);
    json_t *sorted = json_object();

    for (const char **key = keys; *key; key++)
        json_object_set(sorted, *key, json_object_get(object, *key));
    return sorted;
}

json_t *rows_list_keys(json_t *object)
{
    AUTO_FREE const char **keys = rows_sorted_keys(object);
    json_t *list = json_array();

    for (const char **key = keys; *key; key++)
        json_array_append_new(list, json_string(*key));
    return list;
}

json_t *rows_map_at(json_t *object, const char *name)
{
    if (!json_is_object(json_object_get(object, name)))
        json_object_set_new_nocheck(object, name, json_object());
    return json_object_get(object, name);
}

json_t *rows_list_at(json_t *object, const char *name)
{
    if (!json_is_array(json_object_get(object, name)))
        json_object_set_new(object, name, json_array());
    return json_object_get(object, name);
}
