/* paramctl health */
#include <stdlib.h>

#include "client/paramctl/commands/status.h"
#include "client/paramctl/print.h"
#include "tables/base/document.h"

enum {
    PATIENCE_MS = 10 * 1000, /* Slurm kills its health check after a minute */
};

static void check_devices(FILE *problems, const json_t *status)
{
    const char *name;
    json_t *backend;

    json_object_foreach(json_object_get(status, "backends"), name, backend) {
        const char *state = document_text(backend, "state") ?: "";

        if (strcmp(state, "ok") != 0 && strcmp(state, "none") != 0)
            print_line(problems, "%s: %s", name, document_text(backend, "note") ?: state);
    }
    if (json_array_size(json_object_get(status, "devices")) == 0 &&
        !document_flag(status, "probing"))
        print_line(problems, "no device was found; `paramctl devices` says why");
}

/* A revoked row has been dealt with, and a stale or waiting one has not been seen to fail. */
static void check_rows(FILE *problems, const json_t *counts)
{
    const char *device = document_text(counts, "device");

    if (document_integer(counts, "failed") > 0)
        print_line(problems,
                   "%s failed verification on %s; `paramctl verify DEVICE --all` shows which",
                   show_amount(document_integer(counts, "failed"), "row"), device);
}

/* Any user can cause these, and programs still run, so they are no problem of the node's. */
static void note_autotune(const json_t *status)
{
    const json_t *counts = json_object_get(status, "triton");

    if (document_integer(counts, "unchecked") || document_integer(counts, "disputed") ||
        document_integer(counts, "wrong") || document_integer(counts, "evicted"))
        note("%s", status_describe_autotune(status));
}

static void check_daemon(FILE *problems, struct invocation *invocation)
{
    json_auto_t *status = NULL;
    struct fault fault;
    json_t *counts;
    size_t i;

    invocation->patience_ms = PATIENCE_MS;
    if (status_fetch(invocation, &status, &fault) < 0) {
        print_line(problems, "%s", fault.message);
        return;
    }
    status_print_errors(problems, "", status);
    if (status_describe_fleet_problem(status))
        print_line(problems, "%s", status_describe_fleet_problem(status));
    check_devices(problems, status);
    json_array_foreach(json_object_get(status, "device_rows"), i, counts)
        check_rows(problems, counts);
    note_autotune(status);
}

/* A missing daemon is a problem like any other here, so its exit code is 1 too. */
enum exit_code command_health(struct invocation *invocation)
{
    AUTO_FREE char *text = NULL;
    char *rest;
    size_t size = 0;
    FILE *problems = memory_check(open_memstream(&text, &size));

    check_daemon(problems, invocation);
    fclose(problems);
    for (const char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        json_auto_t *problem = json_pack("{ss}", "problem", line);

        if (invocation->options[OPTION_JSON])
            print_json(problem);
        else
            puts(line);
    }
    return size > 0 ? EXIT_FAILED : EXIT_DONE;
}
