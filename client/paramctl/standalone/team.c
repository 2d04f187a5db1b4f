#include "client/paramctl/standalone/team.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "client/paramctl/standalone/private_daemon.h"
#include "proto/worker_team.h"
#include "tables/base/paths.h"

bool team_is_asked(const struct invocation *invocation)
{
    return invocation->options[OPTION_SLURM] || invocation->options[OPTION_GPUS];
}

static enum exit_code set_device_count(const char *text)
{
    char *end, number[24];
    long count = strtol(text, &end, 10);

    if (strcmp(text, "all") == 0)
        count = TEAM_MAX_MEMBERS;
    else if (*end || count < 1 || count > TEAM_MAX_MEMBERS)
        return misuse("--gpus takes a number from 1 to %d, or all", TEAM_MAX_MEMBERS);
    snprintf(number, sizeof(number), "%ld", count);
    setenv(TEAM_VARIABLE, number, true);
    return EXIT_DONE;
}

enum exit_code team_prepare(const struct invocation *invocation)
{
    const char *const *options = invocation->options;

    if (options[OPTION_SLURM] && options[OPTION_GPUS])
        return misuse("give --slurm or --gpus, not both; Slurm decides which GPUs a job has");
    if (options[OPTION_SLURM] && !getenv("SLURM_JOB_ID"))
        return misuse("--slurm needs an allocation; run this in a script for sbatch");
    if (options[OPTION_USAGE])
        return misuse("a search on many devices runs as you, and has no recorded calls; give it "
                      "the output of `paramctl usage --json` with --calls");
    if (!options[OPTION_OUTPUT])
        return misuse("a search on many devices needs --output FILE for its result");
    if (options[OPTION_GPUS])
        return set_device_count(options[OPTION_GPUS]);
    setenv(TEAM_VARIABLE, TEAM_SLURM, true);
    return EXIT_DONE;
}

/* Daemons pass over a name that starts with a dot, so the output may be among their tables. */
static char *state_path(const struct invocation *invocation, const char *shape)
{
    const char *output = invocation->options[OPTION_OUTPUT], *name = basename(output);
    const char *const subject[] = { invocation->operands[1], shape,
                                    invocation->options[OPTION_PRECISION],
                                    invocation->options[OPTION_CALLS] };
    map_key key = KEY_START;

    for (size_t i = 0; i < COUNT_OF(subject); i++)
        key = key_add_text(key, subject[i]);
    return memory_printf("%.*s.%s.search/%016" PRIx64, (int)(name - output), output, name, key);
}

/* The daemon's own lock also works between nodes, but its message is about daemons. */
int team_state_open(struct team_state *state, const struct invocation *invocation,
                    struct fault *fault)
{
    *state =
        (struct team_state){ state_path(invocation, invocation->options[OPTION_SHAPE]), -1, false };
    if (!paths_make_directory(state->path) ||
        (state->lock = open(state->path, O_DIRECTORY | O_CLOEXEC)) < 0)
        return fault_set(fault, FAULT_STORAGE, "cannot make %s: %m", state->path);
    if (flock(state->lock, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        return fault_set(fault, FAULT_BUSY,
                         "the same search is running already, in %s; run paramctl once, and not "
                         "under srun",
                         state->path);
    return 0;
}

/* Other searches for the same output may have directories beside it. */
static void remove_state(const struct invocation *invocation, const char *shape)
{
    AUTO_FREE char *path = state_path(invocation, shape);

    private_daemon_remove_folder(path);
    *strrchr(path, '/') = '\0';
    rmdir(path);
}

void team_state_close(struct team_state *state, struct invocation *invocation, enum exit_code code)
{
    const bool is_finished =
        code == EXIT_DONE && ++invocation->finished_shapes >= invocation->shape_count;

    if (is_finished || state->is_empty)
        remove_state(invocation, invocation->options[OPTION_SHAPE]);
    for (size_t i = 0; is_finished && i < invocation->shape_count; i++)
        remove_state(invocation, invocation->shapes[i]);
    if (state->lock >= 0)
        close(state->lock);
    free(state->path);
}
