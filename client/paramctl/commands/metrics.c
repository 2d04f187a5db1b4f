#include "client/paramctl/commands/metrics.h"

#include <stdio.h>
#include <string.h>

#include "tables/base/document.h"
#include "tables/base/memory.h"
#include "tables/base/text.h"

/* A field that is a list counts as its length. */
struct plain_metric {
    const char *field, *name, *help;
};

static const struct plain_metric status_metrics[] = {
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
    { "revocations", "revocations", "Bans of rows, with the revocations in table files." },
};

static const struct plain_metric autotune_metrics[] = {
    { "records", "triton_records", "Triton records of all users and table files." },
    { "unchecked", "triton_unchecked_records", "Records whose outputs could not be compared." },
    { "disputed", "triton_disputed_records", "Records whose configs disagree, with no verdict." },
    { "wrong", "triton_wrong_records", "Records that have a wrong config." },
    { "launch_records", "triton_launch_records", "Launch records of all users and table files." },
    { "served", "triton_served_total", "Keys for which a program got a config without tuning." },
    { "tuned", "triton_tuned_total", "Keys that a program tuned, or checked again." },
    { "evicted", "triton_evicted_total", "Records that were evicted to keep a quota." },
};

static const struct plain_metric cache_metrics[] = {
    { "limit", "cache_limit_bytes", "The most that the kernel cache may hold." },
    { "evicted", "cache_evicted_total", "Entries that were evicted to make room." },
};

static const struct plain_metric library_metrics[] = {
    { "entries", "cache_entries", "Entries in the kernel cache." },
    { "bytes", "cache_bytes", "Their size on the disk." },
    { "hits", "cache_hits_total", "Entries that programs were served." },
    { "misses", "cache_misses_total", "Entries that programs asked for in vain." },
    { "saved_seconds", "cache_saved_seconds_total",
      "The time that the served entries took to make." },
};

static const struct plain_metric fleet_metrics[] = {
    { "hits", "fleet_hits_total", "Records and cache entries that came from the fleet store." },
    { "misses", "fleet_misses_total", "Those that it did not have." },
    { "rejected", "fleet_rejected_total", "Values in it that were damaged or had another key." },
    { "sent", "fleet_sent_total", "Values that were sent to it." },
    { "unsent", "fleet_unsent", "Results that it has yet to get." },
    { "dropped", "fleet_dropped_total", "Results that it will not get, as too many were unsent." },
    { "errors", "fleet_errors_total", "Requests to it that failed." },
    { "late", "fleet_late_total", "Times that a program went on without its answer." },
};

static void print_header(const char *name, const char *help)
{
    printf("# HELP paramd_%s %s\n# TYPE paramd_%s %s\n", name, help, name,
           strstr(name, "_total") ? "counter" : "gauge");
}

static void print_plain(const json_t *object, const struct plain_metric *metrics, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const json_t *value = json_object_get(object, metrics[i].field);

        print_header(metrics[i].name, metrics[i].help);
        printf("paramd_%s %lld\n", metrics[i].name,
               json_integer_value(value) + (json_int_t)json_array_size(value));
    }
}

/* Returns `{a="x",b="y"}` for these fields of `object`, which end with NULL. */
static char *format_labels(const json_t *object, const char *const *fields)
{
    char *labels = NULL;
    size_t size;
    FILE *out = memory_check(open_memstream(&labels, &size));

    for (const char *const *field = fields; *field; field++) {
        fprintf(out, "%c%s=\"", field == fields ? '{' : ',', *field);
        for (const char *at = document_text(object, *field) ?: ""; *at; at++) {
            if (strchr("\"\\\n", *at))
                fputc('\\', out);
            fputc(*at == '\n' ? 'n' : *at, out);
        }
        fputc('"', out);
    }
    fputc('}', out);
    fclose(out);
    return text_make_printable(memory_check(labels));
}

/* Names that differ may be shown alike, and a repeated series is an error, so those are added up.
 * With no `value`, the labels are the facts, and each series is 1. */
static void print_series(const char *name, const char *help, const json_t *list,
                         const char *const *fields, const char *value)
{
    json_auto_t *sums = json_object();
    const char *series;
    json_t *each;
    size_t i;

    json_array_foreach(list, i, each) {
        AUTO_FREE char *labels = format_labels(each, fields);

        json_object_set_new(
            sums, labels,
            json_real(value ? document_number(sums, labels) + document_number(each, value) : 1));
    }
    print_header(name, help);
    json_object_foreach(sums, series, each)
        printf("paramd_%s%s %.15g\n", name, series, json_real_value(each));
}

