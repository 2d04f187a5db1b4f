#include "daemon/state/holds.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/log.h"
#include "tables/base/document.h"
#include "tables/base/host.h"

/* It also differs between nodes that share the directory. NULL if it is unknown. */
static json_t *identify_boot(void)
{
    char boot[HOST_BOOT_BYTES];

    return json_string(host_boot(boot));
}

json_t *holds_load(const char *directory)
{
    AUTO_FREE char *path = memory_printf("%s/holds", directory);
    json_auto_t *boot = identify_boot(), *saved = NULL;
    json_t *holds = json_object();
    struct fault fault;
    struct stat file;

    /* An empty file is left if there was no room for the first hold. */
    if (stat(path, &file) == 0 && file.st_size > 0 && document_read(path, &saved, &fault) < 0)
        log_line(LOG_WARNING, "the earlier holds are lost: %s: %s", path, fault.message);
    if (json_equal(json_object_get(saved, "boot"), boot))
        json_object_update(holds, json_object_get(saved, "holds"));
    return holds;
}

/* It writes over the old text, since a full disk still has room for that but not for a second file.
 * A crash of the node voids the holds anyway, so there is no need to sync. Returns an errno. */
static int write_in_place(int fd, const char *text)
{
    struct stat old;
    AUTO_FREE char *padded = NULL;
    size_t size;
    int error;

    if (fstat(fd, &old) < 0)
        return errno;
    padded = memory_printf("%-*s", (int)old.st_size, text);
    size = strlen(padded);
    error = posix_fallocate(fd, 0, (off_t)size);
    errno = ENOSPC; /* a short write sets none */
    if (!error && pwrite(fd, padded, size, 0) != (ssize_t)size)
        error = errno;
    return error;
}

static int write_file(const char *directory, json_t *holds)
{
    json_auto_t *saved = json_pack("{so* sO}", "boot", identify_boot(), "holds", holds);
    AUTO_FREE char *text = memory_check(json_dumps(saved, JSON_COMPACT));
    AUTO_FREE char *path = memory_printf("%s/holds", directory);
    const int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    int error = fd < 0 ? errno : write_in_place(fd, text);

    if (fd >= 0 && close(fd) < 0 && !error)
        error = errno;
    return error;
}

int holds_flush(struct state *state)
{
    const int error =
        state->unsaved_holds ? write_file(state->store.directory, state->unsaved_holds) : 0;

    if (!error) {
        json_decref(state->unsaved_holds);
        state->unsaved_holds = NULL;
    }
    return error;
}

static int save(struct disk_thread *disk, struct disk_task *task)
{
    struct state *state = &disk->state;
    int error;

    json_decref(state->unsaved_holds);
    state->unsaved_holds = json_incref(task->input);
    error = holds_flush(state);
    if (error)
        log_line(LOG_WARNING, "could not save the holds in %s, and will try again: %s",
                 state->store.directory, strerror(error));
    return 0;
}

void holds_save(struct disk_thread *disk, json_t *holds)
{
    disk_submit(disk, disk_task_new(save, json_copy(holds)));
}
