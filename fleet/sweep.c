#include "fleet/sweep.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>

#include "fleet/files.h"
#include "fleet/store.h"
#include "tables/base/memory.h"

enum {
    PERIOD_SECONDS = 600,
    FRACTION = 16,
    BLOCK_BYTES = 4096,
};

struct file {
    const char *owner, *name;
    uint64_t bytes;
    double used;
};

struct listing {
    struct arena names;
    struct file *files;
    size_t count;
};

static _Atomic uint64_t written;
static atomic_flag is_sweeping = ATOMIC_FLAG_INIT;

void sweep_count(uint64_t bytes)
{
    written += roundup(bytes, BLOCK_BYTES);
}

static int open_folder(int parent, const char *name)
{
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
}

static void list_owner(struct listing *listing, int top, const char *owner)
{
    DIR *folder = fdopendir(open_folder(top, owner));
    struct stat status;

    if (!folder)
        return;
    for (const struct dirent *each; (each = readdir(folder));) {
        if (fstatat(dirfd(folder), each->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
            S_ISDIR(status.st_mode))
            continue;
        listing->files = memory_grow(listing->files, listing->count, sizeof(struct file));
        listing->files[listing->count++] = (struct file){
            .owner = owner,
            .name = arena_string(&listing->names, each->d_name),
            .bytes = roundup((uint64_t)status.st_size, BLOCK_BYTES),
            .used = (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9,
        };
    }
    closedir(folder);
}

static int newest_first(const void *left, const void *right)
{
    const struct file *a = left, *b = right;

    return (a->used < b->used) - (a->used > b->used);
}

static void delete_file(int top, const struct file *file)
{
    AUTO(file_close) const int owner = open_folder(top, file->owner);

    unlinkat(owner, file->name, 0);
}

static void sweep(const char *folder, uint64_t limit)
{
    DIR *top = opendir(folder);
    struct listing listing = { 0 };
    uint64_t kept = 0;
    size_t evicted = 0;

    if (!top)
        return;
    for (const struct dirent *each; (each = readdir(top));)
        if (strncmp(each->d_name, STORE_PREFIX, strlen(STORE_PREFIX)) == 0)
            list_owner(&listing, dirfd(top), arena_string(&listing.names, each->d_name));
    if (listing.count)
        qsort(listing.files, listing.count, sizeof(struct file), newest_first);
    for (size_t i = 0; i < listing.count; i++) {
        const struct file *file = &listing.files[i];
        const bool has_expired = (double)time(NULL) - file->used > store_life_of(file->name);

        if (!has_expired && kept + file->bytes <= limit) {
            kept += file->bytes;
        } else {
            delete_file(dirfd(top), file);
            evicted += !has_expired;
        }
    }
    if (evicted)
        fprintf(stderr, "paramd-fleet: evicted %zu files to keep within --fleet-size\n", evicted);
    closedir(top);
    free(listing.files);
    arena_free(&listing.names);
}

static bool is_overdue(const char *marker)
{
    struct stat status;

    return lstat(marker, &status) < 0 || labs(time(NULL) - status.st_mtime) >= PERIOD_SECONDS;
}

static void touch(const char *marker)
{
    AUTO(file_close)
    const int fd = open(marker, O_RDONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK, 0660);

    futimens(fd, NULL);
}

/* The marker's time is that of the last sweep on any node. If two begin at once, no harm is done.
 */
void sweep_if_due(const char *folder, uint64_t limit)
{
    AUTO_FREE char *marker = memory_printf("%s/" STORE_PREFIX "swept", folder);

    if (atomic_flag_test_and_set(&is_sweeping))
        return;
    for (bool is_due = is_overdue(marker); is_due || written > limit / FRACTION; is_due = false) {
        written = 0;
        touch(marker);
        sweep(folder, limit - limit / FRACTION);
    }
    atomic_flag_clear(&is_sweeping);
}
