/* Stands in for paramd-worker, to test the daemon's queue on two GPUs that are not here. The "n" of
 * the job's shape chooses a script. The real worker has tests of its own.
 *
 * $DRIVER and $LIBRARY are the versions that it reports, and $MEMORY_GIB is each GPU's memory. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "kernels/base/device_lock.h"
#include "kernels/base/event.h"
#include "proto/worker_kernel.h"

enum script {
    SCRIPT_ENDLESS = 1, /* and has a child; a note gives both process ids */
    SCRIPT_WRONG,       /* unless $FIXED is set */
    SCRIPT_NO_MEMORY,
    SCRIPT_GARBLED,
    SCRIPT_KILLED,
    SCRIPT_CRASH,
    SCRIPT_CRASH_IN_REFERENCE,
    SCRIPT_UNKNOWN_VERDICT,
    SCRIPT_PAUSE, /* a note gives its process id, and it goes on at SIGUSR1 */
    SCRIPT_PAUSE_WITH_LOCK,
    SCRIPT_NO_MEMORY_IF_SHARED,
    SCRIPT_CRASH_THEN_NO_START, /* when it is run again, it crashes before it has started */
};

enum {
    ENDLESS_BUDGET = 600,
};

static const char *setting_of(const char *variable, const char *fallback)
{
    return getenv(variable) ?: fallback;
}

static struct listed_device gpu(const char *name, int64_t index)
{
    const struct device_facts facts = {
        .name = name,
        .vendor = "Acme",
        .type = DEVICE_GPU,
        .driver = setting_of("DRIVER", "1"),
        .memory_bytes = strtoll(setting_of("MEMORY_GIB", "80"), NULL, 10) << 30,
    };

    return (struct listed_device){ facts, index };
}

static void probe(const char *backend)
{
    struct listed_device devices[] = { gpu("Acme One", 0), gpu("Acme Two", 1) };
    json_auto_t *libraries = json_pack("{ss}", "clblast", setting_of("LIBRARY", "1.5.3"));
    struct worker_listing listing = { 0 };

    if (strcmp(backend, "opencl") == 0)
        listing = (struct worker_listing){ { devices, COUNT_OF(devices) }, .libraries = libraries };
    event_send(WORKER_EVENT_RESULT, worker_listing_encode(&listing));
}

static struct kernel_setting setting(void)
{
    return (struct kernel_setting){
        "library",
        "opencl",
        setting_of("LIBRARY", "1.5.3"),
        { .count = 1, .names = { "n" }, .numbers = { 1000 } },
    };
}

static enum script script_of(const struct kernel_order *order)
{
    const int at = values_find(order->shape.names, order->shape.count, "n");

    return at < 0 ? 0 : (enum script)order->shape.numbers[at];
}

static _Noreturn void never_end(void)
{
    const pid_t child = fork();

    if (child > 0)
        event_say(WORKER_EVENT_NOTE, "%d %d", getpid(), child);
    sleep(600);
    _exit(EXIT_FAILURE);
}

static void await_signal(void)
{
    sigset_t signals;
    int number;

    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    event_say(WORKER_EVENT_NOTE, "%d", getpid());
    sigwait(&signals, &number);
}

/* Returns only if the job is to go on to its result. */
static void follow(enum script script)
{
    struct fault fault;

    switch (script) {
    case SCRIPT_ENDLESS:
        never_end();
    case SCRIPT_NO_MEMORY:
        event_send_fault(&(struct fault){ FAULT_BUSY, "out of device memory" });
        break;
    case SCRIPT_GARBLED:
        event_send(WORKER_EVENT_NOTE, json_pack("{si}", "message", 4));
        break;
    case SCRIPT_KILLED:
        raise(SIGKILL);
        break;
    case SCRIPT_CRASH_IN_REFERENCE:
        event_send(WORKER_EVENT_REFERENCE,
                   worker_reference_encode(&(struct worker_reference){ true }));
        abort();
    case SCRIPT_CRASH:
    case SCRIPT_CRASH_THEN_NO_START:
        abort();
    case SCRIPT_UNKNOWN_VERDICT:
        event_send(WORKER_EVENT_RESULT, json_pack("{ss}", "verdict", "splendid"));
        break;
    case SCRIPT_PAUSE_WITH_LOCK:
        if (device_lock(&fault) < 0)
            break;
        await_signal();
        device_unlock();
        return;
    case SCRIPT_PAUSE:
        await_signal();
        return;
    default:
        return;
    }
    _exit(EXIT_SUCCESS);
}

