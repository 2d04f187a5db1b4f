#include "daemon/cache/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "daemon/log.h"
#include "tables/base/memory.h"
#include "tables/base/paths.h"

enum {
    BLOCK_BYTES = 4096,
    MAX_ENTRY_BYTES = 256 << 20,

    /* The cache leaves free a twentieth of the disk, or this if it is less. state.db may need it.
     */
    RESERVE_BYTES = 1 << 30,
};

struct found {
    struct entry_name name;
    uint64_t bytes;
    struct timespec used;
};

static char *path_of(const struct cache *cache, const struct entry_id *id)
{
    return memory_printf("%s/%s/%s", cache->folder, id->owner, id->name.text);
}

static struct entry_id id_of(const char *prefix, const char *owner)
{
    struct entry_id id = { 0 };

    snprintf(id.owner, sizeof(id.owner), "%s%s", prefix, owner);
    return id;
}

static uint64_t bytes_on_disk(const struct stat *status)
{
    return roundup((uint64_t)MAX(status->st_size, 1), BLOCK_BYTES);
}

/* Files with other names are never touched, as the folder may have been named by mistake. */
static struct found *list_entries(const struct cache *cache, const char *owner, size_t *count)
{
    AUTO_FREE char *path = memory_printf("%s/%s", cache->folder, owner);
    DIR *folder = opendir(path);
    struct found *list = NULL;
    struct stat status;

    *count = 0;
    if (!folder)
        return NULL;
    for (const struct dirent *file; (file = readdir(folder));) {
        if (entry_library(file->d_name) < 0 ||
            fstatat(dirfd(folder), file->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0)
            continue;
        list = memory_grow(list, *count, sizeof(*list));
        list[*count] = (struct found){ .bytes = bytes_on_disk(&status), .used = status.st_mtim };
        memcpy(list[(*count)++].name.text, file->d_name, strlen(file->d_name));
    }
    closedir(folder);
    return list;
}

/* Returns the sum of what `visit` returns. */
static size_t visit_owners(struct cache *cache, size_t (*visit)(struct cache *, const char *))
{
    DIR *folder = opendir(cache->folder);
    size_t sum = 0;

    if (!folder)
        return 0;
    for (const struct dirent *file; (file = readdir(folder));)
        if (file->d_name[0] != '.' && strlen(file->d_name) < ENTRY_OWNER_BYTES)
            sum += visit(cache, file->d_name);
    closedir(folder);
    return sum;
}

static void delete_file(const struct cache *cache, const struct entry_id *id)
{
    AUTO_FREE char *path = path_of(cache, id);

    unlink(path);
}

/* Evicts until the cache is within its limit and has given up `wanted` bytes, if it has so many.
 * Returns how many entries went. */
static size_t evict(struct cache *cache, uint64_t wanted)
{
    struct entry_id victim;
    size_t count = 0;

    for (uint64_t freed = 0, bytes; (bytes = ledger_evict(&cache->ledger, freed < wanted, &victim));
         freed += bytes, count++)
        delete_file(cache, &victim);
    return count;
}

static int newest_first(const void *a, const void *b)
{
    const struct timespec x = ((const struct found *)a)->used, y = ((const struct found *)b)->used;

    if (x.tv_sec != y.tv_sec)
        return x.tv_sec < y.tv_sec ? 1 : -1;
    return (int)(y.tv_nsec - x.tv_nsec);
}

static size_t scan_owner(struct cache *cache, const char *owner)
{
    struct entry_id id = id_of("", owner);
    size_t count;
    AUTO_FREE struct found *list = list_entries(cache, owner, &count);

    if (count)
        qsort(list, count, sizeof(*list), newest_first);
    for (size_t i = 0; i < count; i++) {
        id.name = list[i].name;
        ledger_add_old(&cache->ledger, &id, list[i].bytes, list[i].used.tv_sec);
    }
    return count;
}

static bool make_folder(const struct cache *cache)
{
    AUTO_FREE char *copy = memory_printf("%s", cache->folder);

    return paths_make_directory(dirname(copy)) &&
           (mkdir(cache->folder, 0700) == 0 || errno == EEXIST);
}

void cache_scan(struct cache *cache)
{
    size_t evicted;

    if (cache->ledger.limit && (!make_folder(cache) || access(cache->folder, W_OK | X_OK) < 0))
        log_line(LOG_WARNING, "the kernel cache cannot use %s: %m", cache->folder);
    visit_owners(cache, scan_owner);
    evicted = evict(cache, 0);
    if (evicted)
        log_line(LOG_NOTICE, "evicted %zu entries to fit the kernel cache's size", evicted);
}

int cache_open(struct cache *cache, const struct entry_id *id, double *seconds)
{
    AUTO_FREE char *path = path_of(cache, id);
    const int fd = entry_open(path, seconds), cause = errno;

    if (fd < 0 && cause == EBADMSG && unlink(path) == 0)
        log_line(LOG_WARNING, "deleted %s, a damaged entry of the kernel cache", path);
    if (fd < 0 && (cause == EBADMSG || cause == ENOENT))
        ledger_remove(&cache->ledger, id);
    return fd;
}

bool cache_has(struct cache *cache, const struct entry_id *id)
{
    AUTO_FREE char *path = path_of(cache, id);
    struct entry_id shared = *id;

    return access(path, F_OK) == 0 || ledger_find_shared(&cache->ledger, &shared);
}

int cache_get(struct cache *cache, const struct entry_id *id, double *seconds)
{
    struct entry_id served = *id;
    int fd = cache_open(cache, id, seconds);

    if (fd < 0 && ledger_find_shared(&cache->ledger, &served))
        fd = cache_open(cache, &served, seconds);
    ledger_count(&cache->ledger, id, fd < 0 ? NULL : &served, *seconds);
    return fd;
}

static bool make_owners_folder(struct cache *cache, const char *owner)
{
    AUTO_FREE char *path = memory_printf("%s/%s", cache->folder, owner);

    if (!make_folder(cache))
        return false;
    if (mkdir(path, 0700) < 0)
        return errno == EEXIST;
    ledger_clear(&cache->ledger, owner); /* in case someone has deleted the folder */
    return true;
}

/* How many bytes the disk lacks to take `size` more and keep its reserve. */
static uint64_t shortfall(const struct cache *cache, uint64_t size)
{
    struct statvfs disk;
    uint64_t needed, available;

    if (statvfs(cache->folder, &disk) < 0 || disk.f_blocks == 0) /* a tmpfs with no limit */
        return 0;
    needed = size + MIN(disk.f_blocks * disk.f_frsize / 20, RESERVE_BYTES);
    available = disk.f_bavail * disk.f_frsize;
    return needed - MIN(needed, available);
}

static bool make_room(struct cache *cache, uint64_t size)
{
    evict(cache, shortfall(cache, size));
    if (shortfall(cache, size) == 0)
        return true;
    errno = ENOSPC;
    return false;
}

int cache_put(struct cache *cache, const struct entry_id *id, int draft, double seconds,
              struct fault *fault)
{
    const uint64_t largest = MIN(MAX_ENTRY_BYTES, cache->ledger.limit / 4);
    AUTO_FREE char *path = path_of(cache, id);
    struct stat status = { 0 };