static void print_versions(json_t *status)
{
    json_auto_t *itself = json_pack("[O]", status), *drivers = json_array(),
                *libraries = json_array();
    json_t *each, *backend;
    const char *name;
    size_t i;

    json_array_foreach(json_object_get(status, "devices"), i, each)
        json_object_foreach(json_object_get(each, "backends"), name, backend)
            json_array_append_new(
                drivers, json_pack("{sO ss sO}", "device", json_object_get(each, "name"), "backend",
                                   name, "version", json_object_get(backend, "driver")));
    json_object_foreach(json_object_get(status, "libraries"), name, each)
        json_array_append_new(libraries, json_pack("{ss sO}", "library", name, "version", each));
    print_series("build_info", "The daemon's version, and its name for the node.", itself,
                 (const char *const[]){ "version", "node", NULL }, NULL);
    print_series("tables_info", "A checksum of the table files that are being served.", itself,
                 (const char *const[]){ "checksum", NULL }, NULL);
    print_series("delivery_info", "Whether delivery is on, off, or only of verified rows.", itself,
                 (const char *const[]){ "delivery", NULL }, NULL);
    print_series("driver_info", "The version of each device's drivers.", drivers,
                 (const char *const[]){ "device", "backend", "version", NULL }, NULL);
    print_series("library_info", "The version of each installed library.", libraries,
                 (const char *const[]){ "library", "version", NULL }, NULL);
}

static void print_device_rows(const json_t *device_rows)
{
    static const char *const reasons[] = { "failed", "revoked", "unverified" };
    json_auto_t *withheld = json_array();
    json_t *counts;
    size_t i;

    json_array_foreach(device_rows, i, counts)
        for (size_t j = 0; j < COUNT_OF(reasons); j++)
            json_array_append_new(withheld,
                                  json_pack("{sO ss sO}", "device",
                                            json_object_get(counts, "device"), "reason", reasons[j],
                                            "count", json_object_get(counts, reasons[j])));
    print_series("stale_rows",
                 "Served rows that were last verified with another driver, library or source.",
                 device_rows, (const char *const[]){ "device", NULL }, "stale");
    print_series("withheld_rows", "Rows that a device would otherwise get.", withheld,
                 (const char *const[]){ "device", "reason", NULL }, "count");
}

/* These are gauges, since pruning lowers them. */
static void print_usage(const json_t *usage)
{
    static const char *const labels[] = { "device", "call", NULL };

    print_header("recorded_calls", "Library calls that programs have reported.");
    printf("paramd_recorded_calls %lld\n", document_integer(usage, "calls"));
    print_header("spent_seconds", "Estimated time spent in those calls.");
    printf("paramd_spent_seconds %g\n", document_number(usage, "spent_seconds"));
    print_header("saved_seconds", "Estimated time that the applied rows saved.");
    printf("paramd_saved_seconds %g\n", document_number(usage, "saved_seconds"));
    print_series("worth_tuning_seconds",
                 "Estimated time spent in the costliest calls without evidence.",
                 json_object_get(usage, "worth_tuning"), labels, "spent_seconds");
}

static void print_cache(const json_t *cache)
{
    print_plain(cache, cache_metrics, COUNT_OF(cache_metrics));
    for (size_t i = 0; i < COUNT_OF(library_metrics); i++)
        print_series(library_metrics[i].name, library_metrics[i].help,
                     json_object_get(cache, "libraries"), (const char *const[]){ "library", NULL },
                     library_metrics[i].field);
}

static void print_fleet(const json_t *fleet)
{
    print_header("fleet_healthy", "Whether the fleet store answers in time and takes results.");
    printf("paramd_fleet_healthy %d\n", !json_object_get(fleet, "problem"));
    print_plain(fleet, fleet_metrics, COUNT_OF(fleet_metrics));
}

void print_metrics(json_t *status)
{
    static const char *const labels[] = { "kernel", "device", "precision", NULL };
    const char *match;
    json_t *count;

    print_plain(status, status_metrics, COUNT_OF(status_metrics));
    print_plain(json_object_get(status, "triton"), autotune_metrics, COUNT_OF(autotune_metrics));
    print_header("state_writable", "Whether the state database can be written.");
    printf("paramd_state_writable %d\n",
           !json_object_get(json_object_get(status, "state"), "error"));
    print_header("lookups_total", "Lookups answered, by how closely the row matched.");
    json_object_foreach(json_object_get(status, "lookups"), match, count)
        printf("paramd_lookups_total{match=\"%s\"} %lld\n", match, json_integer_value(count));
    print_series("fallbacks_total", "Lookups that got a vendor's or a default row.",
                 json_object_get(status, "fallbacks"), labels, "count");
    print_versions(status);
    print_cache(json_object_get(status, "cache"));
    if (json_object_get(status, "fleet"))
        print_fleet(json_object_get(status, "fleet"));
    print_device_rows(json_object_get(status, "device_rows"));
    if (json_object_get(status, "usage"))
        print_usage(json_object_get(status, "usage"));
}
