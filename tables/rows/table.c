#include "tables/rows/table.h"

#include <stdlib.h>
#include <string.h>

#include "tables/base/document.h"
#include "tables/base/packed.h"
#include "tables/base/text.h"
#include "tables/description/description.h"
#include "tables/values/precision_json.h"

/* A table may state these once for all its rows. */
#define SHARED_FIELDS                                                                              \
    { "precision", .types = FIELD_TEXT | FIELD_INTEGER }, { "vendor", .types = FIELD_TEXT },       \
        { "type", .types = FIELD_TEXT }, { "arch", .types = FIELD_TEXT },                          \
        { "device", .types = FIELD_TEXT }, { "needs_library", .types = FIELD_TEXT },               \
    {                                                                                              \
        "about", .types = FIELD_MAP                                                                \
    }

struct reader {
    struct table_file *file;
    struct map identities, columns, texts, abouts; /* what rows share, by content */
    struct table *table;
    json_t *table_json;
    const struct about *table_about;
    struct map groups; /* of this table */
    struct row_group **groups_end;
    bool is_only_checking; /* so records need not be kept */
    bool is_imported;      /* by where the file is */
    struct fault *fault;
};

static json_t *shared_field(const struct reader *reader, const json_t *row, const char *name)
{
    return json_object_get(row, name) ?: json_object_get(reader->table_json, name);
}

static const char *share_text(struct reader *reader, const char *text)
{
    const map_key key = key_add_text(KEY_START, text);

    if (text && !map_get(&reader->texts, key))
        map_put(&reader->texts, key, (void *)arena_string(&reader->file->arena, text));
    return text ? map_get(&reader->texts, key) : NULL;
}

static int share_columns(struct reader *reader, const struct values *values,
                         const struct columns **out)
{
    map_key key = KEY_START;
    struct columns *columns;

    for (size_t i = 0; i < values->count; i++)
        key = key_add_text(key, values->names[i]);
    *out = map_get(&reader->columns, key);
    if (*out)
        return 0;
    columns = arena_new(&reader->file->arena, 1, sizeof(*columns) + values->count * sizeof(char *));
    for (; columns->count < values->count; columns->count++) {
        if (values_check_name(values->names[columns->count], reader->fault) < 0)
            return -1;
        columns->names[columns->count] = share_text(reader, values->names[columns->count]);
    }
    map_put(&reader->columns, key, columns);
    *out = columns;
    return 0;
}

static const struct identity *share_identity(struct reader *reader, struct identity stated)
{
    struct table_file *file = reader->file;
    map_key key = key_add_byte(KEY_START, stated.type);
    struct identity *identity;

    key = key_add_text(key_add_text(key_add_text(key, stated.name), stated.vendor), stated.arch);
    identity = map_get(&reader->identities, key);
    if (identity)
        return identity;
    identity = arena_copy(&file->arena, &stated, 1, sizeof(stated));
    identity->name = share_text(reader, stated.name);
    identity->vendor = share_text(reader, stated.vendor);
    identity->arch = share_text(reader, stated.arch);
    identity_derive(identity);
    map_put(&reader->identities, key, identity);
    file->identities = memory_grow(file->identities, file->identity_count, sizeof(identity));
    file->identities[file->identity_count++] = identity;
    return identity;
}

static map_key index_key(const struct table *table, const struct identity *devices)
{
    if (devices->name)
        return devices->name_key;
    if (devices->arch)
        return table->has_tiers ? TABLE_KEY_TIERS : devices->arch_key;
    return devices->vendor_key ?: TABLE_KEY_DEFAULT;
}

/* A blank field, as from an unset variable, would make the row match more devices. Only the
 * narrowest field that is given decides that, so only it is checked. */
static int check_not_blank(const struct reader *reader, const json_t *row)
{
    static const char *const narrowest_first[] = { "device", "arch", "vendor" };

    for (size_t i = 0; i < COUNT_OF(narrowest_first); i++) {
        const char *text = json_string_value(shared_field(reader, row, narrowest_first[i]));

        if (text && text_is_blank(text))
            return fault_set(reader->fault, FAULT_BAD_FILE,
                             "\"%s\" is blank; name one, or leave the field out to mean any",
                             narrowest_first[i]);
        if (text)
            break;
    }
    return 0;
}

