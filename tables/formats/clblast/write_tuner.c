/* Each row becomes a result file with a single result, which CLBlast's database script takes. */
#include <string.h>

#include "tables/base/document.h"
#include "tables/base/memory.h"
#include "tables/device/names.h"
#include "tables/formats/clblast/tuners.h"
#include "tables/formats/rows.h"
#include "tables/formats/writers.h"
#include "tables/values/precision.h"
#include "tables/values/values.h"

enum {
    /* The script divides by a result's time. This one loses to any that was measured. */
    UNTIMED_MS = 1000000,
};

/* Zero if the row was never timed. */
static double measured_ms(const json_t *row)
{
    const double ms = document_number(json_object_get(row, "about"), "ms");

    return ms > 0 ? ms : 0;
}

/* Zero if CLBlast has no such precision. */
static int precision_number(const json_t *row)
{
    static const int numbers[PRECISION_COUNT] = {
        [PRECISION_HALF] = 16,
        [PRECISION_SINGLE] = 32,
        [PRECISION_DOUBLE] = 64,
        [PRECISION_COMPLEX_SINGLE] = 3232,
        [PRECISION_COMPLEX_DOUBLE] = 6464,
    };
    enum precision precision = PRECISION_ANY;
    struct fault unknown;

    precision_parse(document_text(row, "precision") ?: "", &precision, &unknown);
    return numbers[precision];
}

static const char *type_name(enum device_type type)
{
    if (type == DEVICE_ACCELERATOR)
        return "accelerator";
    return type == DEVICE_CPU ? "CPU" : "GPU";
}

/* The script groups results by these, and needs the same ones that its own tuners state. */
static void add_arguments(json_t *file, const struct tuner_kind *kind, const json_t *row)
{
    static const char *const scalars[] = { "arg_alpha", "arg_beta" };
    const json_t *shape =
        json_object_get(row, "shape") ?: json_object_get(json_object_get(row, "about"), "shape");

    for (const char *const *axis = kind->axes; *axis; axis++) {
        char field[32];

        snprintf(field, sizeof(field), "arg_%s", *axis);
        if (json_object_get(shape, *axis))
            json_object_set_new(file, field, json_sprintf("%lld", document_integer(shape, *axis)));
    }
    for (size_t i = 0; i < COUNT_OF(scalars) && (int)i < kind->scalars; i++)
        json_object_set_new(file, scalars[i],
                            json_string(precision_number(row) > 64 ? "2.00+0.50i" : "2.00"));
}

/* The library matches names exactly, so these are spelt as it will ask for them. */
static void add_device(json_t *file, const json_t *row)
{
    static const char dropped[] = "pthread-";
    const struct identity device = rows_identity(row);
    const char *name = device.name, *vendor = device.vendor ?: "", *arch = device.arch ?: "";
    const char *bare = name + (strncmp(name, dropped, strlen(dropped)) ? 0 : strlen(dropped));
    const char *type = type_name(device.type);
    char numbered[32];

    if (device.type == DEVICE_CPU && strcmp(vendor, "AMD") == 0)
        vendor = "AuthenticAMD";
    if (names_arch_vendor(name)) /* a board without a name */
        bare = "";
    if (strcmp(names_arch_vendor(arch) ?: "", "NVIDIA") == 0) {
        snprintf(numbered, sizeof(numbered), "SM%d.%d", device.arch_level / 100,
                 device.arch_level / 10 % 10);
        arch = numbered;
    } else if (!strpbrk(arch, ":+")) { /* the library renames "gfx900", but not "gfx900:xnack-" */
        arch = names_arch_alias(arch);
    }
    json_object_update_new(
        file, json_pack("{ss ss ss ss ss ss ss ss ss}", "clblast_device_type", type,
                        "clblast_device_vendor", vendor, "clblast_device_architecture", arch,
                        "clblast_device_name", bare, "device", name, "device_vendor", vendor,
                        "device_type", type, "device_core_clock", "", "device_compute_units", ""));
}

static json_t *new_file(const struct tuner_kind *kind, const json_t *row)
{
    const double ms = measured_ms(row) > 0 ? measured_ms(row) : UNTIMED_MS;
    json_auto_t *params = json_pack("{si}", "PRECISION", precision_number(row));
    json_t *own = json_object_get(row, "params"), *file;
    AUTO_FREE char *best = NULL;

    if (kind->half)
        json_object_set(params, kind->half, json_object_get(own, kind->half));
    else
        json_object_update(params, own);
    best = values_format_json(params);
    file = json_pack("{ss so ss so ss}", "kernel_family", kind->name, "precision",
                     json_sprintf("%d", precision_number(row)), "best_kernel", kind->entry_point,
                     "best_time", json_sprintf("%.2f", ms), "best_parameters", best);
    add_arguments(file, kind, row);
    add_device(file, row);
    json_object_set_new(
        file, "results",
        json_pack("[{ss sf sO}]", "kernel", kind->entry_point, "time", ms, "parameters", params));
    return file;
}

/* A second device or shape gets a numbered name. */
static void add_file(json_t *files, const struct tuner_kind *kind, const json_t *row)
{
    char name[96];

    snprintf(name, sizeof(name), "clblast_%s_%d.json", kind->name, precision_number(row));
    for (int copy = 2; json_object_get(files, name); copy++)
        snprintf(name, sizeof(name), "clblast_%s_%d.%d.json", kind->name, precision_number(row),
                 copy);
    json_object_set_new(files, name, new_file(kind, row));
}

static void add_table(json_t *files, const json_t *table, json_t *notes)
{
    const char *kernel = document_text(table, "kernel");
    const struct tuner_kind *first = tuner_kind_of_kernel(kernel);
    size_t i, left_out = 0, untimed = 0;
    json_t *row;

    json_array_foreach(json_object_get(table, "rows"), i, row) {
        if (!first || !precision_number(row) || !document_text(row, "device")) {
            left_out++;
            continue;
        }
        untimed += measured_ms(row) == 0;
        for (const struct tuner_kind *kind = first; kind; kind = tuner_kind_next_half(kind))
            add_file(files, kind, row);
    }
    if (left_out)
        json_array_append_new(notes,
                              json_sprintf("%s: %zu left out: the format holds only CLBlast's"
                                           " kernels, on a named device",
                                           kernel, left_out));
    if (untimed)
        json_array_append_new(notes, json_sprintf("%s: %zu never timed, and written with a time of "
                                                  "%d ms: do not send those upstream",
                                                  kernel, untimed, UNTIMED_MS));
}

json_t *write_tuner_files(json_t *tables, json_t *notes)
{
    json_t *files = json_object(), *table;
    size_t i;

    json_array_foreach(tables, i, table)
        add_table(files, table, notes);
    return files;
}
