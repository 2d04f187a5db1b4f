/* paramctl export --format libceed: the <gpu>_rtc.h that libCEED's build takes.
 *
 * libCEED takes the nearest row, however far away, and the first on a tie. So the header keeps each
 * shape of libCEED's own table in its order, with the device's answer there. */
#include <string.h>

#include "client/paramctl/options.h"
#include "client/paramctl/output.h"
#include "client/paramctl/remote.h"
#include "tables/base/document.h"
#include "tables/base/memory.h"
#include "tables/formats/libceed/libceed.h"

struct header {
    struct invocation *invocation;
    const char *gpu;
    FILE *out;
    struct fault fault;
};

static bool has_all_axes(const struct libceed_layout *layout, const json_t *shape)
{
    for (size_t i = 0; i < layout->shape_columns; i++)
        if (!json_object_get(shape, layout->columns[i]))
            return false;
    return true;
}

/* `shapes` is a map by their text, which keeps their order. */
static void add_shapes(json_t *shapes, const struct libceed_layout *layout, const json_t *served)
{
    json_t *answer;
    size_t i;

    json_array_foreach(json_object_get(served, "answers"), i, answer) {
        json_t *shape = json_object_get(answer, "shape");
        AUTO_FREE char *key = json_dumps(shape, JSON_SORT_KEYS);

        if (has_all_axes(layout, shape))
            json_object_set(shapes, key, shape);
    }
}

static int list_shapes(struct header *header, const struct libceed_array *array, json_t *arguments,
                       json_t *shapes)
{
    json_auto_t *served = NULL, *tier = NULL, *of_tier = NULL;
    struct identity identity = { 0 };
    const json_t *device;

    if (remote_ask(header->invocation, "served", arguments, &served, &header->fault) < 0)
        return -1;
    device = json_object_get(served, "device");
    identity.vendor = document_text(device, "vendor");
    identity.arch = document_text(device, "arch");
    identity_derive(&identity);
    header->gpu = libceed_choose_gpu(&identity);
    if (!header->gpu)
        return fault_set(
            &header->fault, FAULT_NO_MATCH,
            "libCEED has tables only for NVIDIA's and AMD's GPUs; if this is one, give "
            "its --vendor and --arch");
    tier = json_pack("{ss ss ss ss sO}", "kernel", array->kernel, "vendor", identity.vendor, "arch",
                     identity.arch, "type", "gpu", "precision",
                     json_object_get(arguments, "precision"));
    if (remote_ask(header->invocation, "served", tier, &of_tier, &header->fault) < 0)
        return -1;
    add_shapes(shapes, array->layout, of_tier);
    if (json_object_size(shapes) == 0)
        note("libCEED's own table for %s has not been imported, so libCEED would use these rows at "
             "every shape; import its backends/magma/tuning first",
             array->kernel);
    add_shapes(shapes, array->layout, served);
    return 0;
}

static int write_array(struct header *header, const struct libceed_array *array)
{
    json_auto_t *arguments = NULL, *shapes = json_object(), *rows = json_array();
    const char *key;
    json_t *shape;

    if (options_to_arguments(header->invocation, header->invocation->operands[0], array->kernel,
                             &arguments, &header->fault) < 0)
        return -1;
    json_object_update_missing_new(arguments, json_pack("{ss}", "precision", "double"));
    if (list_shapes(header, array, arguments, shapes) < 0)
        return -1;
    json_object_set_new(arguments, "measured_only", json_true());
    json_object_foreach(shapes, key, shape) {
        json_auto_t *answer = NULL;

        json_object_set(arguments, "shape", shape);
        if (remote_ask(header->invocation, "lookup", arguments, &answer, &header->fault) == 0)
            json_array_append_new(rows, json_pack("{sO sO}", "shape", shape, "params",
                                                  json_object_get(answer, "params")));
        else if (header->fault.code != FAULT_NO_MATCH)
            return -1;
    }
    if (json_array_size(rows) == 0)
        return fault_set(&header->fault, FAULT_NO_MATCH,
                         "no row of %s answers for that device, other than a stand-in's",
                         array->kernel);
    libceed_write_array(header->out, array, header->gpu, rows);
    return 0;
}

/* A name such as "drtc" covers both directions. */
static bool is_asked_for(const struct libceed_array *array, const char *asked)
{
    const char *name = strchr(asked, '/') ? array->kernel : strchr(array->kernel, '/') + 1;

    return !array->precision && strncmp(name, asked, strlen(asked)) == 0;
}

enum exit_code export_libceed(struct invocation *invocation)
{
    struct header header = { .invocation = invocation };
    struct output output;
    const char *asked;

    if (!invocation->operands[0])
        return misuse("--format libceed needs a DEVICE");
    asked = invocation->operands[1] ?: "drtc";
    header.out = output_open(&output);
    fputs("// Written by paramctl export, for libCEED's backends/magma/tuning.\n", header.out);
    for (const struct libceed_array *array = libceed_arrays; array->prefix; array++) {
        if (is_asked_for(array, asked) && write_array(&header, array) < 0) {
            output_discard(&output);
            return complain(&header.fault);
        }
    }
    if (header.gpu)
        return output_close(&output, invocation->options[OPTION_OUTPUT]);
    output_discard(&output);
    return misuse("--format libceed is for drtc, dgrad and dinterp, not for %s", asked);
}
