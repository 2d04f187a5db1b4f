#include "client/paramctl/options.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "tables/formats/rows.h"
#include "tables/values/typed_value.h"
#include "tables/values/values.h"

enum {
    FIRST_CODE = 256, /* clear of getopt's own */
};

enum passing {
    KEPT_HERE,
    AS_TEXT,
    AS_VALUES,
    AS_PARAMS,
    AS_KEY,
    AS_NUMBER,
    AS_INTEGER,
    AS_FLAG,
};

/* clang-format off */
static const struct {
    const char *name, *value, *help;
    enum passing passing;
} known[OPTION_COUNT] = {
    [OPTION_SOCKET] = { "socket", "PATH", "else $PARAMD_SOCKET, your daemon's or the system's", KEPT_HERE },
    [OPTION_JSON] = { "json", NULL, "print each result as JSON, one to a line", KEPT_HERE },
    [OPTION_HELP] = { "help", NULL, "show the help, or a command's", KEPT_HERE },
    [OPTION_VERSION] = { "version", NULL, "show the version", KEPT_HERE },
    [OPTION_PRECISION] = { "precision", "P", "half, single, double, complex-single, complex-double, i8 to u64, bf16, fp8", AS_TEXT },
    [OPTION_SHAPE] = { "shape", "m=4,n=512", "the problem's size; repeat it to tune or verify several", AS_VALUES },
    [OPTION_VENDOR] = { "vendor", "NAME", "as the driver reports it", AS_TEXT },
    [OPTION_TYPE] = { "type", "TYPE", "gpu, cpu or accelerator", AS_TEXT },
    [OPTION_ARCH] = { "arch", "ARCH", "such as SM9.0 or gfx90a", AS_TEXT },
    [OPTION_LIMITS] = { "limits", "LIMITS", "such as work_group=256,local_bytes=32768", AS_VALUES },
    [OPTION_LIBRARY_VERSION] = { "library-version", "V", "of the library that will use the answer", AS_TEXT },
    [OPTION_EXPLAIN] = { "explain", NULL, "show each row that lookup considered, or each trial of a search", KEPT_HERE },
    [OPTION_FORMAT] = { "format", "FORMAT", "the form of the output", KEPT_HERE },
    [OPTION_PARAMS] = { "params", "A=1,B=2", "check these, not the row that is served", AS_PARAMS },
    [OPTION_RUNNER] = { "runner", "RUNNER", "builtin, or library (the default where it is installed)", AS_TEXT },
    [OPTION_BACKEND] = { "backend", "BACKEND", "opencl or cuda", AS_TEXT },
    [OPTION_TIMEOUT] = { "timeout", "SECONDS", "give up on a kernel after this long (120)", AS_NUMBER },
    [OPTION_BUDGET] = { "budget", "SECONDS", "how long to search (60 for each kernel, 150 for a program)", AS_NUMBER },
    [OPTION_TRIALS] = { "trials", "N", "try this many variants, however long it takes without --budget", AS_INTEGER },
    [OPTION_SEED] = { "seed", "N", "of the search's random choices (the job's number)", AS_INTEGER },
    [OPTION_ALL] = { "all", NULL, "every kernel, in place of one", KEPT_HERE },
    [OPTION_WINNER] = { "winner", NULL, "stop serving the tuned winner, not a pin", AS_FLAG },
    [OPTION_INTO] = { "into", "DIR", "write the files here", KEPT_HERE },
    [OPTION_OUTPUT] = { "output", "FILE", "replace this file in one step, in place of stdout", KEPT_HERE },
    [OPTION_INCLUDE] = { "include", "DIR", "for a FILE.json: look there for libCEED's or CUB's headers", KEPT_HERE },
    [OPTION_JOB] = { "job", "N", "only this search", KEPT_HERE },
    [OPTION_CALL] = { "call", "CALL", "such as \"gemm s row NT 64 512 512\"", AS_TEXT },
    [OPTION_CALLS] = { "calls", "FILE", "tune the calls in this file (- for stdin)", KEPT_HERE },
    [OPTION_USAGE] = { "usage", NULL, "the calls that `usage` lists, the costliest first", AS_FLAG },
    [OPTION_OBSERVE] = { "observe", NULL, "count the calls, and change nothing", KEPT_HERE },
    [OPTION_MEASURED_ONLY] = { "measured-only", NULL, "apply only pins and rows with evidence", KEPT_HERE },
    [OPTION_SUMMARY] = { "summary", NULL, "end with what was served, tuned and left alone", KEPT_HERE },
    [OPTION_DETACH] = { "detach", NULL, "leave the job running, and print its number", AS_FLAG },
    [OPTION_PRIORITY] = { "priority", "N", "jobs with a higher one go first (0)", AS_INTEGER },
    [OPTION_OLDER_THAN] = { "older-than", "DAYS", "remove what is older than this", KEPT_HERE },
    [OPTION_KEY] = { "key", "K=128,F=true", "some or all of a Triton kernel's autotune key", AS_KEY },
    [OPTION_UNCHECKED] = { "unchecked", NULL, "also the records whose outputs were not checked", AS_FLAG },
    [OPTION_SLURM] = { "slurm", NULL, "spread the search over the tasks of this Slurm allocation", KEPT_HERE },
    [OPTION_GPUS] = { "gpus", "N|all", "spread the search over this node's devices of DEVICE's model", KEPT_HERE },
    [OPTION_IDLE] = { "idle", NULL, "tune programs' calls that lack evidence, while nobody needs the GPU", AS_FLAG },
    [OPTION_REPORT] = { "report", "FILE", "also write a web page about the search", KEPT_HERE },
    [OPTION_T4] = { "t4", "FILE", "also write the trials in the T4 results format", KEPT_HERE },
    [OPTION_CLEAR] = { "clear", NULL, "delete your entries; for an administrator, everyone's", KEPT_HERE },
    [OPTION_CODE] = { "code", NULL, "also the user's compiled code, which everyone will then run", KEPT_HERE },
    [OPTION_ALLOW_ROUNDING] = { "allow-rounding", NULL, "let a Triton kernel's outputs differ within the tolerance", KEPT_HERE },
};
/* clang-format on */

