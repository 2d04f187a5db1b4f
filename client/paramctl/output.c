#include "client/paramctl/output.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tables/base/document.h"
#include "tables/base/memory.h"
#include "tables/formats/writers.h"

/* Missing folders will be made, so it is the nearest one that exists that must be writable. */
static int check_folder(const char *path, struct fault *fault)
{
    AUTO_FREE char *copy = memory_check(realpath(path, NULL) ?: strdup(path));
    char *folder = dirname(copy);
    struct stat status;

    while (stat(folder, &status) < 0 && errno == ENOENT && strcmp(folder, ".") != 0)
        folder = dirname(folder);
    if (stat(folder, &status) == 0 && !S_ISDIR(status.st_mode))
        return fault_set(fault, FAULT_STORAGE, "cannot write %s: %s is not a folder", path, folder);
    if (access(folder, W_OK | X_OK) < 0)
        return fault_set(fault, FAULT_STORAGE, "cannot write %s: %m", path);
    return 0;
}

static bool is_description(const char *path)
{
    json_auto_t *document = NULL;
    struct fault ignored;

    return document_read(path, &document, &ignored) == 0 && json_object_get(document, "kernel");
}

int output_check_path(const char *option, const char *path, struct fault *fault)
{
    struct stat status;

    if (!*path || strcmp(path, "-") == 0)
        return fault_set(fault, FAULT_BAD_REQUEST, "--%s needs a file, as the results go to stdout",
                         option);
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return fault_set(fault, FAULT_STORAGE, "cannot replace %s: not a regular file", path);
    if (is_description(path))
        return fault_set(fault, FAULT_BAD_REQUEST, "--%s would replace the kernel description %s",
                         option, path);
    return check_folder(path, fault);
}

FILE *output_open(struct output *output)
{
    output->stream = memory_check(open_memstream(&output->text, &output->size));
    return output->stream;
}

enum exit_code output_close(struct output *output, const char *path)
{
    struct fault fault;
    int r = 0;

    fclose(output->stream);
    if (path && strcmp(path, "-") != 0)
        r = write_atomically(path, output->text, output->size, &fault);
    else
        fwrite(output->text, 1, output->size, stdout);
    free(output->text);
    return r < 0 ? complain(&fault) : EXIT_DONE;
}

void output_discard(struct output *output)
{
    fclose(output->stream);
    free(output->text);
}

enum exit_code output_json(json_t *document, const char *path)
{
    struct output output;

    json_dumpf(document, output_open(&output), JSON_INDENT(2) | WRITE_FLAGS);
    fputc('\n', output.stream);
    return output_close(&output, path);
}

enum exit_code output_table(json_t *document, const char *path)
{
    const bool is_file = path && strcmp(path, "-") != 0;
    struct fault fault;

    if (is_file)
        return write_table_to_path(path, document, &fault) < 0 ? complain(&fault) : EXIT_DONE;
    if (write_table_check(document, &fault) < 0) {
        fault_add_context(&fault, "no daemon could load the result");
        return complain(&fault);
    }
    write_table_file(stdout, document);
    return EXIT_DONE;
}
