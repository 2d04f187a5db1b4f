#include "client/paramctl/standalone/team.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "client/paramctl/standalone/private_daemon.h"
#include "proto/worker_team.h"

bool team_is_asked(const struct invocation *invocation)
{
    return invocation->options[OPTION_SLURM] || invocation->options[OPTION_GPUS];
}

static enum exit_code set_device_count(const char *text)
{
    char *end, number[24];
    const long count = strcmp(text, "all") == 0 ? TEAM_MAX_MEMBERS : strtol(text, &end, 10);

    if (strcmp(text, "all") != 0 && (*end || count < 1 || count > TEAM_MAX_MEMBERS))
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
static char *searches_path(const struct invocation *invocation)
{
    const char *output = invocation->options[OPTION_OUTPUT], *name = basename(output);

    return memory_printf("%.*s.%s.search", (int)(name - output), output, name);
}

char *team_state_path(const struct invocation *invocation)
{
    static const enum option_id subject[] = { OPTION_SHAPE, OPTION_PRECISION, OPTION_CALLS };
    map_key key = key_add_text(KEY_START, invocation->operands[1]);
    char *searches = searches_path(invocation), *path;

    for (size_t i = 0; i < COUNT_OF(subject); i++)
        key = key_add_text(key, invocation->options[subject[i]]);
    path = memory_printf("%s/%016" PRIx64, searches, key);
    free(searches);
    return path;
}

void team_finish(struct invocation *invocation, enum exit_code code)
{
    char *searches;

    invocation->finished_shapes += code == EXIT_DONE;
    if (code != EXIT_DONE || invocation->finished_shapes < invocation->shape_count)
        return;
    searches = searches_path(invocation);
    private_daemon_remove_folder(searches);
    free(searches);
}
