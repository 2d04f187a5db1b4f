/* The library routines that programs call: what tells their calls apart, and whose rows they read.
 * Adapters link this folder, so nothing in it allocates or needs jansson. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    ROUTINE_MAX_FLAGS = 4,
    ROUTINE_MAX_SIZES = 7,
    ROUTINE_MAX_KERNELS = 8,
};

/* CLBlast's kernel for large products, and the row with the size from which it runs. */
#define KERNEL_XGEMM "clblast/Xgemm"
#define KERNEL_THRESHOLD "clblast/GemmRoutine"

struct routine {
    const char *library, *name;

    /* The kernels whose rows it reads, by their full names. Ends with NULL. */
    const char *const *kernels;

    /* For each flag, in the order of the routine's arguments, the letters that it may be. */
    const char *flags[ROUTINE_MAX_FLAGS];
    const char *sizes[ROUTINE_MAX_SIZES];

    /* A call's work grows as each size to the power of its digit here. */
    const char *powers;
    bool is_compute_bound;

    bool has_layout;
};

/* Case and '_' do not matter. NULL if there is none. */
const struct routine *routine_find(const char *name);

const struct routine *routine_list(size_t *count);

size_t routine_flag_count(const struct routine *routine);
size_t routine_size_count(const struct routine *routine);
bool routine_reads(const struct routine *routine, const char *kernel);

/* Whether one of its kernels can do the routine's work. The others only help its first kernel: they
 * move data to and from it, or decide when it runs. */
bool routine_has_main_kernel(const struct routine *routine, const char *kernel);
