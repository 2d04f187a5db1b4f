#include "client/paramctl/output.h"

#include <stdlib.h>
#include <string.h>

#include "tables/base/memory.h"
#include "tables/formats/writers.h"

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
