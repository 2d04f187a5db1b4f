#include "client/paramctl/remote.h"

#include <stdlib.h>

#include "client/paramctl/own_daemon.h"
#include "client/paramctl/print.h"
#include "proto/json.h"
#include "tables/base/document.h"

enum {
    PATIENCE_MS = 60 * 1000, /* a reload of very large tables takes seconds */
    TICK_MS = 250,
    PAGE_ITEMS = 2000,
};

static int64_t deadline_for(const struct invocation *invocation)
{
    return deadline_after(invocation->patience_ms ?: PATIENCE_MS);
}

static int connect_once(struct invocation *invocation, struct fault *fault)
{
    const char *path = invocation->options[OPTION_SOCKET], *named = path ?: getenv("PARAMD_SOCKET");
    int r;

    if (invocation->connection.socket.is_open)
        return 0;
    if (!path)
        own_daemon_attach(invocation->may_start_first_daemon);
    r = connection_open(&invocation->connection, path, deadline_for(invocation));
    if (r == PARAMD_EINVAL)
        return fault_set(fault, FAULT_BAD_REQUEST, "a socket's path must have 1 to 107 bytes");
    if (r < 0 && invocation->is_standalone)
        return fault_set(fault, FAULT_NO_DAEMON, "the private daemon has ended");
    if (r < 0)
        return fault_set(fault, FAULT_NO_DAEMON,
                         "no daemon at %s: %m. Start the system's with `sudo systemctl enable "
                         "--now paramd.socket`, or your own with `paramd &`. Where none is "
                         "installed or named, `paramctl run` and `tune` start one",
                         named && *named ? named : ADDRESS_SYSTEM);
    return 0;
}

static int send_request(struct invocation *invocation, const char *method, json_t *arguments,
                        bool wants_progress)
{
    json_auto_t *map = json_copy(arguments) ?: json_object();
    AUTO(buffer_free) struct buffer request = { 0 };

    if (wants_progress)
        json_object_set_new(map, "progress", json_true());
    message_begin_request(&request, ++invocation->last_id, method);
    pack_json(&request, map);
    return connection_send(&invocation->connection, &request, deadline_for(invocation));
}

static int await_reply(struct invocation *invocation, const struct progress_listener *listener,
                       struct message *message)
{
    for (;;) {
        const int r =
            connection_receive(&invocation->connection, message,
                               listener ? deadline_after(TICK_MS) : deadline_for(invocation));
        json_auto_t *event = NULL;

        if (!listener || (r == 0 ? message->kind == MESSAGE_REPLY : r != PARAMD_ETIMEOUT))
            return r;
        event = r == 0 ? object_to_json(message->body) : NULL;
        listener->on_progress(listener->context, event);
    }
}

static int hang_up(struct invocation *invocation, int error, struct fault *fault)
{
    const char *what = "sent a reply that cannot be read";

    if (error == PARAMD_ETIMEOUT)
        what = "does not answer";
    else if (error == PARAMD_ENODAEMON)
        what = "went away before it answered";
    connection_close(&invocation->connection);
    return fault_set(fault, FAULT_NO_DAEMON, "the daemon %s", what);
}

int remote_send(struct invocation *invocation, const char *method, json_t *arguments,
                bool wants_progress, struct fault *fault)
{
    int r;

    if (connect_once(invocation, fault) < 0)
        return -1;
    r = send_request(invocation, method, arguments, wants_progress);
    return r == 0 ? 0 : hang_up(invocation, r, fault);
}

int remote_receive(struct invocation *invocation, const struct progress_listener *listener,
                   uint32_t *id, json_t **result, struct fault *fault)
{
    struct message reply;
    const int r = await_reply(invocation, listener, &reply);

    if (r != 0)
        return hang_up(invocation, r, fault);
    *id = reply.id;
    if (reply.error_code)
        return fault_set(fault, fault_code_parse(reply.error_code), "%s", reply.error_message);
    *result = object_to_json(reply.body);
    return 0;
}

int remote_ask(struct invocation *invocation, const char *method, json_t *arguments,
               json_t **result, struct fault *fault)
{
    uint32_t id;

    if (remote_send(invocation, method, arguments, false, fault) < 0)
        return -1;
    return remote_receive(invocation, NULL, &id, result, fault);
}

int remote_list(struct invocation *invocation, const char *method, json_t *arguments,
                const char *field, item_visitor *visit, void *context, struct fault *fault)
{
    json_auto_t *request = json_copy(arguments) ?: json_object();

    json_object_set_new(request, "limit", json_integer(PAGE_ITEMS));
    do {
        json_auto_t *page = NULL;
        json_t *item;
        size_t i;

        if (remote_ask(invocation, method, request, &page, fault) < 0)
            return -1;
        if (document_text(page, "not_saved"))
            note("the newest %s are not listed, since they are not saved yet: %s", field,
                 document_text(page, "not_saved"));
        json_array_foreach(json_object_get(page, field), i, item)
            visit(context, item);
        json_object_set(request, "after", json_object_get(page, "next") ?: json_null());
    } while (json_is_integer(json_object_get(request, "after")));
    return 0;
}

void remote_collect(void *list, json_t *item)
{
    json_array_append(list, item);
}

enum exit_code remote_show(struct invocation *invocation, const char *method, json_t *arguments,
                           void (*print)(json_t *result))
{
    json_auto_t *result = NULL;
    struct fault fault;

    if (remote_ask(invocation, method, arguments, &result, &fault) < 0)
        return complain(&fault);
    (invocation->options[OPTION_JSON] ? print_json : print)(result);
    return EXIT_DONE;
}

int remote_read_id(const struct invocation *invocation, const char *name, json_t **arguments,
                   struct fault *fault)
{
    const char *text = invocation->operands[0];
    char *end;
    const json_int_t id = strtoll(text, &end, 10);

    if (end == text || *end)
        return fault_set(fault, FAULT_BAD_REQUEST, "'%s' is not a number", text);
    *arguments = json_pack("{sI}", name, id);
    return 0;
}

enum exit_code remote_show_for_id(struct invocation *invocation, const char *method,
                                  const char *name, void (*print)(json_t *result))
{
    json_auto_t *arguments = NULL;
    struct fault fault;

    if (remote_read_id(invocation, name, &arguments, &fault) < 0)
        return complain(&fault);
    return remote_show(invocation, method, arguments, print);
}
