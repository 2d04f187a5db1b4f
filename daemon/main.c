/* paramd: starting, signals, systemd's protocol, and stopping. */
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "daemon/daemon.h"
#include "daemon/fleet/routine.h"
#include "daemon/fleet/waits.h"
#include "daemon/log.h"
#include "daemon/options.h"
#include "daemon/rpc/methods.h"
#include "daemon/state/holds.h"
#include "daemon/state/usage.h"
#include "proto/systemd.h"
#include "tables/base/document.h"
#include "tables/base/paths.h"

enum {
    MAX_CONNECTIONS = 16384,
    RESERVED_DESCRIPTORS = 64, /* for files, the database and workers, however many clients come */
};

static struct daemon the_daemon;
static uv_signal_t signals[3];
static uv_timer_t watchdog;

static size_t raise_descriptor_limit(size_t tenants)
{
    const size_t reserved = RESERVED_DESCRIPTORS + 2 * tenants; /* a socket and its lock */
    struct rlimit limit = { 0 };

    getrlimit(RLIMIT_NOFILE, &limit);
    /* All of it: descriptors that clients were sent and have not read count against it too. */
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    return MIN(MAX_CONNECTIONS, limit.rlim_cur - MIN(reserved, limit.rlim_cur / 2));
}

/* The loop ends by itself once the workers are reaped and the disk thread has written everything.
 */
static void stop(struct daemon *daemon)
{
    systemd_notify("STOPPING=1");
    daemon->server.is_stopping = true;
    listeners_stop(&daemon->listeners);
    reload_stop(&daemon->reload);
    upkeep_stop(&daemon->upkeep);
    probe_stop(&daemon->probe);
    jobs_cancel_all(&daemon->jobs);
    claims_stop(&daemon->claims);
    fleet_stop(&daemon->fleet);
    peers_finish(&daemon->server);
    uv_close((uv_handle_t *)&watchdog, NULL);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        uv_unref((uv_handle_t *)&signals[i]);
}

static void on_signal(UNUSED uv_signal_t *handle, int number)
{
    if (the_daemon.server.is_stopping)
        return;
    if (number == SIGHUP) {
        reload_everything(&the_daemon.reload, NULL);
        probe_run(&the_daemon.probe);
    } else {
        stop(&the_daemon);
    }
}

static void handle_signals(uv_loop_t *loop)
{
    static const int numbers[COUNT_OF(signals)] = { SIGHUP, SIGINT, SIGTERM };

    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a file size limit is then a failed write, like a full disk */
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        uv_signal_init(loop, &signals[i]);
        uv_signal_start(&signals[i], on_signal, numbers[i]);
    }
}

static void on_watchdog(UNUSED uv_timer_t *timer)
{
    systemd_notify("WATCHDOG=1");
}

static void announce(struct daemon *daemon)
{
    const json_int_t rows = document_integer(daemon->snapshot->report, "rows");
    const uint64_t microseconds = systemd_watchdog_period();

    uv_timer_init(&daemon->loop, &watchdog);
    if (microseconds > 0)
        uv_timer_start(&watchdog, on_watchdog, 0, MAX(microseconds / 3000, 1));
    log_line(LOG_INFO, "serving %lld rows on %s", rows,
             daemon->listeners.items[0].address.sun_path);
    systemd_notify("READY=1");
}

static void on_hardware_change(void *probe)
{
    probe_run(probe);
}

static void on_client_gone(struct peer *peer)
{
    rpc_abandon_all(peer);
    waits_end(&peer->server->daemon->fleet, peer, 0);
    claims_abandon(&peer->server->daemon->claims, peer);
}

static void start(struct daemon *daemon, const struct options *options)
{
    const struct hardware_watch hardware = { probe_signature, on_hardware_change, &daemon->probe };
    struct server *server = &daemon->server;

    server->loop = &daemon->loop;
    server->dispatch = methods_dispatch;
    server->abandon_rpcs = on_client_gone;
    server->daemon = daemon;
    server->stats.started = time(NULL);
    users_init(&server->users, raise_descriptor_limit(options->tenant_count));
    fairness_start(&server->fairness, &daemon->loop, &server->users);

    reload_start(&daemon->reload, &daemon->loop, &daemon->disk, hardware);
    disk_start(&daemon->disk, server, &daemon->snapshot);
    upkeep_start(&daemon->upkeep, &daemon->disk);
    lanes_start(&daemon->lanes, &daemon->loop, options->cache, options->cache_bytes);
    fleet_start(&daemon->fleet, &options->fleet, &daemon->disk, &daemon->lanes);

    daemon->launcher = (struct launcher){ &daemon->loop, paths_helper_program("paramd-worker") };
    jobs_init(&daemon->jobs, &daemon->disk, &daemon->launcher,
              holds_load(daemon->disk.state.store.directory));
    probe_start(&daemon->probe, server, &daemon->disk, &daemon->launcher, options->probe_seconds);
    listeners_start(&daemon->listeners, server);
    if (options->idle_seconds > 0)
        on_demand_start(&daemon->on_demand, &daemon->disk, &daemon->jobs,
                        daemon->listeners.items[0].address.sun_path, options->idle_seconds);
}

static int take_state(struct state *state, const struct options *options, struct fault *fault)
{
    if (options->idle_seconds == 0)
        return state_init(state, options->state, fault);
    on_demand_init_state(state, options->state);
    return 0;
}

static void release(struct daemon *daemon)
{
    fleet_free(&daemon->fleet);
    disk_free(&daemon->disk);
    ledger_free(&daemon->lanes.cache.ledger);
    ranking_free(&daemon->ranking);
    msgpack_zone_destroy(&daemon->server.zone);
    jobs_free(&daemon->jobs);
    free(daemon->launcher.path);
    free(daemon->listeners.items);
}

int main(int argc, char **argv)
{
    struct daemon *daemon = &the_daemon;
    struct options options;
    struct fault fault;

    log_init();
    options_parse(&options, &daemon->disk.sources, argc, argv);
    setenv("UV_THREADPOOL_SIZE", "1", true); /* the disk thread is its only user */
    if (uv_loop_init(&daemon->loop) < 0 ||
        !msgpack_zone_init(&daemon->server.zone, MSGPACK_ZONE_CHUNK_SIZE)) {
        log_line(LOG_ERR, "cannot start: %m");
        return EXIT_FAILURE;
    }
    handle_signals(&daemon->loop);

    /* First, so that clients wait in the backlog while the tables load. */
    if (take_state(&daemon->disk.state, &options, &fault) < 0 ||
        listeners_open(&daemon->listeners, options.socket, options.tenants, options.tenant_count,
                       &fault) < 0) {
        log_line(LOG_ERR, "%s", fault.message);
        state_free(&daemon->disk.state);
        return EXIT_FAILURE;
    }
    if (generation_init(&daemon->server.generation, &fault) < 0)
        log_line(LOG_WARNING, "%s", fault.message);
    start(daemon, &options);
    announce(daemon);

    uv_run(&daemon->loop, UV_RUN_DEFAULT);
    peers_close(&daemon->server);
    uv_run(&daemon->loop, UV_RUN_DEFAULT);
    usage_save_last(&daemon->disk);
    holds_flush(&daemon->disk.state);
    release(daemon);
    free(options.tenants);
    free(options.cache);
    return EXIT_SUCCESS;
}
