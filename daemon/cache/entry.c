#include "daemon/cache/entry.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "tables/base/memory.h"

enum {
    HASH_DIGITS = 32,
    READ_BYTES = 64 * 1024,
};

const char *const entry_libraries[ENTRY_LIBRARIES] = { "triton", "torch.compile", "helion" };

struct header {
    char magic[8];
    double seconds;
    uint64_t checksum; /* of the file's name, the fields above, and the library's bytes */
};

static const char magic[8] = "paramd1";

int entry_name_make(struct entry_name *name, const char *library, const char *key,
                    struct fault *fault)
{
    const XXH128_hash_t hash = XXH3_128bits(key, strlen(key));

    for (size_t i = 0; i < ENTRY_LIBRARIES; i++) {
        if (strcmp(library, entry_libraries[i]) == 0) {
            snprintf(name->text, sizeof(name->text), "%s-%016" PRIx64 "%016" PRIx64, library,
                     hash.high64, hash.low64);
            return 0;
        }
    }
    return fault_set(fault, FAULT_BAD_REQUEST,
                     "the library '%.64s' is not triton, torch.compile or helion", library);
}

int entry_library(const char *name)
{
    for (int i = 0; i < ENTRY_LIBRARIES; i++) {
        const size_t length = strlen(entry_libraries[i]);

        if (strlen(name) == length + 1 + HASH_DIGITS &&
            strncmp(name, entry_libraries[i], length) == 0 && name[length] == '-' &&
            strspn(name + length + 1, "0123456789abcdef") == HASH_DIGITS)
            return i;
    }
    return -1;
}

/* The library's bytes are those of `fd` from `at` to `end`. */
static uint64_t checksum(const char *path, const struct header *header, int fd, off_t at, off_t end)
{
    XXH3_state_t *state = memory_check(XXH3_createState());
    const char *name = basename(path);
    char bytes[READ_BYTES];
    ssize_t size;
    uint64_t sum;

    XXH3_64bits_reset(state);
    XXH3_64bits_update(state, name, strlen(name));
    XXH3_64bits_update(state, header, offsetof(struct header, checksum));
    for (; (size = pread(fd, bytes, MIN(sizeof(bytes), (size_t)(end - at)), at)) > 0; at += size)
        XXH3_64bits_update(state, bytes, (size_t)size);
    sum = XXH3_64bits_digest(state);
    XXH3_freeState(state);
    return sum;
}

static bool copy(int to, int from, off_t size)
{
    for (off_t at = 0; at < size;)
        if (sendfile(to, from, &at, (size_t)(size - at)) <= 0)
            return false;
    return true;
}

bool entry_write(const char *path, int draft, uint64_t size, double seconds)
{
    struct header header = { .seconds = seconds };
    bool is_written;
    int fd, cause;

    memcpy(header.magic, magic, sizeof(magic));
    header.checksum = checksum(path, &header, draft, 0, (off_t)size);

    /* Programs may still be reading the old file, so it is never written to. */
    unlink(path);
    fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0) /* another node's daemon may share the folder, and be writing the same entry */
        return errno == EEXIST;
    errno = ENOSPC; /* what a short write means */
    is_written =
        write(fd, &header, sizeof(header)) == sizeof(header) && copy(fd, draft, (off_t)size);
    if (close(fd) == 0 && is_written)
        return true;
    cause = errno;
    unlink(path);
    errno = cause;
    return false;
}

int entry_open(const char *path, double *seconds)
{
    const int fd = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    struct header header;
    struct stat status;

    if (fd < 0)
        return -1;
    /* An entry is code, so a file that someone else put here is not one. */
    if (fstat(fd, &status) < 0 || status.st_uid != geteuid() ||
        read(fd, &header, sizeof(header)) != sizeof(header) ||
        memcmp(header.magic, magic, sizeof(magic)) != 0 ||
        header.checksum != checksum(path, &header, fd, sizeof(header), status.st_size)) {
        close(fd);
        errno = EBADMSG;
        return -1;
    }
    futimens(fd, NULL); /* so that the next daemon knows the order of use */
    *seconds = header.seconds;
    return fd;
}
