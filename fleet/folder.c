/* A store in a shared folder, which has a folder for each owner. It takes no locks, and relies only
 * on link and rename, which are atomic on NFS too. It follows no link that someone has put there.
 */
#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

#include "fleet/files.h"
#include "fleet/store.h"
#include "fleet/sweep.h"
#include "tables/base/memory.h"

enum {
    TOUCH_SECONDS = 3600, /* so that a thousand readers are not a thousand writers */
};

static int fail(const char *verb, struct fault *fault)
{
    return fault_set(fault, FAULT_STORAGE, "cannot %s its folder: %m", verb);
}

/* Opening a folder also makes NFS check what it remembers of the names in it. */
static int open_owner(const struct store *store, const char *name, bool may_create)
{
    AUTO_FREE char *path =
        memory_printf("%s/" STORE_PREFIX "%.*s", store->url->folder, (int)strcspn(name, "/"), name);

    if (may_create && mkdir(path, 0770) < 0 && errno != EEXIST)
        return -1;
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
}

static int get(struct store *store, const char *name, struct buffer *value, struct fault *fault)
{
    AUTO(file_close) const int owner = open_owner(store, name, false);
    AUTO(file_close) int fd = -1;
    struct stat status;

    if (owner < 0)
        return errno == ENOENT && access(store->url->folder, R_OK | X_OK) == 0
                   ? 0
                   : fail("read", fault);
    fd = openat(owner, basename(name), O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0 && errno == ELOOP)
        return 1;
    /* ESTALE means that another node has just deleted or replaced it. */
    if (fd < 0 || fstat(fd, &status) < 0 ||
        (S_ISREG(status.st_mode) && !file_read(fd, value, STORE_MAX_VALUE_BYTES)))
        return errno == ENOENT || errno == ESTALE ? 0 : fail("read", fault);
    if (time(NULL) - status.st_mtime > TOUCH_SECONDS)
        futimens(fd, NULL);
    return 1;
}

/* NFS may report a full disk only at the close. */
static bool write_draft(int owner, const char *draft, const struct buffer *value)
{
    const int fd = openat(owner, draft, O_WRONLY | O_CREAT | O_EXCL, 0660);
    const bool is_written = fd >= 0 && file_write(fd, value);

    return fd >= 0 && close(fd) == 0 && is_written;
}

static bool publish(int owner, const char *draft, const char *file, enum store_mode mode)
{
    if (mode == STORE_REPLACE)
        return renameat(owner, draft, owner, file) == 0;
    return linkat(owner, draft, owner, file, 0) == 0 || errno == EEXIST;
}

static int put(struct store *store, const char *name, const struct buffer *value,
               enum store_mode mode, struct fault *fault)
{
    AUTO(file_close) const int owner = open_owner(store, name, true);
    char draft[32];
    int r = 0;

    if (owner < 0)
        return fail("write to", fault);
    snprintf(draft, sizeof(draft), "~%08x%08x", randombytes_random(), randombytes_random());
    if (!write_draft(owner, draft, value) || !publish(owner, draft, basename(name), mode))
        r = fail("write to", fault);
    unlinkat(owner, draft, 0);
    sweep_count(value->size);
    return r;
}

static void tidy(const struct store *store)
{
    sweep_if_due(store->url->folder, store->limit);
}

const struct store_kind folder_store = { .get = get, .put = put, .tidy = tidy };
