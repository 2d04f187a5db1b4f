/* The daemon's cache of compiled code. Each call has a connection of its own, so that a large entry
 * holds up no other thread's lookup. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "client/lib/handle.h"
#include "proto/arguments.h"

#define ENTRY (ARG(LIBRARY) | ARG(NAME))

struct session {
    struct connection connection;
    int64_t deadline;
    struct message reply;
    paramd_entry *entry;
};

static int ask(struct session *session, const char *method, uint64_t arguments)
{
    const paramd_entry *entry = session->entry;
    struct buffer request = { 0 };
    int r;

    message_begin_request(&request, 1, method);
    pack_map(&request, (size_t)__builtin_popcountll(arguments));
    if (arguments & ARG(PROCESS))
        handle_pack_process(&request);
    if (arguments & ENTRY) {
        pack_word(&request, argument_name(ARG_LIBRARY));
        pack_word(&request, entry->library);
        pack_word(&request, argument_name(ARG_NAME));
        pack_word(&request, entry->key);
    }
    if (arguments & ARG(SECONDS)) {
        pack_word(&request, argument_name(ARG_SECONDS));
        msgpack_pack_double(PACKER(&request), entry->seconds);
    }
    r = connection_send(&session->connection, &request, session->deadline);
    buffer_free(&request);
    r = r ?: connection_receive(&session->connection, &session->reply, session->deadline);
    return r == 0 && session->reply.error_code ? PARAMD_EREFUSED : r;
}

static int begin(struct session *session, paramd *client, paramd_entry *entry)
{
    *session = (struct session){ .entry = entry };
    if (!client || !entry || !entry->library || !entry->key)
        return PARAMD_EINVAL;
    return handle_connect(client, &session->connection, &session->deadline);
}

static int end(struct session *session, int r)
{
    if (r < 0 && session->entry)
        snprintf(session->entry->reason, sizeof(session->entry->reason), "%s",
                 r == PARAMD_EREFUSED ? session->reply.error_message : paramd_strerror(r));
    connection_close(&session->connection);
    return r;
}

int paramd_cache_get(paramd *client, paramd_entry *entry)
{
    struct session session;
    const int r =
        begin(&session, client, entry) ?: ask(&session, "cache_get", ENTRY | ARG(PROCESS));
    const msgpack_object *seconds;
    int fd;

    if (r < 0)
        return end(&session, r);
    seconds = object_field(session.reply.body, argument_name(ARG_SECONDS));
    fd = descriptor_get(&session.connection.passed);
    if (fd < 0 || !seconds || seconds->type != MSGPACK_OBJECT_FLOAT64)
        return end(&session, PARAMD_ENOMATCH);
    entry->seconds = seconds->via.f64;
    session.connection.passed.is_open = false; /* it is the caller's now */
    return end(&session, fd);
}

static int fill(const struct descriptor *draft, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t written = write(descriptor_get(draft), bytes + done, size - done);

        if (written < 0 && errno != EINTR)
            return PARAMD_ENOMEM;
        if (written > 0)
            done += (size_t)written;
    }
    return 0;
}

int paramd_cache_put(paramd *client, paramd_entry *entry, const void *bytes, size_t size)
{
    struct session session;
    int r = begin(&session, client, entry) ?: ask(&session, "cache_draft", 0);

    r = r ?: fill(&session.connection.passed, bytes, size);
    return end(&session, r ?: ask(&session, "cache_put", ENTRY | ARG(SECONDS)));
}
