#include "kernels/clblast/families.h"

#include <string.h>

#include "tables/base/memory.h"

/* Any other routine is a family of its own. */
static const char *const families[][5] = {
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

static const char *first_of_family(const struct routine *routine)
{
    for (size_t i = 0; i < COUNT_OF(families); i++)
        for (const char *const *name = families[i]; *name; name++)
            if (strcmp(*name, routine->name) == 0)
                return families[i][0];
    return routine->name;
}

bool families_match(const struct routine *one, const struct routine *other)
{
    return strcmp(first_of_family(one), first_of_family(other)) == 0;
}
