/* paramd-fleet: the one process that knows the fleet store's address and secrets. It serves one
 * daemon, on the socket that is its standard input, and leaves when that daemon does. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "fleet/files.h"
#include "fleet/requests.h"
#include "tables/base/memory.h"

enum {
    EXIT_MISUSE = 2,
    THREADS = 8,
    MIN_KEY_BYTES = 32,
    MAX_SECRET_BYTES = 4096,
    REUSED_BYTES = 16 << 20,
};

/* None of these changes once the threads have started. */
static int daemon_socket;
static struct fleet_url url;
static struct seal_key key;
static struct buffer password;

/* A BOM and blanks at the end do not count, since editors and secret stores add and drop them. */
static int read_secret(const char *path, struct buffer *secret, struct fault *fault)
{
    static const char bom[] = "\xef\xbb\xbf";
    AUTO(file_close) const int fd = open(path, O_RDONLY);
    struct stat status;

    secret->size = 0;
    if (fd < 0 || fstat(fd, &status) < 0 || !file_read(fd, secret, MAX_SECRET_BYTES))
        return fault_set(fault, FAULT_BAD_FILE, "cannot read %s: %m", path);
    if (status.st_mode & (S_IROTH | S_IWOTH))
        return fault_set(fault, FAULT_BAD_FILE, "%s is open to every user; chmod 600 it", path);
    if (secret->size > MAX_SECRET_BYTES)
        return fault_set(fault, FAULT_BAD_FILE, "%s has over %d bytes", path, MAX_SECRET_BYTES);
    if (memmem(secret->data, secret->size, bom, strlen(bom)) == secret->data)
        buffer_consume(secret, strlen(bom));
    while (secret->size && isspace((unsigned char)secret->data[secret->size - 1]))
        secret->size--;
    return 0;
}

static int set_up(char **words, struct fault *fault)
{
    AUTO(buffer_free) struct buffer secret = { 0 };

    if (sodium_init() < 0)
        return fault_set(fault, FAULT_SYSTEM, "cannot start libsodium");
    if (fleet_url_parse(&url, words[0], fault) < 0 || read_secret(words[1], &secret, fault) < 0 ||
        (words[2] && read_secret(words[2], &password, fault) < 0))
        return -1;
    if (secret.size < MIN_KEY_BYTES)
        return fault_set(fault, FAULT_BAD_FILE, "the key in %s has fewer than %d bytes", words[1],
                         MIN_KEY_BYTES);
    key = seal_key_from(&secret);
    buffer_append(&password, "", 1);
    return 0;
}

static void mark_failed(struct fleet_message *message, const struct fault *fault)
{
    message->outcome = FLEET_FAILED;
    snprintf(message->problem, sizeof(message->problem), "%.255s", fault->message);
}

/* Both return false once the daemon has gone. */
static bool refuse_next(const struct fault *fault)
{
    AUTO(file_close) int given = -1;
    struct fleet_message message;

    if (!fleet_message_receive(daemon_socket, &message, &given))
        return errno == EINTR;
    mark_failed(&message, fault);
    return fleet_message_send(daemon_socket, &message, -1);
}

static bool serve_next(struct store *store)
{
    AUTO(file_close) int found = -1;
    struct fleet_message message;
    struct fault fault;
    int given;

    if (!fleet_message_receive(daemon_socket, &message, &given))
        return errno == EINTR;
    if (request_serve(store, &key, &message, given, &found, &fault) < 0)
        mark_failed(&message, &fault);
    file_close(&given);
    if (!fleet_message_send(daemon_socket, &message, found))
        return false;
    if (message.verb != FLEET_GET && store->kind->tidy)
        store->kind->tidy(store);
    return true;
}

static void *serve(void *unused)
{
    struct store store = {
        .kind = url.folder ? &folder_store : &redis_store,
        .url = &url,
        .password = password.size > 1 ? password.data : NULL,
    };

    (void)unused;
    while (serve_next(&store))
        continue;
    _exit(EXIT_SUCCESS);
}

int main(int argc, char **argv)
{
    struct fault fault;
    struct stat input;
    pthread_t thread;

    if (argc < 3 || argc > 4 || fstat(STDIN_FILENO, &input) < 0 || !S_ISSOCK(input.st_mode)) {
        fputs("Usage: paramd-fleet URL KEY_FILE [PASSWORD_FILE]\n"
              "paramd or systemd starts this program. See paramd(8).\n",
              stderr);
        return EXIT_MISUSE;
    }
    prctl(PR_SET_DUMPABLE, 0); /* a core file would have the key */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    umask(S_IRWXO); /* the nodes may share the folder through a group */

    /* Faulting in fresh memory for each value would take a third of a fetch's time. */
    mallopt(M_MMAP_THRESHOLD, REUSED_BYTES / 4);
    mallopt(M_TRIM_THRESHOLD, REUSED_BYTES);

    /* systemd passes a socket that listens, and the daemon one that is connected. */
    daemon_socket = accept(STDIN_FILENO, NULL, NULL);
    if (daemon_socket < 0)
        daemon_socket = STDIN_FILENO;

    /* Requests get the fault for `health` to show, until someone has mended the files. */
    while (set_up(argv + 1, &fault) < 0)
        if (!refuse_next(&fault))
            return EXIT_SUCCESS;
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&thread, NULL, serve, NULL) != 0)
            return EXIT_FAILURE;

    /* Every thread may be stuck on the store when the daemon goes. */
    while (poll(&(struct pollfd){ .fd = daemon_socket }, 1, -1) < 0)
        continue;
    _exit(EXIT_SUCCESS);
}
