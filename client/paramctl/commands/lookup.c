/* paramctl lookup */
#include "client/paramctl/autotune/answer.h"
#include "client/paramctl/options.h"
#include "client/paramctl/own_device.h"
#include "client/paramctl/print.h"
#include "client/paramctl/remote.h"
#include "client/paramctl/routine.h"
#include "tables/base/document.h"

enum format {
    FORMAT_TEXT,
    FORMAT_DEFINES,
    FORMAT_ENV,
    FORMAT_VARIANT,
};

static void note_unknown_device(const json_t *answer)
{
    const json_t *identity = json_object_get(answer, "identity");
    const char *name = document_text(identity, "name") ?: "";
    const char *suggestion = document_text(answer, "suggestion");

    if (!json_is_false(json_object_get(identity, "known")))
        return;
    if (!suggestion)
        note("no table knows a device '%s'", name);
    else if (strcmp(suggestion, name) == 0)
        note("no table knows a device '%s' of that vendor, type and architecture", name);
    else
        note("no table knows a device '%s'; did you mean '%s'?", name, suggestion);
}

static void note_withheld(const json_t *answer)
{
    json_t *row;
    size_t i;

    json_array_foreach(json_object_get(answer, "skipped"), i, row)
        note("%s: withheld the row for %s (%s): %s", document_text(answer, "kernel"),
             show_row_devices(row), show_params(row), document_text(row, "reason"));
}

static void note_warnings(const json_t *answer)
{
    json_t *warning;
    size_t i;

    json_array_foreach(json_object_get(answer, "warnings"), i, warning)
        note("%s: %s", document_text(answer, "kernel"), json_string_value(warning));
}

static void print_heading(const json_t *answer)
{
    const json_t *identity = json_object_get(answer, "identity");
    const char *vendor = document_text(identity, "vendor"), *arch = document_text(identity, "arch");
    json_auto_t *parts = json_pack("[s* s* s*]", document_text(identity, "name"), vendor,
                                   document_text(identity, "type"));

    if (arch && strcmp(arch, document_text(identity, "name") ?: "") != 0)
        json_array_append_new(parts, json_string(arch));
    if (json_array_size(parts) == 0)
        json_array_append_new(parts, json_string("No device"));
    print_line(stdout, "%s; %s precision", show_list(parts, ", "),
               document_text(answer, "precision"));
}

static void print_explanation(const json_t *answer)
{
    struct grid grid = { .headings = "OUTCOME|MATCH|ROW FOR|PARAMETERS|FROM|WHY" };
    json_t *row;
    size_t i;

    print_line(stdout, "Rows considered for %s:", document_text(answer, "kernel"));
    json_array_foreach(json_object_get(answer, "considered"), i, row) {
        const char *source = document_text(row, "source") ?: "";

        grid_add_fields(&grid, row, "outcome", "match", NULL);
        grid_add(&grid, "%s", show_row_devices(row));
        grid_add(&grid, "%s", show_row_params(row));
        if (document_has_text(row, "origin", "table"))
            grid_add(&grid, "%s, row %lld", source, document_integer(row, "row"));
        else
            grid_add(&grid, "%s", source);
        grid_add(&grid, "%s", document_text(row, "reason") ?: "");
    }
    grid_print(&grid);
}

static void print_text(json_t *answers, bool explain)
{
    struct grid grid = { .headings = "KERNEL|PARAMETERS|MATCH|VERIFIED|ORIGIN|FROM" };
    json_t *answer;
    size_t i;

    print_heading(json_array_get(answers, 0));
    json_array_foreach(answers, i, answer) {
        grid_add_fields(&grid, answer, "kernel", NULL);
        grid_add(&grid, "%s", show_row_params(answer));
        grid_add_fields(&grid, answer, "match", "verified", "origin", "source", NULL);
    }
    grid_print(&grid);
    for (i = 0; explain && i < json_array_size(answers); i++) {
        putchar('\n');
        print_explanation(json_array_get(answers, i));
    }
}

