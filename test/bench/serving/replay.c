/* Usage: replay SOCKET SCRIPT CLIENTS DEPTH BATCHES
 *
 * One client for every server, so that none gets an easier one. The script holds requests, each
 * after two 32-bit numbers: its size, and its reply's. Each client keeps DEPTH of them in flight.
 */
#include <err.h>
#include <string.h>
#include <unistd.h>

#include "proto/address.h"
#include "proto/buffer.h"
#include "tables/base/memory.h"
#include "test/bench/serving/timing.h"

enum {
    MAX_CLIENTS = 64,
};

struct batch {
    struct buffer requests;
    size_t reply_bytes;
};

static size_t read_script(const char *path, size_t depth, struct batch **batches)
{
    FILE *script = fopen(path, "rb");
    size_t requests = 0;
    uint32_t sizes[2];
    char bytes[4096];

    if (!script)
        err(1, "%s", path);
    for (; fread(sizes, sizeof(sizes), 1, script) == 1; requests++) {
        if (sizes[0] > sizeof(bytes) || fread(bytes, sizes[0], 1, script) != 1)
            errx(1, "%s is malformed", path);
        if (requests % depth == 0) {
            *batches = memory_grow(*batches, requests / depth, sizeof(**batches));
            (*batches)[requests / depth] = (struct batch){ 0 };
        }
        buffer_append(&(*batches)[requests / depth].requests, bytes, sizes[0]);
        (*batches)[requests / depth].reply_bytes += sizes[1];
    }
    fclose(script);
    return requests / depth;
}

static int connect_to(const char *path)
{
    const int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    struct sockaddr_un address;

    if (!address_from_path(&address, path) || connect(fd, &address, sizeof(address)) < 0)
        err(1, "%s", path);
    return fd;
}

static void send_batch(int fd, const struct batch *batch)
{
    if (write(fd, batch->requests.data, batch->requests.size) != (ssize_t)batch->requests.size)
        err(1, "write");
}

static void await_batch(int fd, const struct batch *batch)
{
    static char bytes[1 << 20];
    size_t received = 0;
    ssize_t size;

    while (received < batch->reply_bytes && (size = read(fd, bytes, sizeof(bytes))) > 0)
        received += (size_t)size;
    if (received != batch->reply_bytes)
        errx(1, "expected %zu bytes of replies, not %zu", batch->reply_bytes, received);
}

int main(int argc, char **argv)
{
    const size_t clients = argc == 6 ? strtoul(argv[3], NULL, 10) : 0;
    const size_t depth = clients ? strtoul(argv[4], NULL, 10) : 0;
    const size_t total = depth ? strtoul(argv[5], NULL, 10) : 0;
    static struct batch *batches;
    static int64_t *samples;
    const size_t count = total ? read_script(argv[2], depth, &batches) : 0;
    int fds[MAX_CLIENTS];
    int64_t before;

    if (!count || clients > MAX_CLIENTS || total < clients)
        errx(2, "usage: replay SOCKET SCRIPT CLIENTS DEPTH BATCHES");
    samples = memory_new(total, sizeof(*samples));
    for (size_t i = 0; i < clients; i++)
        fds[i] = connect_to(argv[1]);
    before = nanoseconds();
    for (size_t i = 0; i < clients; i++)
        send_batch(fds[i], &batches[i % count]);
    for (size_t i = 0; i < total; i++) {
        await_batch(fds[i % clients], &batches[i % count]);
        samples[i] = nanoseconds() - before;
        before += samples[i];
        if (i + clients < total)
            send_batch(fds[i % clients], &batches[(i + clients) % count]);
    }
    print_timing(samples, total, depth);
    return 0;
}
