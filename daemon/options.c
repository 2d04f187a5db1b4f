#include "daemon/options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tables/base/host.h"
#include "tables/base/paths.h"
#include "tables/base/text.h"
#include "tables/description/installed.h"

enum {
    EXIT_MISUSE = 2,
    DEFAULT_PROBE_SECONDS = 30,
};

static const char usage[] =
    "Usage: paramd [OPTION]...\n"
    "Serves tuned GPU kernel parameters on a Unix socket. Stays in the foreground.\n"
    "\n"
    "  --socket PATH            listen here\n"
    "  --tables DIR             use DIR in place of the default table directories;\n"
    "                           may be repeated, and later ones rank higher\n"
    "  --kernels PATH           add a kernel description, or a folder of them; may be repeated\n"
    "  --include DIR            look there for libCEED's and CUB's headers; may be repeated\n"
    "  --state DIR              keep pins, winners, trials and usage here\n"
    "  --node NAME              this node's name in exports, reports and metrics\n"
    "  --probe-timeout SECONDS  give up on a driver after this long (30)\n"
    "  --help, --version\n"
    "\n"
    "As root the defaults are /run/paramd/paramd.sock, /etc/paramd and /var/lib/paramd.\n"
    "Other users get their XDG directories. SIGHUP reloads; SIGTERM and SIGINT stop.\n";

__attribute__((noreturn)) static void misuse(const char *problem, const char *word)
{
    if (problem)
        fprintf(stderr, "paramd: %s '%s'\n", problem, word);
    fputs("Try 'paramd --help'.\n", stderr);
    exit(EXIT_MISUSE);
}

/* Absolute, as answers name their files to clients elsewhere. Links stay: one may be swapped. */
static char *directory_argument(const char *path)
{
    AUTO_FREE char *here = path[0] == '/' ? NULL : getcwd(NULL, 0);
    size_t length = strlen(path);

    if (length == 0)
        misuse("expected a directory, not", path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    return memory_printf("%s%s%.*s", here ?: "", here ? "/" : "", (int)length, path);
}

static double seconds_argument(const char *text)
{
    char *end;
    const double seconds = strtod(text, &end);

    if (*end || !(seconds > 0 && seconds < 1e6))
        misuse("expected a number of seconds, not", text);
    return seconds;
}

static void take_option(struct options *options, struct sources *sources, int option)
{
    struct fault fault;

    switch (option) {
    case 's':
        options->socket = optarg;
        break;
    case 't':
        layers_add(&sources->tables, directory_argument(optarg), true);
        break;
    case 'k':
        layers_add(&sources->descriptions, directory_argument(optarg), true);
        break;
    case 'i':
        if (installed_add_folder(optarg, &fault) < 0)
            misuse("cannot use the folder", fault.message);
        break;
    case 'd':
        free(options->state);
        options->state = directory_argument(optarg);
        break;
    case 'N':
        if (text_is_blank(optarg) || strlen(optarg) >= HOST_NAME_BYTES)
            misuse("expected a name of 1 to 255 bytes, not", optarg);
        setenv(HOST_NAME_VARIABLE, optarg, true);
        break;
    case 'p':
        options->probe_seconds = seconds_argument(optarg);
        break;
    case 'h':
    case 'v':
        fputs(option == 'h' ? usage : "paramd " PARAMD_VERSION "\n", stdout);
        exit(EXIT_SUCCESS);
    default:
        misuse(NULL, NULL); /* getopt has said what is wrong */
    }
}

void options_parse(struct options *options, struct sources *sources, int argc, char **argv)
{
    static const struct option known[] = {
        { "socket", required_argument, NULL, 's' },
        { "tables", required_argument, NULL, 't' },
        { "kernels", required_argument, NULL, 'k' },
        { "include", required_argument, NULL, 'i' },
        { "state", required_argument, NULL, 'd' },
        { "node", required_argument, NULL, 'N' },
        { "probe-timeout", required_argument, NULL, 'p' },
        { "help", no_argument, NULL, 'h' },
        { "version", no_argument, NULL, 'v' },
        { 0 },
    };
    const enum scope scope = paths_scope();
    const char *given[COUNT_OF(known)] = { 0 };
    int option, place = 0;

    *options = (struct options){ NULL, paths_state(scope), DEFAULT_PROBE_SECONDS };
    sources->tables.content = LAYER_TABLES;
    sources->descriptions.content = LAYER_DESCRIPTIONS;
    layers_add(&sources->descriptions, paths_shipped("kernels"), true);
    layers_add(&sources->descriptions, paths_site_kernels(scope), false);
    while ((option = getopt_long(argc, argv, "h", known, &place)) >= 0) {
        take_option(options, sources, option);
        if (!strchr("tki", option) && given[place] && strcmp(given[place], optarg) != 0)
            misuse("two values were given for the option", known[place].name);
        given[place] = optarg;
    }
    if (optind < argc)
        misuse("unexpected argument", argv[optind]);
    if (sources->tables.directory_count == 0) {
        layers_add(&sources->tables, paths_shipped("tables"), true);
        layers_add(&sources->tables, paths_imported_tables(scope), false);
        layers_add(&sources->tables, paths_site_tables(scope), false);
    }
}
