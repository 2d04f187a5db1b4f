#include "daemon/options.h"

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "proto/fleet_url.h"
#include "tables/base/host.h"
#include "tables/base/paths.h"
#include "tables/base/text.h"
#include "tables/description/installed.h"

enum {
    EXIT_MISUSE = 2,
    DEFAULT_PROBE_SECONDS = 30,
    DEFAULT_CACHE_GIB = 10,
    DEFAULT_FLEET_GIB = 10,
};

static const char usage[] =
    "Usage: paramd [OPTION]...\n"
    "Serves tuned GPU kernel parameters on a Unix socket. Stays in the foreground.\n"
    "\n"
    "  --socket PATH            listen here\n"
    "  --tenant NAME=SOCKET     also listen there; whoever connects is that tenant, and\n"
    "                           never an administrator; may be repeated\n"
    "  --tables DIR             use DIR in place of the default table directories;\n"
    "                           may be repeated, and later ones rank higher\n"
    "  --kernels PATH           add a kernel description, or a folder of them; may be repeated\n"
    "  --include DIR            look there for libCEED's and CUB's headers; may be repeated\n"
    "  --state DIR              keep pins, winners, trials and usage here\n"
    "  --cache DIR              keep programs' compiled kernels here\n"
    "  --cache-size SIZE        and no more than this, such as 500M; 0 keeps none (10G)\n"
    "  --fleet URL              share records and compiled kernels with other nodes through\n"
    "                           file:///FOLDER or redis://[USER@]HOST[:PORT][/DATABASE]\n"
    "  --fleet-key FILE         the secret that all those nodes have\n"
    "  --fleet-password FILE    the password for Redis\n"
    "  --fleet-socket PATH      in place of those three, use the service paramd-fleet\n"
    "  --fleet-size SIZE        keep no more than this in the store (10G)\n"
    "  --node NAME              this node's name in exports, reports and metrics\n"
    "  --probe-timeout SECONDS  give up on a driver after this long (30)\n"
    "  --on-demand SECONDS      for paramctl: leave when nothing has needed it for this long\n"
    "  --help, --version\n"
    "\n"
    "As root the defaults are /run/paramd/paramd.sock, /etc/paramd, /var/lib/paramd and\n"
    "/var/cache/paramd. Other users get their XDG directories. With --state alone, the\n"
    "cache is in that directory. SIGHUP reloads; SIGTERM and SIGINT stop.\n";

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

/* A number needs a unit, or "10" would give a cache of ten bytes. */
static uint64_t size_argument(const char *text)
{
    static const char units[] = "KMGT";
    char *end;
    const double number = strtod(text, &end);
    const char *letter = end + strspn(end, " ");
    const char *unit = *letter ? strchr(units, toupper((unsigned char)*letter)) : NULL;

    if (strcmp(text, "0") == 0)
        return 0;
    if (end == text || !(number >= 0 && number <= 1 << 20) || !unit ||
        (letter[1] && strcasecmp(letter + 1, "B") != 0 && strcasecmp(letter + 1, "iB") != 0))
        misuse("expected a size such as 500M or 20G, not", text);
    return (uint64_t)(number * (double)(UINT64_C(1024) << 10 * (unit - units)));
}

/* A folder's path, or one with a stray space or carriage return, is a slip. */
static bool is_tidy_file_name(const char *path)
{
    const char *last = path + strlen(path) - 1;

    return *last != '/' && !text_blank_length(path) && !text_blank_length(last);
}

/* The name becomes part of a file's name. */
static struct tenant tenant_argument(const char *text)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    const size_t length = strcspn(text, "=");
    struct tenant tenant = { .socket = text + length + 1 };

    if (!text[length] || !tenant.socket[0] || strchr(tenant.socket, '='))
        misuse("expected one NAME=SOCKET for each --tenant, not", text);
    if (length == 0 || length >= sizeof(tenant.name) || strspn(text, allowed) != length)
        misuse("a tenant's name must have 1 to 40 of A-Z, a-z, 0-9, '.', '_' and '-':", text);
    if (!is_tidy_file_name(tenant.socket))
        misuse("expected the path of a tenant's socket, not", tenant.socket);
    memcpy(tenant.name, text, length);
    return tenant;
}

static void check_tenants(const struct options *options)
{
    for (size_t i = 0; i < options->tenant_count; i++) {
        const struct tenant *tenant = &options->tenants[i];

        if (options->socket && strcmp(tenant->socket, options->socket) == 0)
            misuse("a tenant cannot have the main socket", tenant->socket);
        for (const struct tenant *earlier = options->tenants; earlier < tenant; earlier++) {
            if (strcmp(earlier->name, tenant->name) == 0)
                misuse("two tenants have the name", tenant->name);
            if (strcmp(earlier->socket, tenant->socket) == 0)
                misuse("two tenants have the socket", tenant->socket);
        }
    }
}

