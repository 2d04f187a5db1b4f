#include "tables/rows/layers.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "tables/base/file_version.h"
#include "tables/base/paths.h"
#include "tables/description/load.h"

enum {
    MAX_FOLDER_DEPTH = 8,
};

struct scan {
    struct layers *layers;
    bool reread_all, changed;
    struct layer_file *before; /* an entry's path is NULL once it has been carried over */
    size_t before_count;
    struct map before_by_path;
    struct map taken; /* relative paths that a higher layer serves */
    size_t layer;
    struct map entered, finished; /* this layer's folders */
};

void layers_add(struct layers *layers, char *directory, bool must_exist)
{
    AUTO_FREE char *shipped = paths_shipped("tables");

    layers->directories =
        memory_grow(layers->directories, layers->directory_count, sizeof(struct layer));
    layers->directories[layers->directory_count++] =
        (struct layer){ directory, must_exist, paths_are_same_file(directory, shipped) };
}

static map_key signature_of(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 ? file_signature(&status) : 0;
}

static void append(struct layer_file **files, size_t *count, struct layer_file file)
{
    *files = memory_grow(*files, *count, sizeof(file));
    (*files)[(*count)++] = file;
}

int layers_remember(struct layers *layers, const char *path, json_t *document, struct fault *fault)
{
    for (size_t i = layers->directory_count; i-- > 0;) {
        const size_t length = strlen(layers->directories[i].path);
        struct layer_file file = { .layer = i, .is_remembered = true };

        if (strncmp(path, layers->directories[i].path, length) != 0 || path[length] != '/')
            continue;
        if (table_file_from_json(&file.tables, document, path, fault) < 0)
            return -1;
        file.tables->layer = i;
        file.path = memory_check(strdup(path));
        append(&layers->files, &layers->file_count, file);
        break;
    }
    return 0;
}

static map_key place_key(const struct scan *scan, const char *path)
{
    return key_add_text(key_add_number(KEY_START, scan->layer), path);
}

static struct layer_file take_previous(struct scan *scan, const char *path)
{
    struct layer_file *previous = map_get(&scan->before_by_path, place_key(scan, path));
    struct layer_file file = { .layer = scan->layer };

    if (previous && previous->path) {
        file = *previous;
        previous->path = NULL;
    } else {
        file.path = memory_check(strdup(path));
        scan->changed = true;
    }
    return file;
}

static void set_error(struct scan *scan, struct layer_file *file, const char *message)
{
    scan->changed |= strcmp(file->error ?: "", message ?: "") != 0;
    free(file->error);
    file->error = message ? memory_check(strdup(message)) : NULL;
}

static void reread(struct scan *scan, struct layer_file *file)
{
    struct layers *layers = scan->layers;
    struct layer_file old = { .tables = file->tables, .description = file->description };
    struct fault fault;
    const int r = layers->content == LAYER_TABLES
                      ? table_file_load(&file->tables, file->path, &fault)
                      : description_load(&file->description, file->path, &fault);

    file->is_remembered &= r < 0;
    if (file->is_remembered)
        fault_append(&fault, "; the revocations, bans and delivery of its last good version hold");
    set_error(scan, file, r < 0 ? fault.message : NULL);
    if (r < 0 && fault.code == FAULT_SYSTEM) /* it may be readable next time */
        file->signature = 0;
    if (r < 0)
        return;
    if (file->tables) {
        file->tables->layer = file->layer;
        file->tables->is_shipped = layers->directories[file->layer].is_shipped;
    }
    if (old.description && old.description->version == file->description->version) {
        description_free(file->description);
        file->description = old.description;
        return;
    }
    append(&layers->retired, &layers->retired_count, old);
    scan->changed = true;
}

static void visit_file(struct scan *scan, const char *path, map_key relative)
{
    struct layers *layers = scan->layers;
    struct layer_file file = take_previous(scan, path);
    /* Descriptions are few and small, and depend on their sources too: they are always read. */
    const map_key signature = layers->content == LAYER_TABLES ? signature_of(path) : 0;

    if (layers->content != LAYER_PATHS &&
        (scan->reread_all || !signature || signature != file.signature)) {
        file.signature = signature;
        reread(scan, &file);
    }
    if (file.tables) /* a file that never loaded hides nothing */
        map_put(&scan->taken, relative, scan);
    append(&layers->files, &layers->file_count, file);
}

static bool was_inside(const struct scan *scan, const struct layer_file *file, const char *folder)
{
    const size_t length = strlen(folder);

    return file->path && file->layer == scan->layer && strncmp(file->path, folder, length) == 0 &&
           file->path[length] == '/';
}

static bool had_files(const struct scan *scan, const char *folder)
{
    for (size_t i = 0; i < scan->before_count; i++)
        if (was_inside(scan, &scan->before[i], folder))
            return true;
    return false;
}

/* A folder that cannot be read, as on a failing file server, keeps the files that it had. One that
 * is gone may only be unmounted, so it keeps those that forbid something. */
