/* SplitMix64. Its n-th number needs none of the earlier ones. */
#pragma once

#include <stdint.h>

static inline uint64_t random_at(uint64_t seed, uint64_t n)
{
    uint64_t z = seed + (n + 1) * UINT64_C(0x9e3779b97f4a7c15);

    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return z ^ z >> 31;
}

/* From 0 up to, but not including, 1. */
static inline double random_to_fraction(uint64_t bits)
{
    return (double)(int64_t)(bits >> 11) * 0x1p-53;
}

struct random {
    uint64_t seed, drawn;
};

static inline double random_fraction(struct random *random)
{
    return random_to_fraction(random_at(random->seed, random->drawn++));
}

static inline uint64_t random_below(struct random *random, uint64_t bound)
{
    return (uint64_t)((unsigned __int128)random_at(random->seed, random->drawn++) * bound >> 64);
}
