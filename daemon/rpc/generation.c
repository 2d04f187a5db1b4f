#include "daemon/rpc/generation.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#ifndef F_SEAL_FUTURE_WRITE
#define F_SEAL_FUTURE_WRITE 0x10 /* since Linux 5.1 */
#endif

/* This replaces the C library's list, which is safe while the daemon has no robust mutexes. */
static long hold_until_death(struct generation *generation)
{
    generation->entry.next = &generation->held.list;
    generation->held = (struct robust_list_head){
        .list.next = &generation->entry,
        .futex_offset = (long)((uintptr_t)&generation->page->owner - (uintptr_t)&generation->entry),
    };
    generation->page->owner = (uint32_t)getpid();
    return syscall(SYS_set_robust_list, &generation->held, sizeof(generation->held));
}

static int share_page(struct generation *generation, int fd)
{
    const size_t size = sizeof(struct counter_page);
    void *page;

    if (fd < 0 || ftruncate(fd, (off_t)size) < 0)
        return -1;
    page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (page == MAP_FAILED)
        return -1;
    generation->page = page;
    /* Our mapping stays writable; no later one can be. */
    if (fcntl(fd, F_ADD_SEALS, F_SEAL_FUTURE_WRITE | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0)
        return -1;
    return hold_until_death(generation) < 0 ? -1 : 0;
}

int generation_init(struct generation *generation, struct fault *fault)
{
    const int fd = memfd_create("paramd-generation", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    struct timespec now;

    /* Starting from the microseconds since boot, no two daemons use the same value. */
    clock_gettime(CLOCK_BOOTTIME, &now);
    *generation =
        (struct generation){ .value = now.tv_sec * 1000000 + now.tv_nsec / 1000, .fd = fd };
    if (share_page(generation, fd) == 0)
        return 0;
    fault_describe(fault, FAULT_SYSTEM, "clients cannot cache answers: no shared counter: %m");
    if (fd >= 0)
        close(fd);
    generation->fd = -1;
    return -1;
}

void generation_advance(struct generation *generation)
{
    generation->value++;
    if (generation->page)
        atomic_store_explicit(&generation->page->generation, generation->value,
                              memory_order_release);
}
