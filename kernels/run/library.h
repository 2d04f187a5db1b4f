/* An installed library whose rows the worker can choose. Each has a folder of its own. */
#pragma once

#include "kernels/run/call_runner.h"
#include "kernels/run/runner.h"

struct library {
    const char *name; /* as in its kernels' names */
    const char *title;
    enum backend_kind backend;

    /* Loads it, but no driver. NULL if it is not installed. The caller frees the result. */
    char *(*version)(struct fault *why_not);

    /* The rest need the back end to be open. */

    /* Runs the kernel of a description. */
    const struct runner *runner;

    /* The row that the library would choose by itself for the job's kernel. */
    int (*own_row)(const struct device_job *job, struct values *row, struct failure *failure);

    const struct call_runner *calls;

    struct library *next;
};

/* Call it from a constructor. */
void library_register(struct library *library);

/* The library that a kernel or routine belongs to, by the name before any '/'. NULL if none. */
const struct library *library_find(const char *name);

/* Follow `next` for the others. */
const struct library *library_first(void);
