/* paramctl report */
#include <unistd.h>

#include "client/paramctl/autotune/entries.h"
#include "client/paramctl/commands/searches.h"
#include "client/paramctl/output.h"
#include "client/paramctl/report/page.h"
#include "tables/base/document.h"
#include "tables/formats/writers.h"
#include "tables/values/typed_value.h"

enum {
    MAX_RUNS = 100, /* beyond this a browser labours */
    MAX_RECORDS = 500,
};

static int fetch_runs(struct invocation *invocation, json_t **runs, struct fault *fault)
{
    json_t *run;
    size_t i;

    if (searches_find(invocation, MAX_RUNS, runs, fault) < 0)
        return -1;
    json_array_foreach(*runs, i, run) {
        json_t *trials = json_array();

        json_object_set_new(run, "trials", trials);
        if (searches_visit_trials(invocation, run, remote_collect, trials, fault) < 0)
            return -1;
    }
    return 0;
}

struct newest {
    json_t *records;
    size_t seen;
};

static void keep_newest(void *context, json_t *entry)
{
    struct newest *newest = context;

    if (!json_object_get(entry, "record"))
        return;
    if (newest->seen++ >= MAX_RECORDS)
        json_array_remove(newest->records, 0);
    json_array_append(newest->records, entry);
}

static int fetch_records(struct invocation *invocation, json_t *records, struct fault *fault)
{
    struct newest newest = { .records = records };

    if (!invocation->options[OPTION_JOB] &&
        entries_visit(invocation, keep_newest, &newest, fault) < 0)
        return -1;
    if (newest.seen > MAX_RECORDS)
        note("taking the newest %d of %zu Triton records; a DEVICE and a KERNEL pick others",
             MAX_RECORDS, newest.seen);
    return 0;
}

enum exit_code command_report(struct invocation *invocation)
{
    const char *path = invocation->options[OPTION_OUTPUT];
    const bool as_json = invocation->options[OPTION_JSON];
    json_auto_t *hello = NULL, *runs = NULL, *records = json_array();
    struct output output;
    struct fault fault;
    json_t *run;
    size_t i;

    if (!path && !as_json && isatty(STDOUT_FILENO))
        return misuse("the report is a web page; give --output report.html");
    if (remote_call(invocation, "hello", NULL, NULL, &hello, &fault) < 0 ||
        fetch_runs(invocation, &runs, &fault) < 0 || fetch_records(invocation, records, &fault) < 0)
        return complain(&fault);
    if (json_array_size(runs) + json_array_size(records) == 0)
        note("no search to show; `paramctl tune DEVICE KERNEL` starts one");
    output_open(&output);
    if (as_json) {
        json_array_foreach(runs, i, run) {
            json_object_set(run, "node", json_object_get(hello, "node"));
            json_dumpf(run, output.stream, WRITE_DIGITS | JSON_ENSURE_ASCII);
            fputc('\n', output.stream);
        }
        for (i = json_array_size(records); i-- > 0;) {
            autotune_write_json(output.stream, json_array_get(records, i));
            fputc('\n', output.stream);
        }
    } else {
        write_report(output.stream, document_text(hello, "node"), runs, records);
    }
    return output_close(&output, path);
}
