#include "client/paramctl/commands/tune_result.h"

#include "client/paramctl/commands/trials.h"
#include "client/paramctl/print.h"
#include "client/paramctl/results.h"
#include "tables/base/document.h"

static bool is_pinned(const struct job_reply *reply)
{
    return strcmp(reply->incumbent_origin ?: "", "pinned") == 0;
}

static void print_resumed(int64_t resumed)
{
    if (resumed)
        printf("  It went on from %s of earlier searches.\n", show_amount(resumed, "trial"));
}

static void print_workers(const struct team_shares *workers)
{
    struct grid grid = { .headings = ">WORKER|NODE|>TRIALS|STATE" };

    for (const struct team_share *each = workers->items; each < workers->items + workers->count;
         each++) {
        grid_add(&grid, "%lld", (long long)each->task);
        grid_add(&grid, "%s", each->node ?: "-");
        grid_add(&grid, "%s", show_count(each->trials));
        grid_add(&grid, "%s", each->lost ? "lost" : "done");
    }
    grid_print(&grid);
}

static void add_side(struct grid *grid, const char *label, const struct tune_standing *side,
                     const char *unit)
{
    grid_add(grid, "  %s", label);
    grid_add(grid, "%s", show_speed(side->ms, side->rate, unit));
    grid_add(grid, "%.4g ms", side->ms);
    grid_add(grid, "%s", show_variant(&side->params, side->labels));
}

static void print_conclusion(const struct tune_result *result, bool is_standalone)
{
    if (result->inconclusive)
        print_line(stdout, "  The search is inconclusive: %s.", result->inconclusive);
    else if (!result->improved)
        puts("  Nothing was faster beyond the noise, so what is served has not changed.");
    else if (!result->adopted)
        printf("  Speed-up: %.2f times.\n", result->speedup);
    if (result->adopted && is_standalone)
        puts("  No gain was measured, so the winner is just a variant that works.");
    else if (result->adopted)
        puts("  No gain was measured, but nothing that works was served before.");
    for (size_t i = 0; i < result->warnings.texts.count; i++)
        print_line(stdout, "  Warning: %s.", result->warnings.texts.items[i]);
    if (result->library.call)
        print_line(stdout, "  Against the library's own choice on \"%s\": %.2f times%s.",
                   result->library.call, result->library.gain,
                   result->library.gain > 1 ? "" : ", so programs will not get it");
}

static void print_at_shape(const struct job_reply *reply, const struct tune_result *result,
                           bool is_standalone)
{
    const struct values *shape = &result->started.setting.shape;
    struct grid grid = { .headings = "|>|>|" };

    print_line(stdout, "%s on %s, %s precision%s: %s", reply->kernel, reply->device,
               reply->precision,
               shape->count ? show_text(", at %s", show_variant(shape, NULL)) : "",
               show_amount(result->trials, "trial"));
    print_resumed(result->resumed);
    if (result->before.ms > 0)
        add_side(&grid, "before", &result->before, result->started.unit);
    if (result->improved)
        add_side(&grid, "after", &result->after, result->started.unit);
    grid_print(&grid);
    print_conclusion(result, is_standalone);
    if (reply->entry && !is_standalone)
        printf("  The winner is entry %lld of `paramctl history`%s.\n", (long long)reply->entry,
               is_pinned(reply) ? ", but a pin outranks it until `paramctl unpin`"
                                : ", and is served from now on");
    print_workers(&result->workers);
}

static void add_call(struct grid *grid, const struct raced_call *raced)
{
    char text[CALL_TEXT_BYTES];

    grid_add(grid, "%s", routine_call_format(&raced->call, text));
    grid_add(grid, "%s", show_count(raced->count));
    grid_add(grid, "%.4g ms", raced->ms);
    grid_add(grid, "%.2f", raced->gain);
    grid_add(grid, "%s", raced->row ? show_count(raced->row) : "-");
}

/* `stored` is the reply's list of rows, where the daemon has added each one's entry. */
static void print_for_calls(const struct job_reply *reply, const struct workload_result *result,
                            const json_t *stored)
{
    struct grid calls = { .headings = "CALL|>COUNT|>LIBRARY|>GAIN|>ROW" };
    struct grid rows = { .headings = ">ROW|>ENTRY|KERNEL|PRECISION|PARAMETERS" };

    print_line(stdout, "%s, after %s:", reply->device, show_amount(result->trials, "trial"));
    print_resumed(result->resumed);
    for (size_t i = 0; i < result->calls.count; i++)
        if (result->calls.items[i].count > 0)
            add_call(&calls, &result->calls.items[i]);
    grid_print(&calls);
    for (size_t i = 0; i < result->rows.count; i++) {
        const struct finalist *row = &result->rows.items[i];

        grid_add(&rows, "%zu", i + 1);
        grid_add(&rows, "%lld", document_integer(json_array_get(stored, i), "entry"));
        grid_add(&rows, "%s", row->kernel);
        grid_add(&rows, "%s", precision_name(row->precision));
        grid_add(&rows, "%s", show_variant(&row->params, NULL));
    }
    putchar('\n');
    grid_print(&rows);
    if (result->improved)
        printf("Speed-up: %.2f times in the geometric mean, and %.2f at the worst call.\n",
               result->speedup, result->worst);
    else if (result->inconclusive)
        print_line(stdout, "The search is inconclusive: %s.", result->inconclusive);
    else
        puts("Nothing beat the library's own choice beyond the noise.");
    if (is_pinned(reply))
        puts("A pin outranks any winner until `paramctl unpin`.");
    if (result->unmeasured)
        printf("%s could not be measured.\n", show_amount(result->unmeasured, "call"));
    print_workers(&result->workers);
}

static int print_result(const struct invocation *invocation, const struct job_reply *reply,
                        json_t *json, struct fault *fault)
{
    struct workload_result for_calls;
    struct tune_result at_shape;
    AUTO(arena_free) struct arena arena = { 0 };

    if (invocation->options[OPTION_JSON]) {
        print_json(json);
    } else if (json_object_get(json, "calls")) {
        if (workload_result_decode(&for_calls, json, &arena, fault) < 0)
            return -1;
        print_for_calls(reply, &for_calls, json_object_get(json, "rows"));
    } else {
        if (tune_result_decode(&at_shape, json, &arena, fault) < 0)
            return -1;
        print_at_shape(reply, &at_shape, invocation->is_standalone);
    }
    return 0;
}

enum exit_code tune_result_show(struct invocation *invocation, json_t *result, struct fault *fault)
{
    struct job_reply reply;
    enum exit_code code;

    if (job_reply_decode(&reply, result, NULL, fault) < 0 ||
        print_result(invocation, &reply, result, fault) < 0)
        return complain_of_reply(fault);
    invocation->last_job = reply.job;
    code = trials_show(invocation);
    fflush(stdout);
    fault_describe(fault, FAULT_STORAGE, "the result was not saved: %s", reply.not_saved ?: "");
    return reply.not_saved ? complain(fault) : code;
}