/* Names are identifiers and values are integers, so none of these needs quoting. */
static void print_for_tools(json_t *answers, enum format format)
{
    static const struct {
        const char *prefix, *joint, *between;
    } styles[] = {
        [FORMAT_DEFINES] = { "-D", "=", " " },
        [FORMAT_ENV] = { "", "=", "\n" },
        [FORMAT_VARIANT] = { "", "_", "." },
    };
    const char *between = "", *name;
    json_t *answer, *value;
    size_t i;

    json_array_foreach(answers, i, answer) {
        const json_t *macros = format == FORMAT_DEFINES ? json_object_get(answer, "macros") : NULL;
        json_t *texts = format == FORMAT_VARIANT ? NULL : json_object_get(answer, "label_defines");

        if (json_object_size(json_object_get(answer, "labels")) > json_object_size(texts))
            note("%s: this format leaves out %sits labels; --json has them",
                 document_text(answer, "kernel"), json_object_size(texts) ? "some of " : "");
        json_object_foreach(json_object_get(answer, "params"), name, value) {
            printf("%s%s%s%s%lld", between, styles[format].prefix,
                   document_text(macros, name) ?: name, styles[format].joint,
                   json_integer_value(value));
            between = styles[format].between;
        }
        json_object_foreach(texts, name, value) {
            printf("%s%s%s=%s", between, styles[format].prefix, document_text(macros, name) ?: name,
                   json_string_value(value) ?: "");
            between = styles[format].between;
        }
    }
    putchar('\n');
}

static void print_answers(const struct invocation *invocation, json_t *answers, enum format format)
{
    const bool explain = invocation->options[OPTION_EXPLAIN];
    const bool as_json = invocation->options[OPTION_JSON];
    json_t *answer;
    size_t i;

    if (!as_json && format == FORMAT_TEXT)
        print_text(answers, explain);
    else if (!as_json)
        print_for_tools(answers, format);
    note_unknown_device(json_array_get(answers, 0));
    json_array_foreach(answers, i, answer) {
        note_warnings(answer);
        if (!explain) {
            note_withheld(answer);
            json_object_del(answer, "identity");
            json_object_del(answer, "considered");
            json_object_del(answer, "suggestion");
        }
        if (as_json)
            print_json(answer);
    }
}

enum exit_code command_lookup(struct invocation *invocation)
{
    static const char *const formats[] = { "text", "defines", "env", "variant", NULL };
    const char *device = invocation->operand_count == 2 ? invocation->operands[0] : NULL;
    const char *kernel = invocation->operands[device ? 1 : 0];
    json_auto_t *arguments = NULL, *kernels = json_array(), *answers = json_array();
    enum exit_code code = EXIT_DONE;
    struct fault fault;
    const int format = options_format(invocation, formats, &fault);

    if (invocation->options[OPTION_CALL])
        return lookup_call(invocation);
    if (!kernel || invocation->options[OPTION_MEASURED_ONLY])
        return misuse("usage: paramctl lookup [DEVICE] KERNEL, or paramctl lookup [DEVICE] --call "
                      "CALL [--measured-only]");
    if (format < 0 || own_device_for_lookup(invocation, &device, &fault) < 0 ||
        options_to_arguments(invocation, device, NULL, &arguments, &fault) < 0 ||
        routine_expand(invocation, kernel, kernels, &fault) < 0)
        return complain(&fault);
    json_object_set_new(arguments, "explain", json_true()); /* for the identity and suggestions */
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        json_t *answer;

        json_object_set(arguments, "kernel", json_array_get(kernels, i));
        if (remote_ask(invocation, "lookup", arguments, &answer, &fault) == 0) {
            json_array_append_new(answers, answer);
            continue;
        }
        code = complain(&fault);
        if (fault.code != FAULT_NO_MATCH) /* the other kernels would only repeat it */
            break;
    }
    if (json_object_get(json_array_get(answers, 0), "key"))
        return answer_print(invocation, json_array_get(answers, 0));
    if (json_array_size(answers))
        print_answers(invocation, answers, (enum format)format);
    return code;
}
