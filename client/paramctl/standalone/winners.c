#include "client/paramctl/standalone/winners.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/paramctl/output.h"
#include "client/paramctl/print.h"
#include "client/paramctl/remote.h"
#include "tables/base/document.h"
#include "tables/formats/rows.h"
#include "tables/formats/writers.h"

/* Missing folders will be made, so it is the nearest one that exists that must be writable. */
static int check_folder(const char *path, struct fault *fault)
{
    char *copy = memory_check(realpath(path, NULL) ?: strdup(path)), *folder = dirname(copy);
    struct stat status;
    int r = 0;

    while (stat(folder, &status) < 0 && errno == ENOENT && strcmp(folder, ".") != 0)
        folder = dirname(folder);
    if (stat(folder, &status) == 0 && !S_ISDIR(status.st_mode))
        r = fault_set(fault, FAULT_STORAGE, "cannot write %s: %s is not a folder", path, folder);
    else if (access(folder, W_OK | X_OK) < 0)
        r = fault_set(fault, FAULT_STORAGE, "cannot write %s: %m", path);
    free(copy);
    return r;
}

static bool is_description(const char *path)
{
    json_auto_t *document = NULL;
    struct fault ignored;

    return document_read(path, &document, &ignored) == 0 && json_object_get(document, "kernel");
}

int winners_check_path(const char *path, struct fault *fault)
{
    struct stat status;

    if (!*path || strcmp(path, "-") == 0)
        return fault_set(fault, FAULT_BAD_REQUEST,
                         "--output needs a file, as the results go to stdout");
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return fault_set(fault, FAULT_STORAGE, "cannot replace %s: not a regular file", path);
    if (is_description(path))
        return fault_set(fault, FAULT_BAD_REQUEST,
                         "--output would replace the kernel description %s", path);
    return check_folder(path, fault);
}

/* Returns how many rows there were. They join one table, where the nearest shape answers. */
static size_t collect(json_t *winners, const json_t *document)
{
    json_auto_t *tables = rows_spell_out(document);
    size_t i, j, count = 0;
    json_t *table, *row;

    json_array_foreach(tables, i, table) {
        json_array_foreach(json_object_get(table, "rows"), j, row) {
            rows_append(winners, document_text(table, "kernel"), row);
            count++;
        }
    }
    return count;
}

enum exit_code winners_save(struct invocation *invocation)
{
    const char *path = invocation->options[OPTION_OUTPUT];
    json_auto_t *exported = NULL, *document = rows_new_document(json_incref(invocation->winners));
    struct output output;
    struct fault fault;
    enum exit_code code;

    if (remote_call(invocation, "export", NULL, NULL, &exported, &fault) < 0)
        return complain(&fault);
    if (collect(invocation->winners, exported) == 0) {
        note("there is no winner to add to %s", path);
        return EXIT_DONE;
    }
    write_table_file(output_open(&output), document);
    code = output_close(&output, path);
    if (code == EXIT_DONE && !invocation->options[OPTION_JSON])
        print_line(stdout, "  The winner is saved in %s.", path);
    return code;
}
