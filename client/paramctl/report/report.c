/* paramctl report */
#include <unistd.h>

#include "client/paramctl/output.h"
#include "client/paramctl/report/page.h"
#include "client/paramctl/searches.h"
#include "tables/formats/writers.h"

enum {
    MAX_RUNS = 100, /* beyond this a browser labours */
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
    if (fetch_runs(invocation, &runs, &fault) < 0)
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
