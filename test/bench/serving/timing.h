#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static inline int64_t nanoseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static inline int compare_times(const void *left, const void *right)
{
    const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;

    return (a > b) - (a < b);
}

/* One line of JSON. Each sample timed `batch` requests. */
static inline void print_timing(int64_t *samples, size_t count, size_t batch)
{
    int64_t total = 0;

    for (size_t i = 0; i < count; i++)
        total += samples[i];
    qsort(samples, count, sizeof(*samples), compare_times);
    printf("{\"median_ns\": %.1f, \"p99_ns\": %.1f, \"per_second\": %.0f, \"requests\": %zu}\n",
           (double)samples[count >> 1] / (double)batch,
           (double)samples[(size_t)((double)count * 0.99)] / (double)batch,
           (double)(count * batch) * 1e9 / (double)total, count * batch);
}
