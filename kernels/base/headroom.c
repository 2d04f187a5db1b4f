#include "kernels/base/headroom.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>

enum {
    LEAST_DISK_BYTES = 16 << 20,
    LEAST_FILES = 32,
    LEAST_MEMORY_BYTES = 1 << 30,
};

/* Some file systems count neither blocks nor files. */
static int check_folder(const char *folder, struct fault *fault)
{
    struct statvfs disk;

    if (!folder || statvfs(folder, &disk) < 0)
        return 0;
    if ((disk.f_blocks > 0 && disk.f_bavail * disk.f_frsize < LEAST_DISK_BYTES) ||
        (disk.f_files > 0 && disk.f_favail < LEAST_FILES))
        return fault_set(fault, FAULT_SYSTEM,
                         "the disk of %.200s, where the compiler writes, is full or nearly so",
                         folder);
    return 0;
}

int headroom_check_disk(struct fault *fault)
{
    const char *cache = getenv("POCL_CACHE_DIR") ?: getenv("XDG_CACHE_HOME") ?: getenv("HOME");

    return check_folder(cache, fault) ?: check_folder(getenv("TMPDIR") ?: "/tmp", fault);
}

/* From a line such as "VmPeak:   1024 kB". 0 if there is none. */
static rlim_t bytes_used(const char *field)
{
    FILE *status = fopen("/proc/self/status", "re");
    rlim_t bytes = 0;
    char line[256];

    if (!status)
        return 0;
    while (fgets(line, sizeof(line), status))
        if (strncmp(line, field, strlen(field)) == 0)
            bytes = strtoull(line + strlen(field), NULL, 10) * 1024;
    fclose(status);
    return bytes;
}

static int check_limit(int resource, const char *field, const char *what, struct fault *fault)
{
    struct rlimit limit;

    if (getrlimit(resource, &limit) < 0 || limit.rlim_cur == RLIM_INFINITY ||
        bytes_used(field) + LEAST_MEMORY_BYTES <= limit.rlim_cur)
        return 0;
    return fault_set(fault, FAULT_SYSTEM,
                     "the worker's %s is limited to %.0f MiB, which leaves too little room", what,
                     (double)limit.rlim_cur / 0x1p20);
}

int headroom_check(struct fault *fault)
{
    if (headroom_check_disk(fault) < 0 ||
        check_limit(RLIMIT_AS, "VmPeak:", "address space", fault) < 0)
        return -1;
    return check_limit(RLIMIT_DATA, "VmData:", "data", fault);
}
