/* CLBlast's database. An entry is one of these, the oldest first:
 *     {kernel, precision, {{type, vendor, {{device, {{name, value}...}}...}}...}}
 *     {kernel, precision, {name...}, {{type, vendor, {{device, {value...}}...}}...}}
 *     {kernel, precision, {name...}, {{type, vendor, {{arch, {{device, {value...}}...}}...}}...}}
 */
#include <string.h>

#include "tables/formats/clblast/tuners.h"
#include "tables/formats/readers.h"

struct entry {
    const struct brace *names; /* or NULL */
    const char *type, *vendor;
    json_t *rows;
    struct fault *fault;
};

struct constant {
    const char *word, *meaning;
};

static const struct constant precisions[] = {
    { "kHalf", "half" },
    { "kSingle", "single" },
    { "kDouble", "double" },
    { "kComplexSingle", "complex-single" },
    { "kComplexDouble", "complex-double" },
    { 0 },
};

static const struct constant types[] = {
    { "kDeviceTypeGPU", "gpu" },
    { "kDeviceTypeCPU", "cpu" },
    { "kDeviceTypeAccelerator", "accelerator" },
    { "kDeviceTypeAll", NULL },
    { 0 },
};

static int read_constant(const struct brace *word, const struct constant *known,
                         const char **meaning, struct fault *fault)
{
    while (known->word && strcmp(known->word, word->text) != 0)
        known++;
    *meaning = known->meaning;
    return known->word ? 0 : brace_refuse(word, fault, "unknown constant %s", word->text);
}

static const char *unless_default(const char *text)
{
    return strcmp(text, "default") == 0 ? NULL : text;
}

/* A few entries have braces to spare: {{32}}. */
static const struct brace *unwrap_numbers(const struct brace *list)
{
    return brace_is(list, "l") && brace_is_list_of(list->items, BRACE_NUMBER) ? list->items : list;
}

static int read_positional(const struct entry *entry, const struct brace *values, json_t *params)
{
    const struct brace *names = entry->names;

    if (!brace_is_list_of(values, BRACE_NUMBER) || values->count < names->count)
        return brace_refuse(values, entry->fault, "expected %zu numbers", names->count);
    for (size_t i = 0; i < names->count; i++)
        json_object_set_new(params, names->items[i].text, json_integer(values->items[i].number));
    if (json_object_size(params) < names->count)
        return brace_refuse(names, entry->fault, "a parameter is named twice");
    for (size_t i = names->count; i < values->count; i++) /* the padding */
        if (values->items[i].number != 0)
            return brace_refuse(values, entry->fault, "more values than the %zu names",
                                names->count);
    return 0;
}

/* Sets `name` to NULL for the default. */
static bool read_device_name(const struct brace *item, const char **name)
{
    if (brace_is(item, "t"))
        item = item->items;
    *name = item->kind == BRACE_TEXT ? unless_default(item->text) : NULL;
    return item->kind == BRACE_TEXT ||
           (item->kind == BRACE_WORD && strcmp(item->text, "kDeviceNameDefault") == 0);
}

static int read_device(const struct entry *entry, const char *arch, const struct brace *device)
{
    json_auto_t *params = json_object();
    const char *name;
    size_t length;

    if (device->count != 2 || !read_device_name(&device->items[0], &name) ||
        device->items[1].kind != BRACE_LIST)
        return brace_refuse(device, entry->fault, "expected {device, {parameters}}");
    if ((entry->names ? read_positional(entry, unwrap_numbers(&device->items[1]), params)
                      : read_named_numbers(&device->items[1], params, entry->fault)) < 0)
        return -1;
    for (length = name ? strlen(name) : 0; length > 0 && name[length - 1] == ' ';)
        length--;
    if (name && length == 0 && arch) { /* a board without a name goes by its architecture */
        name = arch;
        length = strlen(arch);
    }
    if (name && length == 0)
        return brace_refuse(device, entry->fault, "the device's name is blank");
    return json_array_append_new(entry->rows,
                                 json_pack("{ss* ss* ss* so* sO}", "vendor", entry->vendor, "type",
                                           entry->type, "arch", arch, "device",
                                           json_stringn(name, length), "params", params));
}

static int read_device_or_architecture(const struct entry *entry, const struct brace *item)
{
    const struct brace *devices;

    if (!entry->names || !brace_is(item, "tl"))
        return read_device(entry, NULL, item);
    devices = unwrap_numbers(&item->items[1]);
    if (!brace_is_list_of(devices, BRACE_LIST))
        return read_device(entry, NULL, item);
    for (size_t i = 0; i < devices->count; i++)
        if (read_device(entry, unless_default(item->items[0].text), &devices->items[i]) < 0)
            return -1;
    return 0;
}

static int read_vendor(struct entry *entry, const struct brace *vendor)
{
    if (!brace_is(vendor, "wtl"))
        return brace_refuse(vendor, entry->fault, "expected {type, \"vendor\", {devices}}");
    if (read_constant(&vendor->items[0], types, &entry->type, entry->fault) < 0)
        return -1;
    entry->vendor = unless_default(vendor->items[1].text);
    for (size_t i = 0; i < vendor->items[2].count; i++)
        if (read_device_or_architecture(entry, &vendor->items[2].items[i]) < 0)
            return -1;
    return 0;
}

static int read_entry(struct source *source, const struct brace *list, struct fault *fault)
{
    json_auto_t *rows = json_array(), *kernel = NULL;
    struct entry entry = { .rows = rows, .fault = fault };
    const struct tuner_kind *kind;
    const struct brace *vendors;
    const char *precision;

    if (brace_is(list, "twll") && brace_is_list_of(&list->items[2], BRACE_TEXT))
        entry.names = &list->items[2];
    else if (!brace_is(list, "twl"))
        return brace_refuse(list, fault, "expected {\"kernel\", precision, {names}, {vendors}}");
    if (read_constant(&list->items[1], precisions, &precision, fault) < 0)
        return -1;
    vendors = &list->items[list->count - 1];
    for (size_t i = 0; i < vendors->count; i++)
        if (read_vendor(&entry, &vendors->items[i]) < 0)
            return -1;

    kernel = json_sprintf("clblast/%s", list->items[0].text);
    kind = tuner_kind_of_kernel(json_string_value(kernel));
    return json_array_append_new(
        source->tables,
        json_pack("{ss ss* ss sO}", "kernel", kind ? kind->kernel : json_string_value(kernel),
                  "routine", kind ? kind->routine : NULL, "precision", precision, "rows", rows));
}

/* These entries are shaped like defaults, but the library uses them only on macOS. */
static bool is_for_macos(const char *name)
{
    const char *suffix = strstr(name, "Apple");

    return suffix && strcmp(suffix, "Apple") == 0;
}

int read_clblast(struct source *source, struct fault *fault)
{
    AUTO(braces_end) struct braces reader = braces_start(source->text, fault);
    struct declaration declaration;
    struct brace list;
    int r = 0;

    if (!strstr(source->text, "DatabaseEntry"))
        return 0;
    while (r == 0 && braces_next(&reader, &declaration)) {
        if (strcmp(declaration.type, "DatabaseEntry") != 0)
            continue;
        if (is_for_macos(declaration.name))
            source->note = "left out: CLBlast uses these entries only for the CPU on macOS";
        else
            r = braces_read(&reader, &list) ?: read_entry(source, &list, fault);
    }
    return r ?: braces_check_complete(&reader);
}