static int find_group(struct reader *reader, const json_t *row, bool is_guess,
                      struct row_group **out)
{
    const char *type = json_string_value(shared_field(reader, row, "type"));
    struct identity stated = {
        .name = json_string_value(shared_field(reader, row, "device")),
        .vendor = json_string_value(shared_field(reader, row, "vendor")),
        .arch = json_string_value(shared_field(reader, row, "arch")),
    };
    struct table *table = reader->table;
    struct row_group group = { .is_guess = is_guess };
    map_key key;

    if (check_not_blank(reader, row) < 0 ||
        (type && device_type_parse(type, &stated.type, reader->fault) < 0) ||
        precision_from_json(shared_field(reader, row, "precision"), &group.precision,
                            reader->fault) < 0)
        return -1;
    group.devices = share_identity(reader, stated);
    key = key_add_number(key_add_number(KEY_START, (uintptr_t)group.devices), group.precision);
    key = key_add_byte(key, is_guess);
    *out = map_get(&reader->groups, key);
    if (*out)
        return 0;
    if (index_key(table, group.devices) == TABLE_KEY_TIERS &&
        (!group.devices->arch_level || !group.devices->vendor))
        return fault_set(reader->fault, FAULT_BAD_FILE,
                         "a tier needs a vendor and a numbered architecture, such as SM8.0");

    *out = arena_copy(&reader->file->arena, &group, 1, sizeof(group));
    map_put(&reader->groups, key, *out);
    (*out)->next_indexed = map_put(&table->index, index_key(table, group.devices), *out);
    *reader->groups_end = *out;
    reader->groups_end = &(*out)->next_in_table;
    table->precisions |= PRECISION_BIT(group.precision);
    return 0;
}

/* Leaves the axes in the order of the table's keys, if it has any. */
static int read_shape(struct reader *reader, json_t *object, struct values *shape)
{
    const struct columns *keys = reader->table->shape_keys;
    struct values stated;

    if (values_from_json(&stated, object, reader->fault) < 0)
        return -1;
    if (stated.count > SHAPE_MAX_AXES)
        return fault_set(reader->fault, FAULT_BAD_FILE, "more than %d axes", SHAPE_MAX_AXES);
    for (size_t i = 0; i < stated.count; i++) {
        if (stated.numbers[i] < 0)
            return fault_set(reader->fault, FAULT_BAD_FILE, "%s is negative", stated.names[i]);
        if (keys && values_find(keys->names, keys->count, stated.names[i]) < 0)
            return fault_set(reader->fault, FAULT_BAD_FILE, "%s is not among \"shape_keys\"",
                             stated.names[i]);
    }
    *shape = stated;
    for (size_t i = 0; keys && stated.count && i < keys->count; i++) {
        shape->names[i] = keys->names[i];
        shape->numbers[i] = values_get(&stated, keys->names[i], -1);
        if (shape->numbers[i] < 0)
            return fault_set(reader->fault, FAULT_BAD_FILE, "%s is missing", keys->names[i]);
    }
    return 0;
}

static int read_params(const json_t *row, const struct values *shape, struct values *params,
                       uint32_t *from_shape, struct fault *fault)
{
    json_t *object = json_object_get(row, "params"), *value;
    const char *name;

    params->count = 0;
    if (json_object_size(object) + json_object_size(json_object_get(row, "labels")) == 0 ||
        json_object_size(object) > VALUES_MAX)
        return fault_set(fault, FAULT_BAD_FILE, "expected 1 to %d parameters", VALUES_MAX);
    json_object_foreach(object, name, value) {
        const char *text = json_string_value(value);
        const int axis = text ? values_find(shape->names, shape->count, text) : -1;

        if (axis < 0 && !json_is_integer(value))
            return fault_set(fault, FAULT_BAD_FILE,
                             "%s must be an integer, without quotes or a decimal point", name);
        *from_shape |= (uint32_t)(axis >= 0) << params->count;
        params->names[params->count] = name;
        params->numbers[params->count++] = axis >= 0 ? axis : json_integer_value(value);
    }
    return 0;
}

