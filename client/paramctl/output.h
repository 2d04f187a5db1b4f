/* A command's product, which goes to stdout, or whole and at once to the file of --output. */
#pragma once

#include <stdio.h>

#include "client/paramctl/command.h"

struct output {
    FILE *stream;
    char *text;
    size_t size;
};

/* Whether an option's file can be written, for a command that has minutes of work to do first. */
int output_check_path(const char *option, const char *path, struct fault *fault);

/* Returns the stream. `output` must stay where it is until it is closed. */
FILE *output_open(struct output *output);

/* `path` is NULL or "-" for stdout. */
enum exit_code output_close(struct output *output, const char *path);
void output_discard(struct output *output);

/* Indented, for the files of other programs. */
enum exit_code output_json(json_t *document, const char *path);

/* A table file, unless no daemon could load it. */
enum exit_code output_table(json_t *document, const char *path);
