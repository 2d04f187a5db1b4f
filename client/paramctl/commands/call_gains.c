#include "client/paramctl/commands/call_gains.h"

#include "client/paramctl/print.h"
#include "client/paramctl/remote.h"
#include "proto/worker_workload.h"
#include "tables/base/document.h"
#include "tables/formats/rows.h"

/* A sum has the time with the library's own rows, and with those that are served. */
static void add_call(json_t *sum, const struct raced_call *raced, const char *call, double gain)
{
    document_add(sum, "count", raced->count);
    document_add_number(sum, "ms", (double)raced->count * raced->ms);
    document_add_number(sum, "tuned_ms", (double)raced->count * raced->ms / gain);
    json_object_set_new(sum, "gain",
                        json_real(document_number(sum, "ms") / document_number(sum, "tuned_ms")));
    if (!json_object_get(sum, "worst") || gain < document_number(sum, "worst"))
        json_object_update_new(sum, json_pack("{sf ss}", "worst", gain, "worst_call", call));
}

static int add_served(struct invocation *invocation, json_t *subject,
                      const struct raced_call *raced, json_t *whole, struct fault *fault)
{
    json_auto_t *question = json_copy(subject), *choice = NULL;
    char call[CALL_TEXT_BYTES];
    double gain;

    json_object_set_new(question, "call", json_string(routine_call_format(&raced->call, call)));
    if (remote_ask(invocation, "choose", question, &choice, fault) < 0)
        return -1;
    gain = document_number(choice, "gain") ?: 1;
    if (gain < raced->gain * 0.99)
        document_add(whole, "held_back", 1);
    add_call(whole, raced, call, gain);
    add_call(rows_map_at(rows_map_at(whole, "routines"), raced->call.kind.routine->name), raced,
             call, gain);
    return 0;
}

static void print_gains(json_t *whole)
{
    struct grid grid = { .headings = "ROUTINE|>CALLS|>SHARE|>GAIN|>WORST|WORST CALL" };
    const char *routine;
    json_t *sum;

    print_line(stdout, "CLBlast %s on %s, after %s:", document_text(whole, "library_version"),
               document_text(whole, "device"),
               show_amount(document_integer(whole, "trials"), "trial"));
    json_object_foreach(json_object_get(whole, "routines"), routine, sum) {
        grid_add(&grid, "%s", routine);
        grid_add(&grid, "%s", show_count(document_integer(sum, "count")));
        grid_add(&grid, "%.1f%%", 100 * document_number(sum, "ms") / document_number(whole, "ms"));
        grid_add(&grid, "%.2f", document_number(sum, "gain"));
        grid_add(&grid, "%.2f", document_number(sum, "worst"));
        grid_add_fields(&grid, sum, "worst_call", NULL);
    }
    grid_print(&grid);
    if (json_object_get(whole, "gain"))
        printf("Under `paramctl run`, these calls are %.2f times as fast overall, and %.2f at the "
               "worst.\n",
               document_number(whole, "gain"), document_number(whole, "worst"));
    if (json_object_get(whole, "inconclusive"))
        print_line(stdout, "The search is inconclusive: %s.", document_text(whole, "inconclusive"));
    if (document_integer(whole, "unmeasured"))
        printf("%s could not be measured.\n",
               show_amount(document_integer(whole, "unmeasured"), "call"));
    if (document_integer(whole, "held_back"))
        print_line(stdout,
                   "The daemon holds back the winner at %s; `paramctl lookup --call CALL "
                   "--library-version %s --explain` says why.",
                   show_amount(document_integer(whole, "held_back"), "call"),
                   document_text(whole, "library_version"));
}

int call_gains_show(struct invocation *invocation, json_t *subject, json_t *result,
                    struct fault *fault)
{
    AUTO(arena_free) struct arena arena = { 0 };
    struct workload_result found;
    json_auto_t *whole = NULL;

    if (workload_result_decode(&found, result, &arena, fault) < 0)
        return -1;
    whole = json_pack("{ss sI sI ss* s{}}", "library", "clblast", "trials",
                      (json_int_t)found.trials, "unmeasured", (json_int_t)found.unmeasured,
                      "inconclusive", found.inconclusive, "routines");
    json_object_update(whole, subject);
    for (const struct raced_call *each = found.calls.items;
         each < found.calls.items + found.calls.count; each++)
        if (each->count > 0 && each->ms > 0 &&
            add_served(invocation, subject, each, whole, fault) < 0)
            return -1;
    (invocation->options[OPTION_JSON] ? print_json : print_gains)(whole);
    fflush(stdout);
    return 0;
}