static int read_numbers(struct reader *reader, json_t *json, struct row *row)
{
    struct values shape, params;
    int64_t *numbers;

    if (read_shape(reader, json_object_get(json, "shape"), &shape) < 0 ||
        (shape.count && share_columns(reader, &shape, &row->shape) < 0))
        return fault_wrap(reader->fault, "shape");
    if (read_params(json, &shape, &params, &row->from_shape, reader->fault) < 0 ||
        share_columns(reader, &params, &row->params) < 0)
        return fault_wrap(reader->fault, "params");
    numbers = arena_new(&reader->file->arena, shape.count + params.count, sizeof(*numbers));
    memcpy(numbers, shape.numbers, shape.count * sizeof(*numbers));
    memcpy(numbers + shape.count, params.numbers, params.count * sizeof(*numbers));
    row->numbers = numbers;
    return 0;
}

static const struct about *share_about(struct reader *reader, const json_t *json)
{
    struct table_file *file = reader->file;
    AUTO_FREE char *text = json ? memory_check(json_dumps(json, JSON_COMPACT)) : NULL;
    const map_key key = key_add_text(KEY_START, text);
    const struct about *about = map_get(&reader->abouts, key);

    if (!about) {
        about = about_read(json, text, file->is_from_upstream || reader->is_imported, &file->arena);
        map_put(&reader->abouts, key, (void *)about);
    }
    return about;
}

static int read_labels(struct reader *reader, const json_t *json, struct row *row)
{
    json_t *labels = json_object_get(json, "labels");
    AUTO_FREE char *text = NULL;

    if (!labels)
        return 0;
    if (labels_check(labels, json_object_get(json, "params"), reader->fault) < 0)
        return fault_wrap(reader->fault, "labels");
    text = memory_check(json_dumps(labels, JSON_COMPACT));
    row->labels = share_text(reader, text);
    reader->table->has_labels = true;
    return 0;
}

static const struct field row_fields[] = {
    { "params", .types = FIELD_MAP, .required = true },
    { "labels", .types = FIELD_MAP },
    { "shape", .types = FIELD_MAP },
    { "evidence", .types = FIELD_MAP, .members = evidence_fields },
    { "requires", .types = FIELD_MAP },
    SHARED_FIELDS,
    { 0 },
};

static int read_row(struct reader *reader, json_t *json)
{
    struct row *row = arena_new(&reader->file->arena, 1, sizeof(*row));
    const json_t *about = json_object_get(json, "about");
    json_t *evidence = json_object_get(json, "evidence");
    json_t *requirement = json_object_get(json, "requires");
    struct row_group *group;

    if (document_check_fields(json, row_fields, reader->fault) < 0)
        return -1;
    row->about = about ? share_about(reader, about) : reader->table_about;
    if (read_numbers(reader, json, row) < 0 || read_labels(reader, json, row) < 0 ||
        find_group(reader, json, row->about->provenance == PROVENANCE_GUESS, &group) < 0)
        return -1;
    if (evidence &&
        evidence_from_json(&row->evidence, evidence, &reader->file->arena, reader->fault) < 0)
        return fault_wrap(reader->fault, "evidence");
    if (requirement && requirement_from_json(&row->requirement, requirement, &reader->file->arena,
                                             reader->fault) < 0)
        return fault_wrap(reader->fault, "requires");
    row->number = (uint32_t)++reader->table->row_count;
    row->needs_library =
        share_text(reader, json_string_value(shared_field(reader, json, "needs_library")));
    *(group->last ? &group->last->next : &group->first) = row;
    group->last = row;
    return 0;
}

static int read_item(struct reader *reader, json_t *item, int (*read)(struct reader *, json_t *))
{
    json_auto_t *json = NULL;

    return packed_open(item, &json, reader->fault) ?: read(reader, json);
}

static int add_shape_keys(json_t *list, struct values *keys, struct fault *fault)
{
    json_t *name;
    size_t i;

    json_array_foreach(list, i, name) {
        if (!json_is_string(name) || keys->count == SHAPE_MAX_AXES)
            return fault_set(fault, FAULT_BAD_FILE, "expected up to %d names", SHAPE_MAX_AXES);
        if (values_find(keys->names, keys->count, json_string_value(name)) >= 0)
            return fault_set(fault, FAULT_BAD_FILE, "%s is named twice", json_string_value(name));
        keys->names[keys->count++] = json_string_value(name);
    }
    return 0;
}