    fstat(draft, &status);
    if ((uint64_t)status.st_size > largest)
        return fault_set(fault, FAULT_INVALID,
                         "the entry has %jd bytes, and the cache takes at most %ju",
                         (intmax_t)status.st_size, (uintmax_t)largest);
    if (!make_owners_folder(cache, id->owner) || !make_room(cache, bytes_on_disk(&status)) ||
        !entry_write(path, draft, (uint64_t)status.st_size, seconds) || stat(path, &status) < 0)
        return fault_set(fault, FAULT_STORAGE, "cannot write to %s: %m", cache->folder);
    ledger_add(&cache->ledger, id, bytes_on_disk(&status));
    evict(cache, 0);
    return 0;
}

static size_t clear_owner(struct cache *cache, const char *owner)
{
    struct entry_id id = id_of("", owner);
    size_t count;
    AUTO_FREE struct found *list = list_entries(cache, owner, &count);

    for (size_t i = 0; i < count; i++) {
        id.name = list[i].name;
        delete_file(cache, &id);
    }
    return count;
}

size_t cache_clear(struct cache *cache, const char *owner)
{
    /* First, so that an entry that is stored meanwhile is never a file without a line. */
    ledger_clear(&cache->ledger, owner);
    return owner ? clear_owner(cache, owner) : visit_owners(cache, clear_owner);
}

/* A link is as good as a copy, since a file is never written twice. */
static bool link_entry(struct cache *cache, const struct entry_id *from, const struct entry_id *to)
{
    AUTO_FREE char *source = path_of(cache, from);
    AUTO_FREE char *target = path_of(cache, to);

    unlink(target);
    return make_owners_folder(cache, to->owner) && link(source, target) == 0;
}

int cache_share(struct cache *cache, const char *owner, size_t *count, struct fault *fault)
{
    struct entry_id own = id_of("", owner), shared = id_of(LEDGER_SHARED, owner);
    size_t listed;
    AUTO_FREE struct found *list = list_entries(cache, owner, &listed);

    for (size_t i = 0; i < listed; i++) {
        own.name = shared.name = list[i].name;
        if (link_entry(cache, &own, &shared)) {
            ledger_add(&cache->ledger, &shared, list[i].bytes);
            ++*count;
        } else if (errno != ENOENT) {
            return fault_set(fault, FAULT_STORAGE, "cannot write to %s: %m", cache->folder);
        }
    }
    evict(cache, 0);
    return 0;
}

size_t cache_unshare(struct cache *cache, const char *owner)
{
    const struct entry_id shared = id_of(LEDGER_SHARED, owner);

    return cache_clear(cache, shared.owner);
}
