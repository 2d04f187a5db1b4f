/* A program that closes libparamd's socket, and gives its number to something of its own. It prints
 * what became of that.
 *
 * Usage: descriptor_app pipe|socket|file lookup|close|fork
 *        descriptor_app waiting|handle|streams */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/lib/paramd.h"

enum {
    FIRST_FREE = 3,
    PATIENCE_MS = 20000,
};

static paramd *client;

static int ask(paramd *handle, const char *device)
{
    paramd_params *params;
    const int code = paramd_lookup(handle, device, "xaxpy", NULL, NULL, &params);

    paramd_params_free(params);
    return code;
}

/* Each puts something at FIRST_FREE, and returns where its bytes can be read. */
static int reuse_for_pipe(void)
{
    int ends[2], reader;

    close_range(FIRST_FREE, ~0U, 0);
    if (pipe2(ends, O_NONBLOCK) < 0)
        return -1;
    reader = dup(ends[0]);
    dup2(ends[1], FIRST_FREE);
    return reader;
}

static int reuse_for_socket(void)
{
    int ends[2];

    close_range(FIRST_FREE, ~0U, 0);
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) < 0 ? -1 : ends[1];
}

static int replace_with_file(void)
{
    dup2(open("results", O_WRONLY | O_CREAT | O_TRUNC, 0600), FIRST_FREE);
    return open("results", O_RDONLY);
}

static int act(const char *action)
{
    int status;

    if (strcmp(action, "lookup") == 0)
        return ask(client, "Fiji");
    if (strcmp(action, "close") == 0) {
        paramd_close(client);
        client = NULL;
    } else if (fork() > 0) {
        wait(&status);
        _exit(status != 0);
    }
    return 0;
}

static void print_what_arrives(int code, int reader)
{
    char text[256] = "";

    dprintf(FIRST_FREE, "mine");
    printf("%d %s\n", code, read(reader, text, sizeof(text) - 1) < 0 ? "nothing" : text);
}

static void *ask_in_thread(void *code)
{
    *(int *)code = ask(client, "Fiji");
    return NULL;
}

/* The test holds back the daemon's reply until the socket has been replaced. */
static void replace_during_lookup(void)
{
    pthread_t thread;
    int code, ends[2];
    char byte;

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) < 0)
        return;
    dprintf(STDOUT_FILENO, "connected\n");
    getchar();
    pthread_create(&thread, NULL, ask_in_thread, &code);
    getchar();
    dup2(ends[0], FIRST_FREE);
    dprintf(ends[1], "x");
    dprintf(STDOUT_FILENO, "replaced\n");
    pthread_join(thread, NULL);
    print_what_arrives(read(FIRST_FREE, &byte, 1) == 1 ? code : 1, ends[1]);
}

/* The second handle's socket takes the number that the first one's had. */
static void reuse_for_handle(void)
{
    struct stat before, after;
    paramd *second;

    close(FIRST_FREE);
    paramd_open(&second, NULL, PATIENCE_MS);
    ask(second, "Tonga");
    fstat(FIRST_FREE, &before);
    act("close");
    puts(fstat(FIRST_FREE, &after) == 0 && before.st_ino == after.st_ino ? "kept" : "lost");
    paramd_close(second);
}

static void close_standard_streams(void)
{
    const int output = dup(STDOUT_FILENO);

    close_range(STDIN_FILENO, FIRST_FREE, 0);
    dprintf(output, "%d", ask(client, "Fiji"));
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dprintf(output, fcntl(fd, F_GETFD) < 0 ? " closed" : " open");
}

static void play(const char *scene, const char *action)
{
    int reader;

    if (strcmp(scene, "pipe") == 0)
        reader = reuse_for_pipe();
    else if (strcmp(scene, "socket") == 0)
        reader = reuse_for_socket();
    else
        reader = replace_with_file();
    print_what_arrives(act(action), reader);
}

int main(int argc, char **argv)
{
    close_range(FIRST_FREE, ~0U, 0);
    if (argc < 2 || paramd_open(&client, NULL, PATIENCE_MS) < 0 || ask(client, "Tonga") < 0)
        return 1;
    if (argc > 2)
        play(argv[1], argv[2]);
    else if (strcmp(argv[1], "waiting") == 0)
        replace_during_lookup();
    else if (strcmp(argv[1], "handle") == 0)
        reuse_for_handle();
    else
        close_standard_streams();
    paramd_close(client);
    return 0;
}
