/* A client's bytes, through the frame scanner and the daemon's own dispatcher. The client has no
 * rights and no share of the queue, so what would reach the disk or a device is refused. */
#include "daemon/daemon.h"
#include "daemon/rpc/methods.h"
#include "test/fuzz/fuzz.h"

static struct daemon the_daemon;
static struct disk_task endless;

static enum frame_state scan_bytewise(const char *bytes, size_t size, size_t *length)
{
    struct frame_scanner scanner = { 0 };
    enum frame_state state = FRAME_PARTIAL;

    for (size_t arrived = 1; arrived <= size && state == FRAME_PARTIAL; arrived++)
        state = frame_scan(&scanner, bytes, arrived, FRAME_REQUEST_BYTES, FRAME_REQUEST_DEPTH);
    *length = frame_take(&scanner);
    return state;
}

/* Whether the reply, which must be a single valid one, answers a lookup. */
static bool check_reply(const struct buffer *output)
{
    struct frame_scanner scanner = { 0 };
    struct message reply;
    bool is_answer;

    require(frame_scan(&scanner, output->data, output->size, FRAME_REPLY_BYTES,
                       FRAME_REPLY_DEPTH) == FRAME_COMPLETE);
    require(frame_take(&scanner) == output->size);
    require(!message_decode(&reply, output->data, output->size, &the_daemon.server.zone));
    require(reply.kind == MESSAGE_REPLY);
    is_answer = object_field(reply.body, "match");
    msgpack_zone_clear(&the_daemon.server.zone);
    return is_answer;
}

static void dispatch(const char *frame, size_t size)
{
    struct user user = { .all = &the_daemon.server.users };
    struct peer peer = { .server = &the_daemon.server, .user = &user, .fd = -1 };
    struct buffer *output = &peer.output;

    require(methods_dispatch(&peer, frame, size) != DISPATCHED_LATER);
    if (check_reply(output)) { /* the second time, it comes from memory */
        const size_t first = output->size;

        require(methods_dispatch(&peer, frame, size) != DISPATCHED_LATER &&
                output->size == 2 * first);
        require(memcmp(output->data, output->data + first, first) == 0);
    }
    buffer_free(output);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *bytes = (const char *)data;
    struct frame_scanner scanner = { 0 };
    enum frame_state state;
    size_t length;

    if (!the_daemon.snapshot) {
        the_daemon.snapshot = fuzz_snapshot();
        require(msgpack_zone_init(&the_daemon.server.zone, MSGPACK_ZONE_CHUNK_SIZE));
        the_daemon.server.daemon = &the_daemon;
        the_daemon.probe.server = &the_daemon.server;
        the_daemon.disk.served = &the_daemon.snapshot;
        the_daemon.disk.running = &endless; /* so that no record starts a task */
        jobs_init(&the_daemon.jobs, &the_daemon.disk, &the_daemon.launcher, json_object());
    }
    for (;; bytes += length, size -= length) {
        state = frame_scan(&scanner, bytes, size, FRAME_REQUEST_BYTES, FRAME_REQUEST_DEPTH);
        require(scan_bytewise(bytes, size, &length) == state && length == frame_take(&scanner));
        if (state != FRAME_COMPLETE)
            break;
        dispatch(bytes, length);
    }
    message_peek_id(bytes, size, &(uint32_t){ 0 });
    return 0;
}
