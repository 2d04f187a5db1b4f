/* Lets the tests use libparamd: reads one command a line, and prints one line for each.
 *
 *   lookup|DEVICE|KERNEL|PRECISION|SHAPE|VERSION   the answer, or "error CODE TEXT"
 *   repeat|...                                     the same, after asking 100,000 times
 *   threads|...   the distinct values of the first parameter that eight threads got
 *   forks|...     how many of 20 children got an answer, while threads kept asking
 *   visible|LIST  sets CUDA_VISIBLE_DEVICES, and prints the list
 *
 * Usage: client_driver [SOCKET [TIMEOUT_MS]] */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/lib/paramd.h"

enum {
    THREADS = 8,
    FORKS = 20,
    SHAPES = 3000, /* more than the cache holds */
};

static paramd *client;
static const char *device, *kernel, *precision, *shape, *version;
static atomic_uint_least64_t values_seen;
static atomic_bool keep_going;

static int ask(const char *at_shape, paramd_params **params)
{
    return paramd_lookup_for(client, version, device, kernel, precision, at_shape, params);
}

static void print_answer(void)
{
    paramd_params *params;
    const int code = ask(shape, &params);
    const char *name;
    int64_t value;

    if (code < 0) {
        printf("error %d %s; fallback %d\n", code, paramd_strerror(code),
               (int)paramd_params_get(params, "any", 77));
        return;
    }
    for (size_t i = 0; (name = paramd_params_at(params, i, &value)); i++)
        printf("%s=%lld ", name, (long long)paramd_params_get(params, name, value + 1));
    printf("(%zu) %s %s [%s]\n", paramd_params_count(params), paramd_params_info(params, "match"),
           paramd_params_info(params, "origin"), paramd_params_defines(params));
    paramd_params_free(params);
}

/* A failure shows as the value 63. */
static void ask_and_record(unsigned round)
{
    paramd_params *params;
    int64_t value = 63;
    char varied[32];

    snprintf(varied, sizeof(varied), "n=%u", round % 2 ? 1 : round % SHAPES);
    ask(varied, &params);
    paramd_params_at(params, 0, &value);
    paramd_params_free(params);
    values_seen |= UINT64_C(1) << (value & 63);
}

static void *keep_asking(void *unused)
{
    for (unsigned round = 0; round < 2 * SHAPES || keep_going; round++)
        ask_and_record(round);
    return unused;
}

static int fork_children(void)
{
    int answered = 0, status;

    for (unsigned i = 0; i < FORKS; i++) {
        const pid_t child = fork();

        if (child == 0) {
            values_seen = 0;
            ask_and_record(2 * i);
            ask_and_record(2 * i + 1);
            _exit((int)(values_seen >> 63));
        }
        answered += waitpid(child, &status, 0) == child && status == 0;
    }
    return answered;
}

static void run_threads(bool with_forks)
{
    pthread_t threads[THREADS];

    values_seen = 0;
    keep_going = with_forks;
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, keep_asking, NULL);
    if (with_forks)
        printf("children %d ", fork_children());
    keep_going = false;
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("values");
    for (int value = 0; value < 64; value++)
        if (values_seen >> value & 1)
            printf(" %d", value);
    putchar('\n');
}

static void obey(char *line)
{
    const char **fields[] = { &device, &kernel, &precision, &shape, &version };
    const char *command = strsep(&line, "|\n");

    for (size_t i = 0; i < sizeof(fields) / sizeof(*fields); i++) {
        const char *field = strsep(&line, "|\n");

        *fields[i] = field && *field ? field : NULL;
    }
    for (int i = 0; i < 100000 && strcmp(command, "repeat") == 0; i++) {
        paramd_params *params;

        ask(shape, &params);
        paramd_params_free(params);
    }
    if (strcmp(command, "threads") == 0 || strcmp(command, "forks") == 0)
        run_threads(command[0] == 'f');
    else if (strcmp(command, "visible") == 0 && !setenv("CUDA_VISIBLE_DEVICES", device ?: "", true))
        puts(device ?: "");
    else
        print_answer();
    fflush(stdout);
}

int main(int argc, char **argv)
{
    static char line[4096];

    if (paramd_open(&client, argc > 1 ? argv[1] : NULL,
                    argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0))
        return 1;
    while (fgets(line, sizeof(line), stdin))
        obey(line);
    paramd_close(client);
    return 0;
}