/* With $SHOW_ORDER the result's log is the order, for tests of what the daemon asks for. */
static void verify(const struct verify_order *order)
{
    const enum script script = order->control ? 0 : script_of(&order->kernel);
    json_auto_t *encoded = verify_order_encode(order);
    struct verify_result result = { setting(), .verdict = VERDICT_PASSED };
    char *log = json_dumps(encoded, JSON_COMPACT);

    if (script == SCRIPT_CRASH_THEN_NO_START && order->failed_phase)
        abort();
    event_send(WORKER_EVENT_STARTED, kernel_setting_encode(&result.setting));
    follow(script == SCRIPT_NO_MEMORY_IF_SHARED && order->shares_device ? SCRIPT_NO_MEMORY
                                                                        : script);
    if (script == SCRIPT_WRONG && !getenv("FIXED"))
        result.verdict = VERDICT_WRONG;
    if (getenv("SHOW_ORDER"))
        result.log = log;
    event_send(WORKER_EVENT_RESULT, verify_result_encode(&result));
    free(log);
}

static struct values xdot_params(int64_t wgs1)
{
    return (struct values){ .count = 2, .names = { "WGS1", "WGS2" }, .numbers = { wgs1, 1 } };
}

static _Noreturn void send_trials(void)
{
    for (int64_t count = 1;; count++) {
        const struct tune_trial trial = { xdot_params(count), .verdict = VERDICT_PASSED, .ms = 1 };

        event_send(WORKER_EVENT_TRIAL, tune_trial_encode(&trial));
        usleep(5000);
    }
}

/* The winner's WGS1 is the budget. $GAIN is its gain over the library's own choice. */
static void tune(const struct tune_order *order)
{
    const struct values winner = xdot_params((int64_t)order->budget);
    const struct tune_result result = {
        .started = { setting(), "GB/s", .work = 1 },
        .improved = true,
        .params = winner,
        .after = { winner, .ms = 1, .rate = 1 },
        .speedup = 2,
        .library = { "dot s 1000", 2, strtod(setting_of("GAIN", "2"), NULL) },
    };

    event_send(WORKER_EVENT_STARTED, tune_started_encode(&result.started));
    if (getenv("SHOW_ORDER"))
        event_say(WORKER_EVENT_NOTE, "to beat: %s",
                  order->incumbent_is_own ? "incumbent" : "library");
    follow(script_of(&order->kernel));
    if (order->budget == ENDLESS_BUDGET)
        send_trials();
    event_send(WORKER_EVENT_RESULT, tune_result_encode(&result));
}

int main(int argc, char **argv)
{
    json_t *encoded = json_loadf(stdin, 0, NULL);
    struct verify_order verify_order;
    struct tune_order tune_order;
    struct arena arena = { 0 };
    struct fault fault = { FAULT_BAD_REQUEST, "there is no such command" };

    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
    event_open();
    if (argc == 3 && strcmp(argv[1], "probe") == 0)
        probe(argv[2]);
    else if (argc == 2 && strcmp(argv[1], "verify") == 0 &&
             verify_order_decode(&verify_order, encoded, &arena, &fault) == 0)
        verify(&verify_order);
    else if (argc == 2 && strcmp(argv[1], "tune") == 0 &&
             tune_order_decode(&tune_order, encoded, &arena, &fault) == 0)
        tune(&tune_order);
    else
        event_send_fault(&fault);
    _exit(EXIT_SUCCESS);
}
