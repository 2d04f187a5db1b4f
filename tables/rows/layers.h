/* The files in a stack of directories, kept up to date. A file hides the one of the same relative
 * path in a lower layer, and a file that turns bad goes on as its last good version. */
#pragma once

#include "tables/description/description.h"
#include "tables/rows/table.h"

enum layer_content {
    LAYER_TABLES,
    LAYER_DESCRIPTIONS,
    LAYER_PATHS, /* only lists the files */
};

struct layer_file {
    char *path;
    size_t layer;
    map_key signature; /* of the file as last read, good or bad */
    char *error;       /* why the file as it stands was refused, or NULL */

    /* The last good version, if there was one. */
    struct table_file *tables;
    struct description *description;
    bool is_remembered; /* `tables` is from layers_remember */
};

struct layers {
    enum layer_content content;
    bool takes_files; /* a layer of tables may be a single file */
    struct layer {
        char *path;
        bool must_exist; /* report it if it is missing */
        bool is_shipped; /* nobody chose its rows, so calls get them only on evidence */
    } * directories;     /* lowest first */
    size_t directory_count;

    /* Told of each folder before it is read, so that a watch set here misses no change. */
    void (*on_folder)(void *context, const char *folder, bool is_top);
    void *context;

    struct layer_file *files; /* highest layer first, then by path */
    size_t file_count;

    struct layer_file *retired;
    size_t retired_count;
};

/* Takes `directory`, as the new highest layer. */
void layers_add(struct layers *layers, char *directory, bool must_exist);

/* Before the first scan: gives a table file a last good version, which holds until the file loads
 * or is found to be gone. A path outside the layers is ignored. */
int layers_remember(struct layers *layers, const char *path, json_t *document, struct fault *fault);

/* Reads the files that changed, or all of them. Returns whether anything is different.
 * Versions that it replaces stay valid until layers_sweep. */
bool layers_scan(struct layers *layers, bool reread_all);
void layers_sweep(struct layers *layers);
void layers_free(struct layers *layers);
