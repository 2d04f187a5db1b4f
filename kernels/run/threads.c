#include "kernels/run/threads.h"

#include <pthread.h>
#include <sched.h>
#include <sys/param.h>

size_t threads_count(void)
{
    cpu_set_t cores;

    if (sched_getaffinity(0, sizeof(cores), &cores) < 0)
        return 1;
    return MIN((size_t)CPU_COUNT(&cores), THREADS_MAX);
}

/* The caller takes the last item, and any for which no thread could be started. */
void threads_run(void *(*work)(void *item), void *items, size_t count, size_t size)
{
    pthread_t threads[THREADS_MAX];
    size_t started = 0;

    for (size_t i = 0; i < count; i++) {
        void *item = (char *)items + i * size;

        if (i + 1 < count && pthread_create(&threads[started], NULL, work, item) == 0)
            started++;
        else
            work(item);
    }
    while (started > 0)
        pthread_join(threads[--started], NULL);
}
