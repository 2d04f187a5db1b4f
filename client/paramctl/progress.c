#include "client/paramctl/progress.h"

#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "client/paramctl/print.h"
#include "client/paramctl/remote.h"
#include "tables/base/document.h"

struct progress {
    const char *title;
    double budget; /* or zero */
    bool on_terminal, has_warned_unsaved;
    int64_t began; /* zero while it is queued */
    json_t *started, *phase, *best;
    json_int_t trials, failures;
};

static void erase_line(const struct progress *progress)
{
    if (progress->on_terminal)
        fputs("\r\033[K", stderr);
}

static void draw(const struct progress *progress)
{
    const double elapsed = (double)(deadline_after(0) - progress->began) / 1000;
    const char *phase = document_text(progress->phase, "message");
    struct winsize terminal = { 0 };
    struct fault line; /* for its bounded appending */

    fault_describe(&line, 0, "%s:", progress->title);
    if (!progress->began)
        fault_append(&line, " waiting for the device");
    if (progress->began && progress->budget > 0)
        fault_append(&line, " %.0f s left, %s", MAX(0, progress->budget - elapsed),
                     show_amount(progress->trials, "trial"));
    if (progress->failures)
        fault_append(&line, " (%lld failed)", progress->failures);
    if (progress->best)
        fault_append(&line, ", best %s",
                     show_speed(progress->best, document_text(progress->started, "unit")));
    if (phase)
        fault_append(&line, "%s %s", progress->budget > 0 ? ";" : "", phase);
    ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal);
    erase_line(progress);
    fprintf(stderr, "%.*s", (terminal.ws_col ?: 80) - 1, print_make_safe(line.message));
}

static void keep(json_t **held, json_t *event)
{
    json_decref(*held);
    *held = json_incref(event);
}

static void count_trial(struct progress *progress, json_t *trial)
{
    const bool passed = strcmp(document_text(trial, "verdict") ?: "", "passed") == 0;

    progress->trials++;
    progress->failures += !passed;
    if (passed &&
        (!progress->best || document_number(trial, "ms") < document_number(progress->best, "ms")))
        keep(&progress->best, trial);
    if (document_text(trial, "not_saved") && !progress->has_warned_unsaved) {
        erase_line(progress);
        note("trials are not being saved: %s", document_text(trial, "not_saved"));
        progress->has_warned_unsaved = true;
    }
}

static void on_progress(void *context, json_t *event)
{
    const char *name = document_text(event, "event") ?: "";
    struct progress *progress = context;

    if (strcmp(name, "running") == 0) {
        progress->began = deadline_after(0);
    } else if (strcmp(name, "started") == 0) {
        keep(&progress->started, event);
    } else if (strcmp(name, "progress") == 0) {
        keep(&progress->phase, event);
    } else if (strcmp(name, "trial") == 0) {
        count_trial(progress, event);
    } else if (strcmp(name, "note") == 0 || strcmp(name, "queued") == 0) {
        erase_line(progress);
        note("%s", document_text(event, "message") ?: "queued behind another job on this device");
    }
    if (progress->on_terminal)
        draw(progress);
}

int progress_run_job(struct invocation *invocation, const char *method, json_t *arguments,
                     const char *title, json_t **result, struct fault *fault)
{
    struct progress progress = {
        .title = title,
        .budget = document_number(arguments, "budget"),
        .on_terminal = isatty(STDERR_FILENO),
    };
    const struct progress_listener listener = { on_progress, &progress };
    const int r = remote_call(invocation, method, arguments, &listener, result, fault);

    erase_line(&progress);
    json_decref(progress.started);
    json_decref(progress.phase);
    json_decref(progress.best);
    return r;
}
