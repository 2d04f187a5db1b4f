/* T1, the format of Kernel Tuner and KTT, as a description. See docs/reference/import.md. */
#pragma once

#include <stdbool.h>

#include "tables/formats/t1/python.h"

struct t1 {
    json_t *input;
    const char *path;        /* of the input, absolute */
    const char *output_path; /* where the description will lie */

    /* Results. The caller gives empty ones. */
    json_t *description;
    json_t *notes; /* sentences */

    /* The rest is the conversion's own. */
    const json_t *kernel;
    struct python_scope scope; /* for conditions */
    json_t *fixed;             /* the constants, and the parameters that have one value */
    bool is_cuda;
    char *source;
    struct arena arena;
    struct fault *fault;
};

/* Goes by the text, so that a T1 file with a slip in its JSON is still known for one. */
bool t1_is_file(const char *path);

/* Gives a description that loads. Raw data files are written beside it as .npy files. */
int t1_convert(struct t1 *t1, struct fault *fault);

/* For the conversion's own files. */

/* A number, or Python in quotes, as a description's expression. NULL on failure. */
json_t *t1_expression(struct t1 *t1, const json_t *value, const struct python_scope *scope,
                      enum python_use use);

/* The value itself, or what Python in quotes comes to with these `constants`. NULL on failure. */
json_t *t1_evaluate(struct t1 *t1, json_t *value, json_t *constants);

/* A path that the input gives, from the input's folder. */
const char *t1_locate(struct t1 *t1, const char *name);

__attribute__((format(printf, 2, 3))) void t1_note(struct t1 *t1, const char *format, ...);

/* Adds "buffers" and "scalars" to `run`, and "arguments" and "shared" to `launch`. */
int t1_convert_arguments(struct t1 *t1, json_t *run, json_t *launch);

/* Adds "grid" and "block" to `launch`. */
int t1_convert_geometry(struct t1 *t1, json_t *launch);
