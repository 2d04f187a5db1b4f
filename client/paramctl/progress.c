#include "client/paramctl/progress.h"

#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "client/paramctl/print.h"
#include "client/paramctl/remote.h"
#include "proto/worker_kernel.h"
#include "tables/base/document.h"
#include "tables/base/text.h"

struct progress {
    const char *title;
    double budget;          /* or zero */
    json_int_t most_trials; /* or zero */
    bool has_warned_unsaved;
    int64_t began; /* zero while it is queued */
    json_t *summary, *started, *phase;
    double best_ms, best_rate; /* zero until a trial has passed */
    json_int_t job, trials, failures;
};

void progress_erase(void)
{
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
}

void progress_draw(const char *format, ...)
{
    struct winsize terminal = { 0 };
    char line[512];
    va_list arguments;

    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal) < 0)
        return;
    va_start(arguments, format);
    vsnprintf(line, sizeof(line), format, arguments);
    va_end(arguments);
    progress_erase();
    fprintf(stderr, "%.*s", (terminal.ws_col ?: 80) - 1, text_make_printable(line));
}

static bool is_named(const json_t *event, const char *name)
{
    return document_has_text(event, "event", name);
}

void progress_show_note(const json_t *event)
{
    if (!is_named(event, WORKER_EVENT_NOTE) && !is_named(event, "queued"))
        return;
    progress_erase();
    note("%s", document_text(event, "message") ?: "queued behind another job on this device");
}

static void draw(const struct progress *progress)
{
    const double elapsed = (double)(deadline_after(0) - progress->began) / 1000;
    const char *phase = document_text(progress->phase, "message");
    struct fault line; /* for its bounded appending */

    fault_describe(&line, 0, "%s:", document_text(progress->summary, "kernel") ?: progress->title);
    if (!progress->began)
        fault_append(&line, " waiting for the device");
    if (progress->began && progress->budget > 0)
        fault_append(&line, " %.0f s left, %s", MAX(0, progress->budget - elapsed),
                     show_amount(progress->trials, "trial"));
    else if (progress->began && progress->most_trials > 0)
        fault_append(&line, " %lld of %s", progress->trials,
                     show_amount(progress->most_trials, "trial"));
    if (progress->failures)
        fault_append(&line, " (%lld failed)", progress->failures);
    if (progress->best_ms > 0)
        fault_append(&line, ", best %s",
                     show_speed(progress->best_ms, progress->best_rate,
                                document_text(progress->started, "unit")));
    if (phase)
        fault_append(&line, "%s %s", progress->budget > 0 || progress->most_trials ? ";" : "",
                     phase);
    progress_draw("%s", line.message);
}

static void keep(json_t **held, json_t *event)
{
    json_decref(*held);
    *held = json_incref(event);
}

static void count_trial(struct progress *progress, json_t *event)
{
    struct tune_trial trial;
    struct fault ignored;

    progress->trials++;
    if (tune_trial_decode(&trial, event, NULL, &ignored) < 0 || trial.verdict != VERDICT_PASSED) {
        progress->failures++;
    } else if (progress->best_ms == 0 || trial.ms < progress->best_ms) {
        progress->best_ms = trial.ms;
        progress->best_rate = trial.rate;
    }
    if (document_text(event, "not_saved") && !progress->has_warned_unsaved) {
        progress_erase();
        note("trials are not being saved: %s", document_text(event, "not_saved"));
        progress->has_warned_unsaved = true;
    }
}

/* The first event that a watcher gets says what the job is, and how far it has come. */
static void catch_up(struct progress *progress, json_t *summary)
{
    const json_int_t began = document_integer(summary, "began");

    keep(&progress->summary, summary);
    progress->budget = document_number(summary, "budget");
    progress->trials = document_integer(summary, "trials");
    if (began)
        progress->began = deadline_after((began - time(NULL)) * 1000);
}

static void on_progress(void *context, json_t *event)
{
    struct progress *progress = context;

    progress->job = document_integer(event, "job") ?: progress->job;
    if (is_named(event, "running"))
        progress->began = deadline_after(0);
    else if (is_named(event, WORKER_EVENT_STARTED))
        keep(&progress->started, event);
    else if (is_named(event, WORKER_EVENT_PROGRESS))
        keep(&progress->phase, event);
    else if (is_named(event, WORKER_EVENT_TRIAL))
        count_trial(progress, event);
    if (json_object_get(event, "state"))
        catch_up(progress, event);
    progress_show_note(event);
    draw(progress);
}

int progress_run_job(struct invocation *invocation, const char *method, json_t *arguments,
                     const char *title, json_t **result, struct fault *fault)
{
    struct progress progress = {
        .title = title,
        .job = document_integer(arguments, "job"),
        .budget = document_number(arguments, "budget"),
        .most_trials = document_integer(arguments, "trials"),
    };
    const struct progress_listener listener = { on_progress, &progress };
    uint32_t id;
    const int r = remote_send(invocation, method, arguments, true, fault)
                      ?: remote_receive(invocation, &listener, &id, result, fault);

    progress_erase();
    invocation->last_job = progress.job;
    if (r == 0 && document_text(*result, "usage_warning"))
        note("%s", document_text(*result, "usage_warning"));
    json_decref(progress.summary);
    json_decref(progress.started);
    json_decref(progress.phase);
    return r;
}

bool progress_show_detached(const struct invocation *invocation, json_t *result)
{
    if (!document_flag(result, "detached"))
        return false;
    if (invocation->options[OPTION_JSON])
        print_json(result);
    else
        printf("%lld\n", document_integer(result, "job"));
    return true;
}
