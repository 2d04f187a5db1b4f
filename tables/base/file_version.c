#include "tables/base/file_version.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "tables/base/memory.h"

enum {
    TIMESTAMP_GRAIN_MS = 20,
    CHUNK_BYTES = 1024 * 1024,
    REMEMBERED_DIGESTS = 1024,
};

/* The daemon reads descriptions every few seconds, and their data may be gigabytes. */
static struct {
    pthread_mutex_t lock;
    struct {
        map_key signature, digest;
    } entries[REMEMBERED_DIGESTS];
    size_t next; /* the oldest */
} known = { .lock = PTHREAD_MUTEX_INITIALIZER };

map_key file_signature(const struct stat *status)
{
    map_key key = key_add_number(key_of_file(status), (uint64_t)status->st_size);
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    if (labs((now.tv_sec - status->st_ctim.tv_sec) * 1000 +
             (now.tv_nsec - status->st_ctim.tv_nsec) / 1000000) < TIMESTAMP_GRAIN_MS)
        return 0;
    key = key_add_bytes(key, &status->st_mtim, sizeof(status->st_mtim));
    return key_add_bytes(key, &status->st_ctim, sizeof(status->st_ctim));
}

static map_key recall(map_key signature)
{
    map_key digest = 0;

    pthread_mutex_lock(&known.lock);
    for (size_t i = 0; i < REMEMBERED_DIGESTS && !digest; i++)
        if (known.entries[i].signature == signature)
            digest = known.entries[i].digest;
    pthread_mutex_unlock(&known.lock);
    return digest;
}

static void remember(map_key signature, map_key digest)
{
    pthread_mutex_lock(&known.lock);
    known.entries[known.next].signature = signature;
    known.entries[known.next].digest = digest;
    known.next = (known.next + 1) % REMEMBERED_DIGESTS;
    pthread_mutex_unlock(&known.lock);
}

static int hash_bytes(int fd, map_key *digest, struct fault *fault)
{
    AUTO_FREE char *chunk = memory_new(CHUNK_BYTES, 1);
    ssize_t got;

    *digest = KEY_START;
    for (off_t at = 0; (got = TEMP_FAILURE_RETRY(pread(fd, chunk, CHUNK_BYTES, at))) > 0; at += got)
        *digest = key_add_bytes(*digest, chunk, (size_t)got);
    return got < 0 ? fault_set(fault, FAULT_SYSTEM, "%m") : 0;
}

int file_digest(int fd, map_key *digest, struct fault *fault)
{
    struct stat status;
    const map_key signature = fstat(fd, &status) == 0 ? file_signature(&status) : 0;

    *digest = recall(signature);
    if (*digest)
        return 0;
    if (hash_bytes(fd, digest, fault) < 0)
        return -1;
    if (signature)
        remember(signature, *digest);
    return 0;
}
