#include "client/clblast/summary_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "client/lib/descriptor.h"

/* On another node, or after the run, the path may lead to some other file. */
static int open_file(const char *setting)
{
    char path[SUMMARY_SETTING_BYTES], target[SUMMARY_SETTING_BYTES] = "", *name = path;

    snprintf(path, sizeof(path), "%s", setting);
    strsep(&name, " ");
    if (!name || !*name || readlink(path, target, sizeof(target) - 1) < 0 || !strstr(target, name))
        return -1;
    return open(path, O_RDWR | O_APPEND | O_CLOEXEC);
}

/* A write beyond `ulimit -f` would kill the program. That limit can also have cut an entry short.
 */
static bool has_room(int fd)
{
    const size_t size = (size_t)lseek(fd, 0, SEEK_END), more = sizeof(struct summary_entry);
    struct rlimit limit;

    return size % more == 0 && getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
           size + more <= limit.rlim_cur;
}

static struct summary_entry *map_entry(int fd, off_t offset)
{
    const off_t in_page = offset % getpagesize();
    char *page =
        mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset - in_page);

    return page == MAP_FAILED ? NULL : (void *)(page + in_page);
}

void summary_file_add(const char *setting, const struct summary_entry *entry,
                      struct summary_entry **mapped)
{
    struct descriptor file;

    if (!descriptor_adopt(&file, open_file(setting)))
        return;
    if (has_room(file.number) && write(file.number, entry, sizeof(*entry)) == sizeof(*entry) &&
        mapped)
        *mapped = map_entry(file.number, lseek(file.number, 0, SEEK_CUR) - (off_t)sizeof(*entry));
    descriptor_close(&file);
}
