/* Gives tests the call runner, on the first OpenCL device. Each line of input is a request,
 * {"do", "call", "rows"?, "repeats"?, "kernel"?, "names"?}, and each line of output its result. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernels/backend/probe.h"
#include "kernels/base/clock.h"
#include "kernels/run/library.h"
#include "tables/base/document.h"
#include "tables/rows/row_set_json.h"

static int tell_own_row(const struct call_runner *runner, json_t *request, enum precision precision,
                        json_t *result, struct failure *failure)
{
    struct values names, row;

    if (values_from_json(&names, json_object_get(request, "names"), &failure->fault) < 0 ||
        runner->own_row(document_text(request, "kernel"), precision, &names, &row, failure) < 0)
        return -1;
    return json_object_set_new(result, "row", values_to_json(&row));
}

static int serve(const struct call_runner *runner, json_t *request, json_t *result,
                 struct failure *failure)
{
    const char *action = document_text(request, "do");
    struct accuracy accuracy = { 0 };
    struct row_set rows = { 0 };
    struct routine_call call;
    double ms;

    if (routine_call_parse(&call, document_text(request, "call"), &failure->fault) < 0 ||
        row_set_add_json(&rows, json_object_get(request, "rows"), &failure->fault) < 0)
        return -1;
    if (strcmp(action, "own_row") == 0)
        return tell_own_row(runner, request, call.kind.precision, result, failure);
    if (strcmp(action, "build") == 0)
        return runner->build(&call.kind, &rows, failure);
    if (strcmp(action, "check") == 0)
        return runner->check(&call, &rows, &accuracy, failure);
    if (strcmp(action, "check_routine") == 0)
        return runner->check_routine(call.kind.routine, call.kind.precision, &rows, &accuracy,
                                     failure);
    if (runner->time(&call, &rows, (size_t)document_integer(request, "repeats"), &ms, failure) < 0)
        return -1;
    return json_object_set_new(result, "ms", json_real(ms));
}

static int open_first_device(struct failure *failure)
{
    static struct worker_device device;
    static struct arena arena;
    struct worker_listing listing = { 0 };

    probe_list_opencl(&listing, &arena);
    if (listing.devices.count == 0)
        return fault_set(&failure->fault, FAULT_UNKNOWN_DEVICE, "OpenCL lists no device");
    device.facts = listing.devices.items->facts;
    device.backends[BACKEND_OPENCL].driver = device.facts.driver;
    return backend_opencl.open(&device, failure);
}

static json_t *failure_to_json(const struct failure *failure)
{
    const char *detail = failure->fault.message;

    return json_pack("{ss so so*}", "verdict", verdict_names[failure->verdict], "detail",
                     codec_encode(&codec_text, &detail), "log", failure->log);
}

int main(void)
{
    struct failure failure = { 0 };
    json_t *request;

    if (open_first_device(&failure) < 0) {
        fprintf(stderr, "%s\n", failure.fault.message);
        return EXIT_FAILURE;
    }
    while ((request = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL))) {
        json_auto_t *result = json_pack("{ss}", "verdict", "passed");
        const double start = clock_seconds();

        failure = (struct failure){ 0 };
        if (serve(library_find("clblast")->calls, request, result, &failure) < 0)
            json_object_update_new(result, failure_to_json(&failure));
        json_object_set_new(result, "seconds", json_real(clock_seconds() - start));
        json_dumpf(result, stdout, 0);
        putchar('\n');
        fflush(stdout);
        json_decref(request);
    }
    /* Drivers and CLBlast tear each other down in no safe order. */
    _exit(EXIT_SUCCESS);
}