static void note_unreadable(struct scan *scan, const char *folder, int error)
{
    struct layers *layers = scan->layers;
    const size_t root = strlen(layers->directories[scan->layer].path);
    struct layer_file note = take_previous(scan, folder);
    struct fault fault;

    fault_describe(&fault, FAULT_BAD_FILE, "%s: %s", folder, strerror(error));
    set_error(scan, &note, fault.message);
    append(&layers->files, &layers->file_count, note);
    for (size_t i = 0; i < scan->before_count; i++) {
        struct layer_file *file = &scan->before[i];

        if (!was_inside(scan, file, folder) ||
            (error == ENOENT && !(file->tables && file->tables->restrictions)))
            continue;
        if (file->tables)
            map_put(&scan->taken, key_add_text(KEY_START, file->path + root), scan);
        append(&layers->files, &layers->file_count, *file);
        file->path = NULL;
    }
}

static void visit_folder(struct scan *scan, const char *folder, int depth);

static void visit_entry(struct scan *scan, const char *path, int depth)
{
    const char *relative = path + strlen(scan->layers->directories[scan->layer].path);
    const map_key key = key_add_text(KEY_START, relative);
    const char *suffix = strrchr(relative, '.');
    struct stat status = { 0 };

    /* A dangling link to a file is reported when it is read. */
    if (stat(path, &status) < 0 && had_files(scan, path))
        note_unreadable(scan, path, errno);
    else if (S_ISDIR(status.st_mode))
        visit_folder(scan, path, depth + 1);
    else if (S_ISCHR(status.st_mode)) /* a link to /dev/null hides a lower file */
        map_put(&scan->taken, key, scan);
    else if (suffix && strcasecmp(suffix, ".json") == 0 && !map_get(&scan->taken, key))
        visit_file(scan, path, key);
}

/* Dot files are editors' and tools' own, such as the "..data" of a Kubernetes volume. */
static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static void read_folder(struct scan *scan, const char *folder, int depth)
{
    struct dirent **entries;
    int count;

    if (scan->layers->on_folder)
        scan->layers->on_folder(scan->layers->context, folder, depth == 0);
    count = scandir(folder, &entries, is_visible, alphasort);
    if (count < 0) {
        if (errno != ENOENT || scan->layers->directories[scan->layer].must_exist)
            note_unreadable(scan, folder, errno);
        return;
    }
    for (int i = 0; i < count; i++) {
        AUTO_FREE char *path = memory_printf("%s/%s", folder, entries[i]->d_name);

        visit_entry(scan, path, depth);
        free(entries[i]);
    }
    free(entries);
}

/* Links can lead to one folder by any number of paths. One that leads back up is a mistake. */
static void visit_folder(struct scan *scan, const char *folder, int depth)
{
    struct stat status = { 0 };
    const bool exists = stat(folder, &status) == 0;
    const map_key key = key_of_file(&status);

    if (exists && map_get(&scan->finished, key))
        return;
    if (depth > MAX_FOLDER_DEPTH || (exists && map_put(&scan->entered, key, scan))) {
        note_unreadable(scan, folder, ELOOP);
        return;
    }
    read_folder(scan, folder, depth);
    map_put(&scan->finished, key, scan);
}

/* A layer of descriptions may be a single file, since its folder may hold any other JSON. */
static void visit_layer(struct scan *scan, const char *path)
{
    struct stat status;

    if ((scan->layers->content == LAYER_DESCRIPTIONS || scan->layers->takes_files) &&
        stat(path, &status) == 0 && S_ISREG(status.st_mode))
        visit_file(scan, path, key_add_text(KEY_START, path));
    else
        visit_folder(scan, path, 0);
}

bool layers_scan(struct layers *layers, bool reread_all)
{
    struct scan scan = {
        .layers = layers,
        .reread_all = reread_all,
        .before = layers->files,
        .before_count = layers->file_count,
    };

    for (size_t i = 0; i < scan.before_count; i++) {
        scan.layer = scan.before[i].layer;
        map_put(&scan.before_by_path, place_key(&scan, scan.before[i].path), &scan.before[i]);
    }
    layers->files = NULL;
    layers->file_count = 0;

    for (scan.layer = layers->directory_count; scan.layer-- > 0;) {
        visit_layer(&scan, layers->directories[scan.layer].path);
        map_free(&scan.entered);
        map_free(&scan.finished);
    }

    for (size_t i = 0; i < scan.before_count; i++) {
        if (scan.before[i].path) {
            append(&layers->retired, &layers->retired_count, scan.before[i]);
            scan.changed = true;
        }
    }
    free(scan.before);
    map_free(&scan.before_by_path);
    map_free(&scan.taken);
    return scan.changed;
}

static void free_files(struct layer_file *files, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(files[i].path);
        free(files[i].error);
        table_file_free(files[i].tables);
        description_free(files[i].description);
    }
    free(files);
}

void layers_sweep(struct layers *layers)
{
    free_files(layers->retired, layers->retired_count);
    layers->retired = NULL;
    layers->retired_count = 0;
}

void layers_free(struct layers *layers)
{
    layers_sweep(layers);
    free_files(layers->files, layers->file_count);
    for (size_t i = 0; i < layers->directory_count; i++)
        free(layers->directories[i].path);
    free(layers->directories);
    *layers = (struct layers){ 0 };
}
