/* A library that a user names must not be loaded with the daemon's rights. So a private daemon
 * searches, as the user, and the real one is only given the winners to keep for that user. */
#include "client/paramctl/commands/tune_seen.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "client/paramctl/commands/call_gains.h"
#include "client/paramctl/commands/call_list.h"
#include "client/paramctl/progress.h"
#include "client/paramctl/remote.h"
#include "client/paramctl/standalone/device_turn.h"
#include "client/paramctl/standalone/private_daemon.h"
#include "tables/base/document.h"
#include "tables/base/memory.h"
#include "tables/formats/writers.h"

enum {
    MAX_CALLS = 400, /* a winner, with its evidence at each call, must fit one request */
};

struct search {
    const char *library, *device;
    json_t *counts;
    double budget;

    json_t *result;  /* of the job */
    json_t *winners; /* as a table file */
    json_t *subject; /* see call_gains_show */
};

static void search_clear(struct search *search)
{
    json_decref(search->result);
    json_decref(search->winners);
    json_decref(search->subject);
}

/* The search should know what is banned, and race what the calls get now. */
static int brief(struct invocation *real, struct invocation *private,
                 const struct private_daemon *daemon, struct fault *fault)
{
    AUTO_FREE char *path =
        memory_printf("/proc/self/fd/%d/tables/paramctl-tune.json", daemon->folder);
    json_auto_t *known = NULL, *reloaded = NULL;

    if (remote_ask(real, "export", NULL, &known, fault) < 0)
        return -1;
    connection_close(&real->connection); /* the daemon may restart during the search */
    if (write_table_to_path(path, known, fault) < 0)
        return -1;
    return remote_ask(private, "reload", NULL, &reloaded, fault);
}

static int run_job(struct invocation *private, struct search *search, struct fault *fault)
{
    json_auto_t *arguments =
        json_pack("{ss so sf}", "device", search->device, "calls",
                  call_list_costliest(search->counts, MAX_CALLS), "budget", search->budget);
    const int turn = device_turn_take(private);
    const int r =
        progress_run_job(private, "tune_calls", arguments, "calls", &search->result, fault);

    if (turn >= 0)
        close(turn);
    if (r == 0 && document_text(search->result, "not_saved"))
        return fault_set(fault, FAULT_STORAGE, "%s", document_text(search->result, "not_saved"));
    return r ?: remote_ask(private, "export", NULL, &search->winners, fault);
}

/* The real daemon may know neither this library nor this device. */
static int identify_subject(struct invocation *private, struct search *search, struct fault *fault)
{
    json_auto_t *question = json_pack("{ss ss}", "device", search->device, "call",
                                      json_object_iter_key(json_object_iter(search->counts))),
                *choice = NULL;
    const json_t *identity;

    if (remote_ask(private, "choose", question, &choice, fault) < 0)
        return -1;
    identity = json_object_get(choice, "identity");
    search->subject =
        json_pack("{ss ss* ss* ss* ss*}", "device", search->device, "vendor",
                  document_text(identity, "vendor"), "type", document_text(identity, "type"),
                  "arch", document_text(identity, "arch"), "library_version",
                  document_text(choice, "library_version"));
    return 0;
}

static int search_privately(struct invocation *real, struct search *search, struct fault *fault)
{
    struct private_daemon daemon;
    struct invocation private = {
        .options[OPTION_SOCKET] = daemon.socket,
        .operands = (char *[]){ (char *)search->device, NULL },
        .is_standalone = true,
        .connection = CONNECTION_CLOSED,
    };
    int r;

    setenv("PARAMD_CLBLAST", search->library, true);
    r = private_daemon_start(&daemon, NULL, NULL, fault);
    unsetenv("PARAMD_CLBLAST");
    if (r < 0)
        return -1;
    if (brief(real, &private, &daemon, fault) < 0 || run_job(&private, search, fault) < 0 ||
        identify_subject(&private, search, fault) < 0)
        r = -1;
    connection_close(&private.connection);
    private_daemon_stop(&daemon);
    return r;
}

static int keep(struct invocation *real, const char *kernel, const json_t *row, struct fault *fault)
{
    AUTO_FREE char *text = json_dumps(row, JSON_COMPACT | WRITE_FLAGS);
    json_auto_t *arguments = json_pack("{ss ss}", "kernel", kernel, "row", text), *reply = NULL;

    return remote_ask(real, "keep", arguments, &reply, fault);
}

static int ban(struct invocation *real, const char *device, const json_t *wrong,
               struct fault *fault)
{
    json_auto_t *row = json_pack(
        "{ss sO sO ss}", "device", device, "precision", json_object_get(wrong, "precision"),
        "params", json_object_get(wrong, "params"), "reason", "it gave wrong results");

    return keep(real, document_text(wrong, "kernel"), row, fault);
}

/* A row that the calls get, the user's or the node's, may have turned out to be wrong, as after a
 * change of driver. */
static int hand_over(struct invocation *real, const struct search *search, struct fault *fault)
{
    json_t *each, *row;
    size_t i, j;

    json_array_foreach(json_object_get(search->result, "wrong"), i, each)
        if (ban(real, search->device, each, fault) < 0)
            return fault_wrap(fault, "a wrong row is still served");
    json_array_foreach(json_object_get(search->winners, "tables"), i, each)
        json_array_foreach(json_object_get(each, "rows"), j, row)
            if (keep(real, document_text(each, "kernel"), row, fault) < 0)
                return fault_wrap(fault, "a winner was not kept");
    return 0;
}

static enum exit_code tune_on(struct invocation *real, const char *library, const char *device,
                              json_t *counts, double budget)
{
    AUTO(search_clear) struct search search = { library, device, counts, .budget = budget };
    struct fault fault;

    note("tuning the calls to %s on %s, for up to %.0f s", library, device, budget);
    if (search_privately(real, &search, &fault) < 0 || hand_over(real, &search, &fault) < 0 ||
        call_gains_show(real, search.subject, search.result, &fault) < 0)
        return complain(&fault);
    return EXIT_DONE;
}

/* Each search gets an equal share of the time that is left. */
enum exit_code tune_seen(struct invocation *invocation, json_t *libraries, double budget)
{
    const int64_t began = deadline_after(0);
    enum exit_code code = EXIT_DONE;
    const char *library, *device;
    json_t *devices, *counts;
    size_t waiting = 0;

    json_object_foreach(libraries, library, devices)
        waiting += json_object_size(devices);
    json_object_foreach(libraries, library, devices) {
        json_object_foreach(devices, device, counts) {
            const double left = budget - (double)(deadline_after(0) - began) / 1000;
            const double share = left / (double)waiting--;

            code = tune_on(invocation, library, device, counts, MAX(share, 1)) ?: code;
        }
    }
    return code;
}
