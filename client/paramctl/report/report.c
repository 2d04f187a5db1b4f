/* paramctl report */
#include "client/paramctl/report/report.h"

#include <unistd.h>

#include "client/paramctl/autotune/entries.h"
#include "client/paramctl/autotune/tunings.h"
#include "client/paramctl/output.h"
#include "client/paramctl/report/page.h"
#include "client/paramctl/report/searches.h"
#include "tables/autotune/question.h"
#include "tables/base/document.h"
#include "tables/formats/writers.h"
#include "tables/values/typed_value.h"

enum {
    MAX_RUNS = 100, /* a page with more is slow in a browser */
    MAX_RECORDS = 500,
};

static int fetch_runs(struct invocation *invocation, json_t **runs, struct fault *fault)
{
    json_t *run;
    size_t i;

    if (searches_find(invocation, MAX_RUNS, runs, fault) < 0)
        return -1;
    json_array_foreach(*runs, i, run)
        if (searches_add_trials(invocation, run, fault) < 0)
            return -1;
    return 0;
}

struct newest {
    json_t *records;
    size_t seen;
};

static void keep_newest(void *context, json_t *entry)
{
    const json_t *record = json_object_get(entry, "record");
    struct newest *newest = context;

    if (!record || autotune_is_launch(record)) /* the tunings stand for those */
        return;
    if (newest->seen++ >= MAX_RECORDS)
        json_array_remove(newest->records, 0);
    json_array_append(newest->records, entry);
}

static int fetch_records(struct invocation *invocation, json_t *records, struct fault *fault)
{
    struct newest newest = { .records = records };

    if (invocation->options[OPTION_JOB])
        return 0;
    if (entries_visit(invocation, keep_newest, &newest, fault) < 0 ||
        tunings_list_latest(invocation, records, fault) < 0)
        return -1;
    if (newest.seen > MAX_RECORDS)
        note("taking the newest %d of %zu Triton records; a DEVICE and a KERNEL pick others",
             MAX_RECORDS, newest.seen);
    return 0;
}

static void write_lines(FILE *out, json_t *node, json_t *runs, const json_t *records)
{
    json_t *run;
    size_t i;

    json_array_foreach(runs, i, run) {
        json_object_set(run, "node", node);
        json_dumpf(run, out, WRITE_FLAGS);
        fputc('\n', out);
    }
    for (i = json_array_size(records); i-- > 0;) {
        typed_write_json(out, json_array_get(records, i));
        fputc('\n', out);
    }
}

enum exit_code report_write(struct invocation *invocation, json_t *runs, const json_t *records,
                            bool as_json, const char *path)
{
    json_auto_t *hello = NULL;
    struct output output;
    struct fault fault;

    if (remote_ask(invocation, "hello", NULL, &hello, &fault) < 0)
        return complain(&fault);
    if (as_json)
        write_lines(output_open(&output), json_object_get(hello, "node"), runs, records);
    else
        write_page(output_open(&output), document_text(hello, "node"), runs, records);
    return output_close(&output, path);
}

enum exit_code command_report(struct invocation *invocation)
{
    const char *path = invocation->options[OPTION_OUTPUT];
    const bool as_json = invocation->options[OPTION_JSON];
    json_auto_t *runs = NULL, *records = json_array();
    struct fault fault;

    if (!path && !as_json && isatty(STDOUT_FILENO))
        return misuse("the report is a web page; give --output report.html");
    if (fetch_runs(invocation, &runs, &fault) < 0 || fetch_records(invocation, records, &fault) < 0)
        return complain(&fault);
    if (json_array_size(runs) + json_array_size(records) == 0)
        note("no search to show; `paramctl tune DEVICE KERNEL` starts one");
    return report_write(invocation, runs, records, as_json, path);
}
