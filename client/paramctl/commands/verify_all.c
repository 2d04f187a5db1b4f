/* paramctl verify --all. It keeps many requests open, and the daemon runs as many as fit. */
#include <stdlib.h>
#include <sys/param.h>

#include "client/paramctl/command.h"
#include "client/paramctl/commands/withheld.h"
#include "client/paramctl/print.h"
#include "client/paramctl/progress.h"
#include "client/paramctl/remote.h"
#include "client/paramctl/results.h"
#include "tables/base/document.h"
#include "tables/calls/routine.h"

enum {
    MAX_OPEN = 32, /* about half of the requests that one user may have waiting */
};

struct batch {
    struct invocation *invocation;
    json_t *requests; /* a check that is tried again is appended */
    size_t total, sent, answered;
    uint32_t first_id;
    int kernel_width;

    json_t *withheld; /* those of the requests that are for withheld rows */
    json_t *reasons;  /* for each reason why checks cannot be run here, their number */
    bool has_heading;

    size_t passed, failed, unsupported, detached, refused;
    size_t still_withheld; /* of those that failed */
    enum exit_code code;
};

/* Other labels are only served, and a check has no use for them. */
static json_t *searched_labels(const json_t *answer)
{
    return json_object_get(answer, "label_defines") ? json_object_get(answer, "labels") : NULL;
}

/* One request for each distinct set of parameters that the device would be served, or will be once
 * it has passed. */
static int list_checks(struct invocation *invocation, json_t *arguments, json_t *checks,
                       struct fault *fault)
{
    json_auto_t *served = NULL, *withheld = NULL, *seen = json_object();
    json_auto_t *ask = withheld_subject(arguments);
    json_t *answer;
    size_t i;

    if (remote_ask(invocation, "served", ask, &served, fault) < 0 ||
        remote_ask(invocation, "withheld", ask, &withheld, fault) < 0)
        return -1;
    json_array_foreach(json_object_get(withheld, "unverified"), i, answer) {
        json_object_update_missing(answer, arguments);
        json_array_append(checks, answer);
    }
    json_array_foreach(json_object_get(served, "answers"), i, answer) {
        json_auto_t *check =
            json_pack("{sO sO sO sO*}", "kernel", json_object_get(answer, "kernel"), "precision",
                      json_object_get(answer, "precision"), "params",
                      json_object_get(answer, "params"), "labels", searched_labels(answer));
        AUTO_FREE char *key = memory_check(json_dumps(check, JSON_SORT_KEYS));

        if (!json_object_get(seen, key)) {
            json_object_set(seen, key, check);
            json_object_update_missing(check, arguments);
            json_array_append(checks, check);
        }
    }
    return 0;
}

/* A check spends its time building the routines that read its kernel, matrix products above all. */
static size_t guess_cost(const json_t *check)
{
    size_t count, cost = 0;
    const struct routine *routines = routine_list(&count);

    for (size_t i = 0; i < count; i++)
        cost += routines[i].is_compute_bound &&
                routine_reads(&routines[i], document_text(check, "kernel"));
    return cost;
}

/* The longest go first, or the last of them would run on alone. One short check goes before them,
 * so that a device that runs one at a time shows a result soon. */
static void sort_checks(json_t *checks)
{
    const size_t count = json_array_size(checks);
    size_t *costs = memory_new(count + 1, sizeof(*costs)), highest = 0;

    for (size_t i = 0; i < count; i++) {
        costs[i] = guess_cost(json_array_get(checks, i));
        highest = MAX(highest, costs[i]);
    }
    for (size_t i = 0; i < count; i++) {
        if (costs[i] == 0) {
            costs[i] = ++highest;
            break;
        }
    }
    for (size_t cost = highest + 1; cost-- > 0;)
        for (size_t i = 0; i < count; i++)
            if (costs[i] == cost)
                json_array_append(checks, json_array_get(checks, i));
    for (size_t i = 0; i < count; i++)
        json_array_remove(checks, 0);
    free(costs);
}

static int measure_kernels(const json_t *checks)
{
    size_t width = strlen("KERNEL");

    for (size_t i = 0; i < json_array_size(checks); i++)
        width = MAX(width, strlen(document_text(json_array_get(checks, i), "kernel")));
    return (int)width;
}

/* The widths cannot wait for the results, so they fit the longest names that there are. */
#define COLUMNS "%-*s  %-14s  %-12s  %-7s  %15s  %s"

static void print_row(struct batch *batch, const struct job_reply *job,
                      const struct verify_result *result)
{
    if (!batch->has_heading)
        printf(COLUMNS "\n", batch->kernel_width, "KERNEL", "PRECISION", "VERDICT", "RUNNER",
               "SPEED", "PARAMETERS");
    batch->has_heading = true;
    print_line(stdout, COLUMNS "%s%s", batch->kernel_width, job->kernel, job->precision,
               verdict_names[result->verdict], result->setting.runner ?: "-",
               show_speed(result->ms, result->rate, result->unit),
               show_variant(&job->params, job->labels), result->detail ? "  " : "",
               result->detail ?: "");
    for (size_t i = 0; i < result->warnings.texts.count; i++)
        print_line(stdout, "  warning: %s", result->warnings.texts.items[i]);
    fflush(stdout);
}

/* Without the kernel's name, so that kernels share a reason. */
static void count_reason(struct batch *batch, const char *kernel, const char *detail)
{
    const char *name = strstr(detail, kernel), *reason = detail;

    if (name)
        reason = show_text("%.*sthe kernel%s", (int)(name - detail), detail, name + strlen(kernel));
    document_add(batch->reasons, reason, 1);
}

