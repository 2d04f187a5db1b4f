#include "client/paramctl/commands/compile.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/worker_kernel.h"
#include "tables/base/document.h"
#include "tables/base/paths.h"
#include "tables/base/text.h"

/* Through files, so that neither side waits for the other. Drivers' chatter is dropped. */
static int spawn_worker(int order, int events, struct fault *fault)
{
    char *words[] = { paths_helper_program("paramd-worker"), "compile", NULL };
    posix_spawn_file_actions_t actions;
    pid_t worker;
    int error;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, order, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, events, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    error = posix_spawn(&worker, words[0], &actions, NULL, words, environ);
    if (error)
        fault_describe(fault, FAULT_SYSTEM, "cannot run %s: %s", words[0], strerror(error));
    else
        waitpid(worker, NULL, 0);
    posix_spawn_file_actions_destroy(&actions);
    free(words[0]);
    return error ? -1 : 0;
}

/* The worker's one event, or NULL. */
static json_t *ask_worker(const struct description *description, struct fault *fault)
{
    const struct loaded_description loaded = loaded_description_of(description);
    const int order = memfd_create("order", MFD_CLOEXEC);
    const int events = memfd_create("events", MFD_CLOEXEC);
    json_auto_t *encoded = loaded_description_encode(&loaded);
    json_t *event = NULL;

    fault_describe(fault, FAULT_SYSTEM, "the worker ended without an answer");
    if (json_dumpfd(encoded, order, 0) == 0 && lseek(order, 0, SEEK_SET) == 0 &&
        spawn_worker(order, events, fault) == 0 && lseek(events, 0, SEEK_SET) == 0)
        event = json_loadfd(events, 0, NULL);
    close(events);
    close(order);
    return event;
}

static void add_errors(const char *path, const struct compile_result *result, json_t *errors)
{
    AUTO_FREE char *first = memory_printf("%s: %s", path, result->detail);
    char *log = memory_printf("%s", result->log ?: ""), *rest = log;

    json_array_append_new(errors, json_string(text_scrub(first)));
    for (const char *line; (line = strtok_r(rest, "\n", &rest));)
        json_array_append_new(errors, json_sprintf("  %s", line));
    free(log);
}

void compile_description(const struct description *description, json_t *findings, json_t *errors)
{
    struct compile_result result = { 0 };
    json_auto_t *event = NULL;
    struct fault fault;

    if (!description->run || description->run->launch.count == 0)
        return;
    event = ask_worker(description, &fault);
    if (!event || compile_result_decode(&result, event, NULL, &fault) < 0)
        result = (struct compile_result){ .detail = text_scrub(fault.message) };
    if (!result.backend)
        json_object_set_new(findings, "not_compiled",
                            json_string(result.detail ?: document_text(event, "message")));
    else if (result.detail)
        add_errors(description->path, &result, errors);
    else
        json_object_set_new(findings, "compiled", json_string(result.backend));
}
