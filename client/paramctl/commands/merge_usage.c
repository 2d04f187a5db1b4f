/* paramctl merge --usage: many nodes' usage as one list for `tune --calls`. */
#include <stdlib.h>

#include "client/paramctl/commands/call_list.h"
#include "client/paramctl/output.h"
#include "tables/transfer/walk.h"

static int add_file(void *counts, const char *path, struct fault *fault)
{
    return call_list_add(counts, path, fault);
}

enum exit_code merge_usage(struct invocation *invocation)
{
    json_auto_t *counts = json_object();
    char text[CALL_TEXT_BYTES];
    AUTO_FREE struct counted_call *calls = NULL;
    struct output output;
    struct fault fault;

    for (char **path = invocation->operands; *path; path++)
        if (walk_files(*path, NULL, add_file, counts, &fault) < 0)
            return complain(&fault);
    if (json_object_size(counts) == 0) {
        note("the files hold no calls");
        return EXIT_FAILED;
    }
    calls = call_list_sort(counts);
    output_open(&output);
    for (size_t i = 0, size = 0; i < json_object_size(counts); i++) {
        if (size > CALL_LIST_MAX_BYTES - 2 * CALL_TEXT_BYTES) {
            note(
                "kept the costliest %zu of %zu calls, which fill the largest list that can be read",
                i, json_object_size(counts));
            break;
        }
        size +=
            (size_t)fprintf(output.stream, "{\"call\": \"%s\", \"count\": %lld}\n",
                            routine_call_format(&calls[i].call, text), (long long)calls[i].count);
    }
    return output_close(&output, invocation->options[OPTION_OUTPUT]);
}