static int read_shape_keys(struct reader *reader, json_t *json)
{
    static const struct field fields[] = {
        { "equal", .types = FIELD_LIST },
        { "nearest", .types = FIELD_LIST },
        { 0 },
    };
    struct values keys = { 0 };

    if (document_check_fields(json, fields, reader->fault) < 0 ||
        add_shape_keys(json_object_get(json, "equal"), &keys, reader->fault) < 0)
        return -1;
    reader->table->equal_keys = keys.count;
    if (add_shape_keys(json_object_get(json, "nearest"), &keys, reader->fault) < 0)
        return -1;
    return share_columns(reader, &keys, &reader->table->shape_keys);
}

static const struct field table_fields[] = {
    { "kernel", .types = FIELD_TEXT, .required = true },
    { "rows", .types = FIELD_LIST, .required = true, .members = row_fields },
    { "routine", .types = FIELD_TEXT },
    { "default_precision", .types = FIELD_TEXT },
    { "tiers", .types = FIELD_FLAG },
    { "shape_keys", .types = FIELD_MAP },
    { "space", .types = FIELD_LIST, .members = space_axis_fields },
    SHARED_FIELDS,
    { 0 },
};

static int read_table_header(struct reader *reader, json_t *json)
{
    json_t *keys = json_object_get(json, "shape_keys"), *axes = json_object_get(json, "space");
    struct arena *arena = &reader->file->arena;
    struct table *table = reader->table;
    struct space *space = axes ? arena_new(arena, 1, sizeof(*space)) : NULL;

    if (document_check_fields(json, table_fields, reader->fault) < 0 ||
        description_check_kernel_name(document_text(json, "kernel"), reader->fault) < 0)
        return -1;
    table->file = reader->file;
    table->kernel = share_text(reader, document_text(json, "kernel"));
    table->routine = share_text(reader, document_text(json, "routine"));
    table->has_tiers = document_flag(json, "tiers");
    table->space = space;
    reader->table_about = share_about(reader, json_object_get(json, "about"));
    if (keys && read_shape_keys(reader, keys) < 0)
        return fault_wrap(reader->fault, "shape_keys");
    if (space && space_add_json(space, axes, arena, reader->fault) < 0)
        return -1;
    return precision_from_json(json_object_get(json, "default_precision"),
                               &table->default_precision, reader->fault);
}

static int read_table(struct reader *reader, json_t *json)
{
    struct table_file *file = reader->file;
    json_t *row;
    size_t i;

    reader->table = &file->tables[file->table_count++];
    reader->table_json = json;
    reader->groups_end = &reader->table->groups;
    map_free(&reader->groups);
    if (read_table_header(reader, json) < 0)
        return fault_wrap(reader->fault, "table %zu", file->table_count);
    json_array_foreach(json_object_get(json, "rows"), i, row)
        if (read_item(reader, row, read_row) < 0)
            return fault_wrap(reader->fault, "table %zu (%s), row %zu", file->table_count,
                              reader->table->kernel, i + 1);
    for (struct row_group *group = reader->table->groups; group; group = group->next_in_table)
        group->shapes = shape_index_build(group->first, &file->arena);
    file->row_count += reader->table->row_count;
    return 0;
}

static int read_record(struct reader *reader, json_t *json)
{
    struct autotune_record *record;

    if (!reader->is_only_checking)
        return autotune_set_add_record(reader->file->autotune, json, reader->fault);
    if (autotune_record_from_json(&record, json, reader->fault) < 0)
        return -1;
    autotune_record_free(record);
    return 0;
}

static int read_autotune(struct reader *reader, json_t *json)
{
    json_t *records = json_object_get(json, "records"), *record;
    struct table_file *file = reader->file;
    size_t i;

    if (!json)
        return 0;
    file->autotune = autotune_set_new();
    if (autotune_set_add_rules(file->autotune, json, reader->fault) < 0)
        return fault_wrap(reader->fault, "triton");
    json_array_foreach(records, i, record)
        if (read_item(reader, record, read_record) < 0)
            return fault_wrap(reader->fault, "triton: record %zu", i + 1);
    file->row_count += file->autotune->item_count;
    return 0;
}

