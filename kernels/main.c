/* paramd-worker: the only program of paramd's that loads a GPU driver. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "kernels/base/event.h"
#include "kernels/compile.h"
#include "kernels/list_devices.h"
#include "kernels/trial/member.h"
#include "kernels/tune/tune.h"
#include "kernels/verify.h"
#include "kernels/workload/tune_calls.h"

/* Each sends its events, up to and including the last. */
static const struct job_command {
    const char *name;
    void (*run)(json_t *order);
    int (*lend_rig)(json_t *order, const struct rig_borrower *borrower, struct fault *fault);
} job_commands[] = {
    { "verify", verify, NULL },
    { "tune", tune, tune_lend_rig },
    { "tune-calls", tune_calls, tune_calls_lend_rig },
    { "compile", compile, NULL },
};

/* NVIDIA's driver keeps compiled kernels under $HOME, which a system service does not have. */
static void place_driver_cache(void)
{
    const char *cache = getenv("XDG_CACHE_HOME");
    AUTO_FREE char *path = NULL;

    if (!cache)
        return;
    path = memory_printf("%s/nvidia-compute", cache);
    setenv("CUDA_CACHE_PATH", path, false);
}

static const struct job_command *find_job_command(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(job_commands); i++)
        if (strcmp(job_commands[i].name, name) == 0)
            return &job_commands[i];
    return NULL;
}

static void run_job(const struct job_command *command)
{
    json_error_t error;
    json_auto_t *order = json_loadf(stdin, 0, &error);
    struct fault fault;

    if (!order) {
        fault_describe(&fault, FAULT_BAD_REQUEST, "the order is not JSON: %s", error.text);
        event_send_fault(&fault);
        return;
    }
    command->run(order);
}

static int lend_rig(const char *name, json_t *order, const struct rig_borrower *borrower,
                    struct fault *fault)
{
    const struct job_command *command = find_job_command(name);

    if (!command || !command->lend_rig)
        return fault_set(fault, FAULT_BAD_REQUEST, "%s is not a search", name);
    return command->lend_rig(order, borrower, fault);
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    const int backend = values_find(backend_names, BACKEND_COUNT, argc > 2 ? argv[2] : "");
    const struct job_command *command = find_job_command(name);

    /* A daemon that is killed outright cannot end us, and a kernel may be endless. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* Crashes are verdicts here, and a core dump would hold gigabytes of test data. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
    /* In a Slurm job the adapter may be preloaded, and it must not change what is being timed. */
    setenv("PARAMD_DISABLE", "1", true);
    place_driver_cache();
    if (strcmp(name, "assist") == 0) {
        member_run(argv[2], lend_rig);
    } else if (command) {
        event_open();
        run_job(command);
    } else if (strcmp(name, "probe") == 0 && backend >= 0) {
        event_open();
        list_devices((enum backend_kind)backend);
    } else {
        fputs("paramd-worker is started by paramd; see paramctl --help.\n", stderr);
        return 2;
    }
    /* Drivers and libraries tear each other down in no safe order. */
    _exit(EXIT_SUCCESS);
}
