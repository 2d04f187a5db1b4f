#include "client/paramctl/report/report.h"

#include <stdlib.h>
#include <unistd.h>

#include "client/paramctl/options.h"
#include "client/paramctl/output.h"
#include "client/paramctl/remote.h"
#include "client/paramctl/report/page.h"
#include "tables/base/document.h"
#include "tables/formats/writers.h"

enum {
    MAX_RUNS = 100, /* beyond this a browser labours */
};

static int add_trials(struct invocation *invocation, json_t *run, struct fault *fault)
{
    json_auto_t *arguments = json_pack("{sI}", "job", document_integer(run, "job")), *result = NULL;

    if (remote_call(invocation, "trials", arguments, NULL, &result, fault) < 0)
        return -1;
    json_object_set(run, "trials", json_object_get(result, "trials"));
    return 0;
}

int report_fetch_runs(struct invocation *invocation, size_t most, json_t **runs,
                      struct fault *fault)
{
    const char *device = invocation->operands[0], *kernel = device ? invocation->operands[1] : NULL;
    const char *job = invocation->options[OPTION_JOB];
    json_auto_t *arguments = NULL, *history = NULL;
    char *end = NULL;
    const json_int_t id = job ? strtoll(job, &end, 10) : 0;
    json_t *run;
    size_t i;

    if (job && (end == job || *end))
        return fault_set(fault, FAULT_BAD_REQUEST, "--job: '%s' is not a number", job);
    if (options_to_arguments(invocation, device, kernel, &arguments, fault) < 0 ||
        remote_call(invocation, "history", arguments, NULL, &history, fault) < 0)
        return -1;
    *runs = json_array();
    json_array_foreach(json_object_get(history, "runs"), i, run) {
        if (job && document_integer(run, "job") != id)
            continue;
        if (json_array_size(*runs) == most) {
            note("taking the newest %zu of %zu searches; a DEVICE, a KERNEL or --job picks others",
                 most, json_array_size(json_object_get(history, "runs")));
            break;
        }
        if (add_trials(invocation, run, fault) < 0)
            return -1;
        json_array_append(*runs, run);
    }
    if (job && json_array_size(*runs) == 0)
        return fault_set(fault, FAULT_NOT_FOUND, "job %lld is not among these searches", id);
    return 0;
}

enum exit_code command_report(struct invocation *invocation)
{
    const char *path = invocation->options[OPTION_OUTPUT];
    const bool as_json = invocation->options[OPTION_JSON];
    json_auto_t *runs = NULL;
    struct output output;
    struct fault fault;
    json_t *run;
    size_t i;

    if (!path && !as_json && isatty(STDOUT_FILENO))
        return misuse("the report is a web page; give --output report.html");
    if (report_fetch_runs(invocation, MAX_RUNS, &runs, &fault) < 0)
        return complain(&fault);
    if (json_array_size(runs) == 0)
        note("no search to show; `paramctl tune DEVICE KERNEL` starts one");
    output_open(&output);
    if (as_json) {
        json_array_foreach(runs, i, run) {
            json_dumpf(run, output.stream, WRITE_DIGITS);
            fputc('\n', output.stream);
        }
    } else {
        write_report(output.stream, runs);
    }
    return output_close(&output, path);
}