static bool is_withheld(const struct batch *batch, const json_t *request)
{
    for (size_t i = 0; i < json_array_size(batch->withheld); i++)
        if (json_array_get(batch->withheld, i) == request)
            return true;
    return false;
}

/* The counter that a result adds to. A reference that fails leaves the row unchecked, though the
 * kernel can run here. */
static size_t *classify(struct batch *batch, const json_t *request,
                        const struct verify_reply *reply)
{
    if (reply->job.not_saved)
        return &batch->refused;
    if (reply->result.verdict == VERDICT_PASSED)
        return &batch->passed;
    if (reply->result.verdict != VERDICT_UNSUPPORTED || is_withheld(batch, request))
        return &batch->failed;
    if (strstr(reply->result.detail ?: "", "the reference failed"))
        return &batch->refused;
    return &batch->unsupported;
}

static void take_result(struct batch *batch, const json_t *request, json_t *json,
                        const struct verify_reply *reply)
{
    size_t *counter = classify(batch, request, reply);

    ++*counter;
    batch->still_withheld += counter == &batch->failed && is_withheld(batch, request);
    if (batch->invocation->options[OPTION_JSON])
        print_json(json);
    else if (counter == &batch->unsupported)
        count_reason(batch, reply->job.kernel, reply->result.detail ?: "no reason was given");
    else
        print_row(batch, &reply->job, &reply->result);
    if (reply->job.not_saved)
        note("the verdict was not saved: %s", reply->job.not_saved);
}

/* False if the other checks would fare no better. A check that lacked memory or time may have been
 * crowded out by them, so it is tried again by itself. */
static bool take_fault(struct batch *batch, json_t *request, struct fault *fault)
{
    const bool is_its_own = fault->code == FAULT_BUSY || fault->code == FAULT_SYSTEM;

    if (is_its_own && json_object_del(request, "concurrent") == 0) {
        json_array_append(batch->requests, request);
        return true;
    }
    if (request)
        fault_add_context(fault, "%s, %s", document_text(request, "kernel"),
                          document_text(request, "precision"));
    batch->code = complain(fault);
    batch->refused++;
    return is_its_own;
}

static void draw(const struct batch *batch)
{
    const size_t done = batch->passed + batch->failed + batch->unsupported + batch->refused;

    progress_draw("%zu of %zu checked", done, batch->total);
}

/* Most checks wait behind the batch's own, which is not worth a note. */
static void on_progress(void *context, json_t *event)
{
    const struct batch *batch = context;

    if (document_integer(event, "id") == batch->first_id ||
        !document_has_text(event, "event", "queued"))
        progress_show_note(event);
    draw(batch);
}

static int send_more(struct batch *batch, struct fault *fault)
{
    for (;
         batch->sent < json_array_size(batch->requests) && batch->sent - batch->answered < MAX_OPEN;
         batch->sent++)
        if (remote_send(batch->invocation, "verify", json_array_get(batch->requests, batch->sent),
                        true, fault) < 0)
            return -1;
    return 0;
}

/* False if the batch is to end here. */
static bool take_answer(struct batch *batch)
{
    const struct progress_listener listener = { on_progress, batch };
    json_auto_t *result = NULL;
    struct fault fault;
    uint32_t id = 0;
    const int r = send_more(batch, &fault)
                      ?: remote_receive(batch->invocation, &listener, &id, &result, &fault);
    json_t *request = json_array_get(batch->requests, id - batch->first_id);
    AUTO(arena_free) struct arena arena = { 0 };
    struct verify_reply reply;

    progress_erase();
    batch->answered++;
    if (r < 0)
        return take_fault(batch, request, &fault);
    if (progress_show_detached(batch->invocation, result))
        batch->detached++;
    else if (verify_reply_decode(&reply, result, &arena, &fault) == 0)
        take_result(batch, request, result, &reply);
    else
        batch->code = complain_of_reply(&fault);
    return true;
}

/* systemd/verify-changes reads the last line. */
static void print_summary(const struct batch *batch)
{
    const size_t without_verdict =
        batch->total - batch->passed - batch->failed - batch->unsupported;
    const char *reason;
    json_t *count;

    json_object_foreach(batch->reasons, reason, count)
        print_line(stdout, "%s not run: %s", show_amount(json_integer_value(count), "check"),
                   reason);
    printf("Passed: %zu. Failed: %zu. Cannot be run here: %zu.", batch->passed, batch->failed,
           batch->unsupported);
    if (batch->still_withheld > 0)
        printf(" Already withheld: %zu.", batch->still_withheld);
    if (without_verdict > 0)
        printf(" No verdict: %zu.", without_verdict);
    putchar('\n');
}

enum exit_code verify_all(struct invocation *invocation, json_t *arguments)
{
    json_auto_t *checks = json_array(), *withheld = json_array(), *reasons = json_object();
    struct batch batch = { invocation, checks, .withheld = withheld, .reasons = reasons };
    struct fault fault;

    json_object_set_new(arguments, "concurrent", json_true());
    if (list_checks(invocation, arguments, checks, &fault) < 0 ||
        withheld_list_checks(invocation, arguments, true, withheld, &batch.failed, &fault) < 0)
        return complain(&fault);
    json_array_extend(checks, withheld);
    sort_checks(checks);
    batch.still_withheld = batch.failed;
    batch.total = batch.failed + json_array_size(checks);
    batch.first_id = invocation->last_id + 1;
    batch.kernel_width = measure_kernels(checks);
    while (batch.answered < json_array_size(checks) && take_answer(&batch))
        continue;
    if (!invocation->options[OPTION_JSON] && batch.detached == 0)
        print_summary(&batch);
    return batch.failed > 0 || batch.refused > 0 ? MAX(batch.code, EXIT_FAILED) : batch.code;
}
