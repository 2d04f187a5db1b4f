#include "client/paramctl/commands/trials.h"

#include "client/paramctl/options.h"
#include "client/paramctl/output.h"
#include "client/paramctl/print.h"
#include "client/paramctl/report/report.h"
#include "client/paramctl/report/searches.h"
#include "client/paramctl/results.h"

enum exit_code trials_check_options(const struct invocation *invocation)
{
    static const enum option_id files[] = { OPTION_REPORT, OPTION_T4, OPTION_OUTPUT };
    const char *const *options = invocation->options;
    struct fault fault;

    if (options[OPTION_DETACH] &&
        (options[OPTION_EXPLAIN] || options[OPTION_REPORT] || options[OPTION_T4]))
        return misuse("--detach does not wait for the trials; use `watch`, `report` or `export`");
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const char *path = options[files[i]];

        if (path && output_check_path(option_name(files[i]), path, &fault) < 0)
            return complain(&fault);
        for (size_t j = 0; path && j < i; j++)
            if (strcmp(options[files[j]] ?: "", path) == 0)
                return misuse("two options would write %s", path);
    }
    return EXIT_DONE;
}

static void print_failures(const struct search_run *run)
{
    if (run->failed)
        printf("  %zu of %s failed:\n", run->failed,
               show_amount((json_int_t)run->trials.count, "trial"));
    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        const struct search_trial *first = run->failures[verdict].first;

        if (first)
            print_line(stdout, "    %zu %s, first with %s: %s", run->failures[verdict].count,
                       verdict_names[verdict], search_trial_show(first),
                       first->trial.detail ?: "no reason is known");
    }
}

static void print_trials(const struct search_run *run)
{
    struct grid grid = { .headings = ">TRIAL|>SECONDS|VERDICT|>SPEED|PARAMETERS|WHY" };

    for (size_t i = 0; i < run->trials.count; i++) {
        const struct tune_trial *trial = &run->trials.items[i].trial;

        grid_add(&grid, "%zu", i + 1);
        grid_add(&grid, "%.1f", trial->seconds);
        grid_add(&grid, "%s", verdict_names[trial->verdict]);
        grid_add(&grid, "%s", show_speed(trial->ms, trial->rate, run->started.search.unit));
        grid_add(&grid, "%s", search_trial_show(&run->trials.items[i]));
        grid_add(&grid, "%s", trial->detail ?: "");
    }
    grid_print(&grid);
}

static void print_search(const struct invocation *invocation, json_t *search)
{
    AUTO(arena_free) struct arena arena = { 0 };
    struct search_run run;

    if (invocation->options[OPTION_JSON]) {
        if (invocation->options[OPTION_EXPLAIN])
            print_json(search);
    } else if (search_run_read(&run, search, &arena)) {
        (invocation->options[OPTION_EXPLAIN] ? print_trials : print_failures)(&run);
    }
}

enum exit_code trials_show(struct invocation *invocation)
{
    const char *report = invocation->options[OPTION_REPORT], *t4 = invocation->options[OPTION_T4];
    const bool is_asked = report || t4 || invocation->options[OPTION_EXPLAIN];
    enum exit_code code = EXIT_DONE;
    json_auto_t *search = NULL;
    struct fault fault;

    if (!invocation->last_job || (invocation->options[OPTION_JSON] && !is_asked))
        return EXIT_DONE;
    if (searches_fetch(invocation, invocation->last_job, &search, &fault) < 0)
        return is_asked ? complain(&fault) : EXIT_DONE;
    print_search(invocation, search);
    if (t4)
        code = t4_write(search, t4);
    if (!report)
        return code;
    json_array_append(invocation->reported, search);
    return report_write(invocation, invocation->reported, NULL, false, report) ?: code;
}

enum exit_code trials_complain(struct invocation *invocation, const struct fault *fault)
{
    const enum exit_code code = complain(fault);

    if (code == EXIT_FAILED)
        trials_show(invocation);
    return code;
}