const char *option_name(enum option_id option)
{
    return known[option].name;
}

/* Taking only the last of two values would drop the first without a word. */
static enum exit_code take_option(struct invocation *invocation, enum option_id option,
                                  const char *value)
{
    const char *earlier = invocation->options[option];

    if (option == OPTION_SHAPE) {
        if (invocation->shape_count == MAX_SHAPES)
            return misuse("give --shape at most %d times", MAX_SHAPES);
        invocation->shapes[invocation->shape_count++] = value;
    } else if (earlier && strcmp(earlier, value) != 0) {
        return misuse("--%s is given twice, as '%s' and '%s'; %s", known[option].name, earlier,
                      value,
                      known[option].passing == AS_VALUES ? "join them with a comma" : "give one");
    }
    invocation->options[option] = value;
    return EXIT_DONE;
}

enum exit_code options_parse(struct invocation *invocation, int argc, char **argv)
{
    struct option table[OPTION_COUNT + 1] = { 0 };
    int found, count = 0;

    for (int i = 0; i < OPTION_COUNT; i++)
        table[i] = (struct option){ known[i].name, known[i].value != NULL, NULL, FIRST_CODE + i };
    argv[0] = "paramctl"; /* getopt's messages start with it */
    invocation->operands = argv + 1;
    /* The "-" has operands come back in order, as 1. What follows `run`'s program is its own. */
    while ((count < 2 || strcmp(argv[1], "run") != 0) &&
           (found = getopt_long(argc, argv, "-h", table, NULL)) >= 0) {
        if (found == '?')
            return misuse("try 'paramctl --help'");
        if (found == 1)
            invocation->operands[count++] = optarg;
        else if (take_option(invocation, found == 'h' ? OPTION_HELP : found - FIRST_CODE,
                             optarg ?: ""))
            return EXIT_MISUSE;
    }
    invocation->names_program = count == 1 && optind < argc;
    while (optind < argc)
        invocation->operands[count++] = argv[optind++];
    invocation->operands[count] = NULL;
    invocation->operand_count = count;
    return EXIT_DONE;
}