static void keep_restrictions(struct table_file *file, const json_t *document)
{
    json_t *bans = json_object_get(json_object_get(document, "triton"), "bans");
    json_auto_t *kept = NULL;
    AUTO_FREE char *text = NULL;

    if (!file->policy.key && json_array_size(bans) == 0)
        return;
    kept = json_pack("{si s[] sO* sO* so*}", "format", TABLE_FORMAT, "tables", "revoked",
                     json_object_get(document, "revoked"), "delivery",
                     json_object_get(document, "delivery"), "triton",
                     bans ? json_pack("{sO}", "bans", bans) : NULL);
    text = memory_check(json_dumps(kept, JSON_COMPACT));
    file->restrictions = arena_string(&file->arena, text);
}

const struct field table_file_fields[] = {
    { "format", .types = FIELD_INTEGER, .required = true },
    { "tables", .types = FIELD_LIST, .required = true, .members = table_fields },
    { "triton", .types = FIELD_MAP },
    { "credit", .types = FIELD_TEXT },
    { "about", .types = FIELD_MAP },
    { "revoked", .types = FIELD_LIST },
    { "delivery", .types = FIELD_TEXT },
    { 0 },
};

static int read_file(struct reader *reader, json_t *document)
{
    json_t *tables = json_object_get(document, "tables"), *table;
    size_t i;

    if (document_check_format(document, TABLE_FORMAT, reader->fault) < 0 ||
        document_check_fields(document, table_file_fields, reader->fault) < 0 ||
        policy_read(&reader->file->policy, document, &reader->file->arena, reader->fault) < 0)
        return -1;
    reader->file->is_from_upstream = provenance_is_database(document);
    reader->file->tables =
        arena_new(&reader->file->arena, json_array_size(tables), sizeof(struct table));
    json_array_foreach(tables, i, table)
        if (read_table(reader, table) < 0)
            return -1;
    keep_restrictions(reader->file, document);
    return read_autotune(reader, json_object_get(document, "triton"));
}

/* On success the caller owns reader->file. */
static int read_document(struct reader *reader, json_t *document)
{
    int r;

    reader->file = memory_new(1, sizeof(*reader->file));
    r = read_file(reader, document);
    map_free(&reader->identities);
    map_free(&reader->columns);
    map_free(&reader->texts);
    map_free(&reader->abouts);
    map_free(&reader->groups);
    if (r < 0) {
        table_file_free(reader->file);
        reader->fault->code = FAULT_BAD_FILE;
    }
    return r;
}

int table_file_check(json_t *document, struct fault *fault)
{
    struct reader reader = { .is_only_checking = true, .fault = fault };

    if (read_document(&reader, document) < 0)
        return -1;
    table_file_free(reader.file);
    return 0;
}

int table_file_from_json(struct table_file **out, json_t *document, const char *path,
                         struct fault *fault)
{
    struct reader reader = { .is_imported = provenance_is_import_path(path), .fault = fault };

    if (read_document(&reader, document) < 0)
        return fault_wrap(fault, "%s", path);
    reader.file->path = arena_string(&reader.file->arena, path);
    reader.file->origin = ORIGIN_TABLE;
    if (reader.file->autotune)
        reader.file->autotune->path = reader.file->path;
    *out = reader.file;
    return 0;
}

int table_file_load(struct table_file **out, const char *path, struct fault *fault)
{
    json_auto_t *document = NULL;
    map_key checksum;
    char *text;
    size_t size;
    int r;

    if (document_read_up_to(path, PACKED_MAX_BYTES, &text, &size, fault) < 0)
        return fault_wrap(fault, "%s", path);
    checksum = key_add_bytes(KEY_START, text, size);
    r = packed_parse(text, size, &document, fault);
    free(text);
    if (r < 0)
        return fault_wrap(fault, "%s", path);
    if (table_file_from_json(out, document, path, fault) < 0)
        return -1;
    (*out)->checksum = checksum;
    return 0;
}

void table_file_free(struct table_file *file)
{
    if (!file)
        return;
    for (size_t i = 0; i < file->table_count; i++)
        map_free(&file->tables[i].index);
    free(file->identities);
    autotune_set_release(file->autotune);
    arena_free(&file->arena);
    free(file);
}

const char *origin_name(enum origin origin)
{
    static const char *const names[] = { "pinned", "tuned", "table", "banned" };

    return names[origin];
}
