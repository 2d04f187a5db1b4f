#include "kernels/clblast/host_code.h"

#include <string.h>

#include "tables/base/memory.h"

/* Any other routine has host code of its own. */
static const char *const groups[][5] = {
    /* These fill in the other triangle and then run GEMM. */
    { "symm", "hemm", "trmm" },
    { "syrk", "syr2k" },
    { "herk", "her2k" },

    /* These run GEMV's general kernel, and differ only in how they find an element. */
    { "gbmv", "sbmv", "hbmv", "tbmv" },
    { "symv", "hemv", "trmv" },
    { "spmv", "hpmv", "tpmv" },

    { "ger", "geru", "gerc" },
    { "syr", "her", "spr", "hpr" },
    { "syr2", "her2", "spr2", "hpr2" },

    { "dot", "dotu", "dotc" },
    { "asum", "sum" },
    { "amax", "amin", "max", "min" },
};

static const char *first_of_group(const struct routine *routine)
{
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        for (const char *const *name = groups[i]; *name; name++)
            if (strcmp(*name, routine->name) == 0)
                return groups[i][0];
    return routine->name;
}

bool host_code_is_shared(const struct routine *one, const struct routine *other)
{
    return strcmp(first_of_group(one), first_of_group(other)) == 0;
}
