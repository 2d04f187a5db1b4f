#include "kernels/backend/images.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "tables/base/memory.h"

struct header {
    map_key key;
    size_t size;
};

/* Images are only ever appended, each in one write, so readers need no lock. */
static int store = -1;

void images_share(void)
{
    store = memfd_create("paramd-images", MFD_CLOEXEC);
    fcntl(store, F_SETFL, O_APPEND);
}

void images_put(map_key key, const void *image, size_t size)
{
    struct header header = { key, size };
    const struct iovec entry[] = { { &header, sizeof(header) }, { (void *)image, size } };

    if (writev(store, entry, COUNT_OF(entry)) < 0)
        store = -1; /* whoever needs the image builds it again */
}

void *images_get(map_key key)
{
    struct header header;

    for (off_t at = 0; pread(store, &header, sizeof(header), at) == sizeof(header);
         at += (off_t)header.size) {
        void *image;

        at += (off_t)sizeof(header);
        if (header.key != key)
            continue;
        image = memory_new(header.size, 1);
        if (pread(store, image, header.size, at) == (ssize_t)header.size)
            return image;
        free(image);
    }
    return NULL;
}