/* Only paramd-fleet reads the secrets. A message never quotes them, nor a URL that may have one. */
static void check_fleet(const struct fleet_options *fleet)
{
    struct fleet_url url;
    struct fault fault;

    if (!fleet->url && (fleet->key_file || fleet->password_file))
        misuse("a key or a password needs the option", "--fleet");
    if (fleet->bytes == 0)
        misuse("expected more than 0 for the option", "--fleet-size");
    if (!fleet->url)
        return;
    if (fleet->socket)
        misuse("--fleet cannot be given with", "--fleet-socket");
    if (fleet_url_parse(&url, fleet->url, &fault) < 0) {
        fprintf(stderr, "paramd: %s\n", fault.message);
        misuse(NULL, NULL);
    }
    if (!fleet->key_file || access(fleet->key_file, R_OK) < 0)
        misuse("--fleet needs a file that can be read as", "--fleet-key");
    if (fleet->password_file ? access(fleet->password_file, R_OK) < 0 : url.user[0])
        misuse("expected a file that can be read as", "--fleet-password");
}

static void take_option(struct options *options, struct sources *sources, int option)
{
    struct fault fault;

    switch (option) {
    case 's':
        options->socket = optarg;
        break;
    case 'T':
        options->tenants =
            memory_grow(options->tenants, options->tenant_count, sizeof(struct tenant));
        options->tenants[options->tenant_count++] = tenant_argument(optarg);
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
    case 'c':
        free(options->cache);
        options->cache = directory_argument(optarg);
        break;
    case 'C':
        options->cache_bytes = size_argument(optarg);
        break;
    case 'f':
        options->fleet.url = optarg;
        break;
    case 'K':
        options->fleet.key_file = optarg;
        break;
    case 'P':
        options->fleet.password_file = optarg;
        break;
    case 'S':
        options->fleet.socket = optarg;
        break;
    case 'F':
        options->fleet.bytes = size_argument(optarg);
        break;
    case 'N':
        if (text_is_blank(optarg) || strlen(optarg) >= HOST_NAME_BYTES)
            misuse("expected a name of 1 to 255 bytes, not", optarg);
        setenv(HOST_NAME_VARIABLE, optarg, true);
        break;
    case 'p':
        options->probe_seconds = seconds_argument(optarg);
        break;
    case 'o':
        options->idle_seconds = seconds_argument(optarg);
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
        { "tenant", required_argument, NULL, 'T' },
        { "tables", required_argument, NULL, 't' },
        { "kernels", required_argument, NULL, 'k' },
        { "include", required_argument, NULL, 'i' },
        { "state", required_argument, NULL, 'd' },
        { "cache", required_argument, NULL, 'c' },
        { "cache-size", required_argument, NULL, 'C' },
        { "fleet", required_argument, NULL, 'f' },
        { "fleet-key", required_argument, NULL, 'K' },
        { "fleet-password", required_argument, NULL, 'P' },
        { "fleet-socket", required_argument, NULL, 'S' },
        { "fleet-size", required_argument, NULL, 'F' },
        { "node", required_argument, NULL, 'N' },
        { "probe-timeout", required_argument, NULL, 'p' },
        { "on-demand", required_argument, NULL, 'o' },
        { "help", no_argument, NULL, 'h' },
        { "version", no_argument, NULL, 'v' },
        { 0 },
    };
    const enum scope scope = paths_scope();
    const char *given[COUNT_OF(known)] = { 0 };
    int option, place = 0;

    *options = (struct options){
        .cache_bytes = (uint64_t)DEFAULT_CACHE_GIB << 30,
        .probe_seconds = DEFAULT_PROBE_SECONDS,
        .fleet.bytes = (uint64_t)DEFAULT_FLEET_GIB << 30,
    };
    sources->tables.content = LAYER_TABLES;
    sources->descriptions.content = LAYER_DESCRIPTIONS;
    layers_add(&sources->descriptions, paths_shipped("kernels"), true);
    layers_add(&sources->descriptions, paths_site_kernels(scope), false);
    while ((option = getopt_long(argc, argv, "h", known, &place)) >= 0) {
        take_option(options, sources, option);
        if (!strchr("Ttki", option) && given[place] && strcmp(given[place], optarg) != 0)
            misuse("two values were given for the option", known[place].name);
        given[place] = optarg;
    }
    if (optind < argc)
        misuse("unexpected argument", argv[optind]);
    check_tenants(options);
    check_fleet(&options->fleet);
    if (!options->cache)
        options->cache =
            options->state ? memory_printf("%s/cache", options->state) : paths_cache(scope);
    if (!options->state)
        options->state = paths_state(scope);
    if (sources->tables.directory_count == 0) {
        layers_add(&sources->tables, paths_shipped("tables"), true);
        layers_add(&sources->tables, paths_imported_tables(scope), false);
        layers_add(&sources->tables, paths_site_tables(scope), false);
    }
}
