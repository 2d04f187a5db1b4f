#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tables/base/memory.h"
#include "tables/base/paths.h"
#include "tables/formats/writers.h"

struct content {
    content_writer *write;
    void *context;
};

struct text {
    const char *bytes;
    size_t size;
};

/* Takes the place of writing: it fails at the first byte that differs from the old file's. */
static ssize_t compare_bytes(void *old, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (getc_unlocked(old) != (unsigned char)bytes[i])
            return 0;
    return (ssize_t)size;
}

static bool already_holds(const char *path, const struct content *content)
{
    FILE *old = fopen(path, "re"), *out;
    bool is_same;

    if (!old)
        return false;
    out = memory_check(fopencookie(old, "w", (cookie_io_functions_t){ .write = compare_bytes }));
    content->write(out, content->context);
    is_same = fflush(out) == 0 && !ferror(out) && getc(old) == EOF;
    fclose(out);
    fclose(old);
    return is_same;
}

/* Otherwise a strict umask would take the file away from the daemons that read it. Only a member
 * of the old group may hand a file to it, and not every file system has permissions. */
static void keep_readers(int fd, const struct stat *old)
{
    mode_t readers = old->st_mode & S_IROTH;
    struct stat status;

    if (old->st_mode & S_IRGRP && fchown(fd, (uid_t)-1, old->st_gid) == 0)
        readers |= S_IRGRP;
    if (fstat(fd, &status) == 0)
        fchmod(fd, status.st_mode | readers);
}

/* `old` is the file that this one will replace, or NULL. */
static bool write_durably(const char *path, const struct content *content, const struct stat *old)
{
    FILE *out = fopen(path, "wxe");
    bool is_written;

    if (!out)
        return false;
    if (old)
        keep_readers(fileno(out), old);
    content->write(out, content->context);
    is_written = fflush(out) == 0 && !ferror(out) && fsync(fileno(out)) == 0;
    return fclose(out) == 0 && is_written;
}

static int replace_file(const char *path, const struct content *content, struct fault *fault)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    AUTO_FREE char *folder = NULL, *draft = NULL;
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    int r = 1;

    if (exists && !S_ISREG(status.st_mode))
        return fault_set(fault, FAULT_STORAGE, "cannot replace %s: not a regular file", path);
    if (already_holds(path, content))
        return 0;
    folder = memory_printf("%.*s.", (int)(name - path), path);
    /* The daemon passes over names that start with a dot. */
    draft = memory_printf("%s/.%s.%d", folder, name, getpid());
    unlink(draft); /* in case a process that had this id was killed here */
    if (!paths_make_directory(folder) || !write_durably(draft, content, exists ? &status : NULL) ||
        rename(draft, path) < 0) {
        r = fault_set(fault, FAULT_STORAGE, "cannot write %s: %m", path);
        unlink(draft);
    }
    return r;
}

/* A link stays a link: it is its target that is replaced. */
int write_atomically_with(const char *path, content_writer *writer, void *context,
                          struct fault *fault)
{
    AUTO_FREE char *target = realpath(path, NULL);

    return replace_file(target ?: path, &(struct content){ writer, context }, fault);
}

static void write_text(FILE *out, void *context)
{
    const struct text *text = context;

    fwrite(text->bytes, 1, text->size, out);
}

int write_atomically(const char *path, const char *text, size_t size, struct fault *fault)
{
    return write_atomically_with(path, write_text, &(struct text){ text, size }, fault);
}
