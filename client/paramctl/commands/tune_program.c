/* paramctl tune -- COMMAND: runs a program once, and tunes what it runs. */
#include <inttypes.h>
#include <sys/random.h>
#include <unistd.h>

#include "client/clblast/settings.h"
#include "client/paramctl/autotune/tunings.h"
#include "client/paramctl/commands/program.h"
#include "client/paramctl/commands/run_summary.h"
#include "client/paramctl/commands/seen_calls.h"
#include "client/paramctl/commands/supervise.h"
#include "client/paramctl/commands/tune_seen.h"
#include "client/paramctl/options.h"
#include "client/paramctl/remote.h"
#include "tables/base/document.h"
#include "tables/base/memory.h"
#include "tables/values/owner.h"

enum {
    DEFAULT_BUDGET = 150,
    MAX_BUDGET = 7 * 24 * 3600, /* the daemon's, which would refuse only after the program's run */
};

struct tuning {
    char id[17]; /* marks the Triton records that this run adds to */
    double budget;
    int summary; /* the file in which the adapters say what they saw */
};

static int read_budget(const struct invocation *invocation, double *budget, struct fault *fault)
{
    json_auto_t *arguments = NULL;

    if (options_to_arguments(invocation, NULL, NULL, &arguments, fault) < 0)
        return -1;
    *budget =
        invocation->options[OPTION_BUDGET] ? document_number(arguments, "budget") : DEFAULT_BUDGET;
    if (*budget > 0 && *budget <= MAX_BUDGET)
        return 0;
    return fault_set(fault, FAULT_BAD_REQUEST, "--budget must be above 0 and at most %d seconds",
                     MAX_BUDGET);
}

/* The user should learn now, and not after the program has run, that nothing would be kept. */
static int check_can_keep(struct invocation *invocation, struct fault *fault)
{
    json_auto_t *hello = NULL;

    if (settings()->mode == MODE_OFF)
        return fault_set(fault, FAULT_DENIED, "nothing can be tuned while PARAMD_DISABLE is set");
    if (settings()->mode == MODE_OBSERVE)
        return fault_set(fault, FAULT_DENIED,
                         "nothing can be tuned here, since an outer `paramctl run` or a prolog "
                         "has asked only to observe");
    if (remote_ask(invocation, "hello", NULL, &hello, fault) < 0)
        return -1;
    connection_close(&invocation->connection); /* the daemon may restart while the program runs */
    if (owner_is_guest(document_text(hello, "user")))
        return fault_set(fault, FAULT_DENIED,
                         "the daemon cannot trust a uid from your container, so it would keep "
                         "nothing that you tune; ask for a tenant's socket");
    return 0;
}

/* Tells the adapters to tune. */
static int announce(const struct invocation *invocation, struct tuning *tuning, struct fault *fault)
{
    AUTO_FREE char *setting = NULL;
    uint64_t random;

    tuning->summary = run_summary_open();
    if (tuning->summary < 0 || getrandom(&random, sizeof(random), 0) < 0)
        return fault_set(fault, FAULT_SYSTEM, "cannot watch the program: %m");
    snprintf(tuning->id, sizeof(tuning->id), "%016" PRIx64, random);
    setting = memory_printf("%s %g %d", tuning->id, tuning->budget,
                            !!invocation->options[OPTION_ALLOW_ROUNDING]);
    setenv(SETTING_TUNE, setting, true);
    return 0;
}

static enum exit_code conclude(struct invocation *invocation, const struct tuning *tuning,
                               int status)
{
    json_auto_t *calls = seen_calls_read(tuning->summary);
    struct fault fault;
    const int tables = tunings_print(invocation, tuning->id, &fault);

    if (tables < 0)
        return complain(&fault);
    fflush(stdout);
    if (calls)
        return tune_seen(invocation, calls, tuning->budget);
    if (tables > 0 || program_did_not_start(status))
        return EXIT_DONE;
    if (lseek(tuning->summary, 0, SEEK_END) == 0)
        note("the program used neither Triton nor CLBlast, so there was nothing to tune");
    else
        note("no Triton launch or CLBlast call was seen, so there was nothing to tune");
    return EXIT_DONE;
}

enum exit_code tune_program(struct invocation *invocation)
{
    struct tuning tuning;
    enum exit_code code;
    struct fault fault;
    pid_t program;
    int status;

    program_prepare(invocation);
    if (read_budget(invocation, &tuning.budget, &fault) < 0 ||
        check_can_keep(invocation, &fault) < 0 || announce(invocation, &tuning, &fault) < 0)
        return complain(&fault);
    program = supervise_fork();
    if (program < 0) {
        note("cannot start %s: %m", invocation->operands[0]);
        return EXIT_FAILED;
    }
    if (program == 0)
        return program_execute(invocation);
    status = supervise_wait(program);
    supervise_end();
    code = conclude(invocation, &tuning, status);
    if (status == 0)
        return code;
    supervise_exit(status);
}
