/* The copy is a file's path and then its restrictions as a table file, for each file. A NUL ends
 * each of those, since a path can hold any other byte. */
#include "daemon/state/restrictions.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "daemon/log.h"
#include "tables/base/document.h"
#include "tables/formats/writers.h"

static int load_one(struct layers *tables, const char *path, const char *text, struct fault *fault)
{
    json_auto_t *document = NULL;

    return document_parse(text, strlen(text), &document, fault)
               ?: layers_remember(tables, path, document, fault);
}

static int load_all(struct restrictions *restrictions, struct layers *tables, struct fault *fault)
{
    AUTO_FREE char *content = NULL;
    size_t size;
    int r = 0;

    if (document_read_up_to(restrictions->path, DOCUMENT_MAX_BYTES, &content, &size, fault) < 0)
        return -1;
    for (const char *path = content, *text; r == 0 && path < content + size;
         path = text + strlen(text) + 1) {
        text = path + strlen(path) + (path + strlen(path) < content + size);
        r = load_one(tables, path, text, fault);
    }
    restrictions->saved = key_add_bytes(KEY_START, content, size);
    return r;
}

void restrictions_load(struct restrictions *restrictions, const char *state_directory,
                       struct layers *tables)
{
    struct fault fault;

    snprintf(restrictions->path, sizeof(restrictions->path), "%s/restrictions", state_directory);
    if (access(restrictions->path, F_OK) < 0)
        restrictions->saved = KEY_START;
    else if (load_all(restrictions, tables, &fault) < 0)
        log_line(LOG_WARNING, "%s: %s; only the revocations and bans of files that load will hold",
                 restrictions->path, fault.message);
}

static int replace(const char *path, const char *content, size_t size, struct fault *fault)
{
    if (size > 0)
        return write_atomically(path, content, size, fault);
    if (unlink(path) < 0 && errno != ENOENT)
        return fault_set(fault, FAULT_STORAGE, "cannot remove %s: %m", path);
    return 0;
}

void restrictions_save(struct restrictions *restrictions, const struct layers *tables)
{
    AUTO_FREE char *content = NULL;
    struct fault fault;
    map_key key;
    size_t size;
    FILE *out = memory_check(open_memstream(&content, &size));

    for (size_t i = 0; i < tables->file_count; i++) {
        const struct table_file *file = tables->files[i].tables;

        if (file && file->restrictions)
            fprintf(out, "%s%c%s%c", file->path, 0, file->restrictions, 0);
    }
    fclose(out);
    key = key_add_bytes(KEY_START, content, size);
    if (key == restrictions->saved || replace(restrictions->path, content, size, &fault) >= 0) {
        restrictions->saved = key;
        restrictions->has_complained = false;
    } else if (!restrictions->has_complained) {
        log_line(LOG_WARNING,
                 "%s; after a restart, a bad table file could lift its revocations and bans",
                 fault.message);
        restrictions->has_complained = true;
    }
}
