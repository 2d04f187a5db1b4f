#include "client/paramctl/metrics.h"

#include <stdio.h>
#include <string.h>

#include "tables/base/document.h"
#include "tables/base/memory.h"

/* A field that is a list counts as its length. */
static const struct {
    const char *field, *name, *help;
} plain_metrics[] = {
    { "started", "start_time_seconds", "When the daemon started, in Unix time." },
    { "requests", "requests_total", "Requests served." },
    { "errors", "errors_total", "Requests answered with an error." },
    { "refusals", "refusals_total", "Connections closed for breaking a limit." },
    { "reloads", "reloads_total", "Reloads of the tables." },
    { "connections", "connections", "Open connections." },
    { "rows", "rows", "Rows in the table files." },
    { "files", "table_files", "Table files that are being served." },
    { "load_errors", "load_errors", "Files that could not be loaded." },
    { "devices", "devices", "Installed devices." },
    { "jobs", "jobs", "Queued and running jobs." },
    { "pins", "pins", "Pins that are being served." },
    { "winners", "winners", "Tuned winners that are being served." },
    { "verdicts", "verdicts", "Stored verdicts." },
};

static void print_header(const char *name, const char *help)
{
    printf("# HELP paramd_%s %s\n# TYPE paramd_%s %s\n", name, help, name,
           strstr(name, "_total") ? "counter" : "gauge");
}

static void print_label(const char *before, const json_t *object, const char *name)
{
    printf("%s%s=\"", before, name);
    for (const char *at = document_text(object, name) ?: ""; *at; at++) {
        if (*at == '"' || *at == '\\' || *at == '\n')
            printf("\\%c", *at == '\n' ? 'n' : *at);
        else
            putchar((unsigned char)*at < ' ' ? '?' : *at);
    }
    putchar('"');
}

/* Two long names may have been cut to the same text, and a repeated series is an error. */
static void print_fallbacks(const json_t *fallbacks)
{
    json_auto_t *printed = json_object();
    json_t *each;
    size_t i;

    print_header("fallbacks_total", "Lookups that got a vendor's or a default row.");
    json_array_foreach(fallbacks, i, each) {
        json_auto_t *series =
            json_sprintf("%s %s %s", document_text(each, "kernel"),
                         document_text(each, "precision"), document_text(each, "device"));

        if (json_object_get(printed, json_string_value(series)))
            continue;
        json_object_set(printed, json_string_value(series), each);
        print_label("paramd_fallbacks_total{", each, "kernel");
        print_label(",", each, "device");
        print_label(",", each, "precision");
        printf("} %lld\n", document_integer(each, "count"));
    }
}

/* These are gauges, since pruning lowers them. */
static void print_usage(const json_t *usage)
{
    json_t *call;
    size_t i;

    print_header("recorded_calls", "Library calls that programs have reported.");
    printf("paramd_recorded_calls %lld\n", document_integer(usage, "calls"));
    print_header("spent_seconds", "Estimated time spent in those calls.");
    printf("paramd_spent_seconds %g\n", document_number(usage, "spent_seconds"));
    print_header("saved_seconds", "Estimated time that the applied rows saved.");
    printf("paramd_saved_seconds %g\n", document_number(usage, "saved_seconds"));
    print_header("worth_tuning_seconds",
                 "Estimated time spent in the costliest calls without evidence.");
    json_array_foreach(json_object_get(usage, "worth_tuning"), i, call) {
        print_label("paramd_worth_tuning_seconds{", call, "device");
        print_label(",", call, "call");
        printf("} %g\n", document_number(call, "spent_seconds"));
    }
}

void print_metrics(json_t *status)
{
    const char *match;
    json_t *count;

    for (size_t i = 0; i < COUNT_OF(plain_metrics); i++) {
        const json_t *value = json_object_get(status, plain_metrics[i].field);

        print_header(plain_metrics[i].name, plain_metrics[i].help);
        printf("paramd_%s %lld\n", plain_metrics[i].name,
               json_integer_value(value) + (json_int_t)json_array_size(value));
    }
    print_header("state_writable", "Whether the state database can be written.");
    printf("paramd_state_writable %d\n",
           !json_object_get(json_object_get(status, "state"), "error"));
    print_header("lookups_total", "Lookups answered, by how closely the row matched.");
    json_object_foreach(json_object_get(status, "lookups"), match, count)
        printf("paramd_lookups_total{match=\"%s\"} %lld\n", match, json_integer_value(count));
    print_fallbacks(json_object_get(status, "fallbacks"));
    if (json_object_get(status, "usage"))
        print_usage(json_object_get(status, "usage"));
}