void options_print_help(uint64_t options)
{
    for (int i = 0; i < OPTION_COUNT; i++) {
        if (options & UINT64_C(1) << i) {
            const int width = printf("  --%s %s", known[i].name, known[i].value ?: "");

            printf("%*s%s\n", 24 - width, "", known[i].help);
        }
    }
}

static int convert(enum passing passing, const char *text, json_t **value, struct fault *fault)
{
    char *end;

    if (passing == AS_VALUES)
        return values_parse(text, value, fault);
    if (passing == AS_KEY)
        return typed_values_parse(text, value, fault);
    if (passing == AS_INTEGER) {
        errno = 0;
        *value = json_integer(strtoll(text, &end, 10));
        if (end == text || *end)
            return fault_set(fault, FAULT_BAD_REQUEST, "'%s' is not an integer", text);
        if (errno)
            return fault_set(fault, FAULT_BAD_REQUEST, "%s does not fit in 64 bits", text);
        return 0;
    }
    if (passing == AS_NUMBER) {
        *value = json_real(strtod(text, &end));
        if (end == text || *end || !*value)
            return fault_set(fault, FAULT_BAD_REQUEST, "'%s' is not a number of seconds", text);
        return 0;
    }
    /* Bytes that are not UTF-8 go out as '?', as they are in the names that the daemon knows. */
    *value = passing == AS_FLAG ? json_true() : json_string_nocheck(text);
    return 0;
}

int options_read_values(const char *text, json_t *arguments, struct fault *fault)
{
    json_auto_t *values = NULL;
    const char *name;
    json_t *value;

    if (typed_values_parse(text, &values, fault) < 0)
        return -1;
    rows_map_at(arguments, "params");
    json_object_foreach(values, name, value)
        json_object_set(rows_map_at(arguments, json_is_integer(value) ? "params" : "labels"), name,
                        value);
    return 0;
}

int options_read_params(const char *text, json_t *arguments, struct fault *fault)
{
    struct fault ignored;
    json_t *params;

    if (values_parse(text, &params, fault) == 0)
        return json_object_set_new(arguments, "params", params);
    options_read_values(text, arguments, &ignored);
    return json_object_get(arguments, "labels") ? 0 : -1;
}

int options_to_arguments(const struct invocation *invocation, const char *device,
                         const char *kernel, json_t **arguments, struct fault *fault)
{
    json_auto_t *map = json_pack("{so* so*}", "device", json_string_nocheck(device), "kernel",
                                 json_string_nocheck(kernel));

    for (int i = 0; i < OPTION_COUNT; i++) {
        json_auto_t *value = NULL;

        if (!invocation->options[i] || known[i].passing == KEPT_HERE)
            continue;
        if ((known[i].passing == AS_PARAMS
                 ? options_read_params(invocation->options[i], map, fault)
                 : convert(known[i].passing, invocation->options[i], &value, fault)) < 0)
            return fault_wrap(fault, "--%s", known[i].name);
        json_object_set(map, i == OPTION_LIBRARY_VERSION ? "library_version" : known[i].name,
                        value);
    }
    *arguments = json_incref(map);
    return 0;
}

int options_to_filter(const struct invocation *invocation, char **operands, json_t **arguments,
                      struct fault *fault)
{
    return options_to_arguments(invocation, operands[0], operands[0] ? operands[1] : NULL,
                                arguments, fault);
}

int options_format(const struct invocation *invocation, const char *const *formats,
                   struct fault *fault)
{
    const char *format = invocation->options[OPTION_FORMAT];

    if (format && invocation->options[OPTION_JSON])
        return fault_set(fault, FAULT_BAD_REQUEST, "give --json or --format, not both");
    for (int i = 0; formats[i]; i++)
        if (!format || strcmp(format, formats[i]) == 0)
            return i;
    fault_describe(fault, FAULT_BAD_REQUEST, "unknown format '%s'; use", format);
    for (int i = 0; formats[i]; i++)
        fault_append(fault, "%s %s", i == 0 ? "" : formats[i + 1] ? "," : " or", formats[i]);
    return -1;
}
