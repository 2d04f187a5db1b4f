/* paramd-worker: the only program of paramd's that loads a GPU driver. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "kernels/backend/probe.h"
#include "kernels/event.h"
#include "kernels/run/library.h"
#include "kernels/tune/tune.h"
#include "kernels/verify.h"

static json_t *probe_opencl_and_libraries(void)
{
    json_t *listing = probe_opencl(), *versions = json_object();
    struct fault ignored;

    for (const struct library *library = library_first(); library; library = library->next) {
        char *version = library->version(&ignored);

        if (version)
            json_object_set_new(versions, library->name, event_text(version));
        free(version);
    }
    json_object_set_new(listing, "libraries", versions);
    return listing;
}

/* NVIDIA's driver keeps compiled kernels under $HOME, which a system service does not have. */
static void place_driver_cache(void)
{
    const char *cache = getenv("XDG_CACHE_HOME");
    char *path;

    if (!cache)
        return;
    path = memory_printf("%s/nvidia-compute", cache);
    setenv("CUDA_CACHE_PATH", path, false);
    free(path);
}

static void do_job(void (*action)(struct device_job *job))
{
    struct failure failure = { 0 };
    struct device_job job = { 0 };

    /* Crashes are verdicts here, and a core dump would hold gigabytes of test data. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
    place_driver_cache();
    if (device_job_read(&job, stdin, &failure) == 0)
        action(&job);
    else if (action == verify && failure.verdict == VERDICT_UNSUPPORTED)
        event_send("result", failure_to_json(&failure));
    else
        event_send_fault(&failure.fault);
    device_job_free(&job);
}

int main(int argc, char **argv)
{
    const char *command = argc > 1 ? argv[1] : "", *backend = argc > 2 ? argv[2] : "";

    /* A daemon that is killed outright cannot end us, and a kernel may be endless. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    event_open();
    if (strcmp(command, "probe") == 0 && strcmp(backend, "opencl") == 0) {
        event_send("result", probe_opencl_and_libraries());
    } else if (strcmp(command, "probe") == 0 && strcmp(backend, "cuda") == 0) {
        event_send("result", probe_cuda());
    } else if (strcmp(command, "verify") == 0) {
        do_job(verify);
    } else if (strcmp(command, "tune") == 0) {
        do_job(tune);
    } else {
        fputs("paramd-worker is started by paramd; see paramctl --help.\n", stderr);
        return 2;
    }
    /* Drivers and CLBlast tear each other down in no safe order. */
    _exit(EXIT_SUCCESS);
}
