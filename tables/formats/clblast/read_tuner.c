/* A result file of CLBlast's tuners, as one row. Its "about" holds the result under the tuner's
 * name, so that combine.c can weigh it against the other tuners' results, now or later. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "tables/base/document.h"
#include "tables/base/text.h"
#include "tables/device/names.h"
#include "tables/formats/clblast/tuners.h"
#include "tables/formats/readers.h"
#include "tables/values/values.h"

/* The driver's own spelling stands in for a board without a name, and is all that files from before
 * CLBlast 1.1 have. */
static const char *device_text(const json_t *document, const char *name, const char *drivers_name)
{
    const char *text = document_text(document, name);

    if (text_is_blank(text ?: ""))
        text = document_text(document, drivers_name);
    return text_is_blank(text ?: "") ? NULL : text;
}

static int read_device(const json_t *document, json_t *row, struct fault *fault)
{
    const char *type = device_text(document, "clblast_device_type", "device_type");
    struct identity device = {
        .name = device_text(document, "clblast_device_name", "device"),
        .vendor = device_text(document, "clblast_device_vendor", "device_vendor"),
        .arch = document_text(document, "clblast_device_architecture"),
    };

    device.name = device.name ?: device.arch;
    if (text_is_blank(device.name ?: ""))
        return fault_set(fault, FAULT_BAD_FILE, "\"clblast_device_name\" is missing");
    if (type && device_type_parse(type, &device.type, fault) < 0)
        return -1;
    identity_derive(&device);
    return json_object_update_new(row, json_pack("{ss* ss* ss* ss}", "vendor", device.vendor,
                                                 "type", device_type_name(device.type), "arch",
                                                 device.arch, "device", device.name));
}

static int read_size(const json_t *value, json_int_t *size)
{
    const char *text = json_string_value(value) ?: "";
    char *end;

    errno = 0;
    *size = json_is_integer(value) ? json_integer_value(value) : strtoll(text, &end, 10);
    return json_is_integer(value) || (*text && !*end && !errno) ? 0 : -1;
}

static int read_shape(const json_t *document, const struct tuner_kind *kind, json_t *row,
                      struct fault *fault)
{
    json_auto_t *shape = json_object();

    for (const char *const *axis = kind->axes; *axis; axis++) {
        char field[32];
        json_int_t size;

        snprintf(field, sizeof(field), "arg_%s", *axis);
        if (!json_object_get(document, field))
            continue;
        if (read_size(json_object_get(document, field), &size) < 0)
            return fault_set(fault, FAULT_BAD_FILE, "\"%s\" must be an integer", field);
        json_object_set_new(shape, *axis, json_integer(size));
    }
    return json_object_size(shape) ? json_object_set(row, "shape", shape) : 0;
}

static int check_result(const json_t *result, struct fault *fault)
{
    json_t *params = json_object_get(result, "parameters");
    struct values values;

    if (!json_is_number(json_object_get(result, "time")) || !params)
        return fault_set(fault, FAULT_BAD_FILE, "expected a \"time\" and \"parameters\"");
    return values_from_json(&values, params, fault);
}

/* Times are rounded to a microsecond, so ties are common. The tuner's own choice settles them.
 * A kernel that never ran has a time of zero. */
static int find_best(struct source *source, const json_t *document, json_t **best,
                     struct fault *fault)
{
    json_t *results = json_object_get(document, "results");
    json_auto_t *chosen = NULL;
    json_t *result;
    size_t i;

    *best = NULL;
    values_parse(document_text(document, "best_parameters") ?: "", &chosen, fault);
    json_object_del(chosen, "PRECISION");
    json_array_foreach(results, i, result) {
        const double ms = document_number(result, "time"), least = document_number(*best, "time");
        json_t *params = json_object_get(result, "parameters");

        if (check_result(result, fault) < 0)
            return fault_wrap(fault, "result %zu", i + 1);
        json_object_del(params, "PRECISION");
        if (ms == 0)
            source->note = "a time of 0 is no measurement, so those results were passed over";
        if (ms > 0 && (!*best || ms < least || (ms == least && json_equal(params, chosen))))
            *best = result;
    }
    if (source->note && json_array_size(results) == 1) { /* as paramd 0.1 exported a pin */
        source->note = "its only result has a time of 0, and yields to any that was measured";
        *best = json_array_get(results, 0);
    }
    return *best ? 0 : fault_set(fault, FAULT_BAD_FILE, "\"results\" holds no successful run");
}

static int read_results(struct source *source, const json_t *document, struct fault *fault)
{
    const char *name = document_text(document, "kernel_family") ?: "";
    const struct tuner_kind *kind = tuner_kind_of_name(name);
    json_auto_t *row = json_pack("{sO*}", "precision", json_object_get(document, "precision"));
    json_t *best, *params;

    if (!kind)
        return fault_set(fault, FAULT_BAD_FILE, "'%.100s' is not a tuner that paramd knows", name);
    if (json_object_size(row) == 0)
        return fault_set(fault, FAULT_BAD_FILE, "\"precision\" is missing");
    if (read_device(document, row, fault) < 0 || read_shape(document, kind, row, fault) < 0 ||
        find_best(source, document, &best, fault) < 0)
        return -1;
    params = json_object_get(best, "parameters");
    if (kind->half && !json_object_get(params, kind->half))
        return fault_set(fault, FAULT_BAD_FILE, "the results of %s lack %s", name, kind->half);
    json_object_update_new(row, json_pack("{sO s{s{s{ss sf sO}}}}", "params", params, "about",
                                          "tuners", name, "source", source->path, "ms",
                                          document_number(best, "time"), "params", params));
    return json_array_append_new(source->tables, json_pack("{ss ss* s[O]}", "kernel", kind->kernel,
                                                           "routine", kind->routine, "rows", row));
}

int read_tuner(struct source *source, struct fault *fault)
{
    json_auto_t *document = NULL;

    if (!source_is_json(source) ||
        (!strstr(source->text, "\"kernel_family\"") && !strstr(source->text, "\"best_kernel\"")))
        return 0;
    if (document_parse(source->text, source->size, &document, fault) < 0)
        return -1;
    return json_object_get(document, "kernel_family") ? read_results(source, document, fault) : 0;
}
