#include "tables/calls/spread.h"

#include <string.h>

#include "tables/base/memory.h"

enum {
    CPU_DIVISOR = 8,
};

/* Squares, then the shapes of a model's layers and of a blocked factorisation. */
static const uint32_t gemm_sizes[][3] = {
    { 4096, 4096, 4096 }, { 2048, 2048, 2048 }, { 1000, 1000, 1000 }, { 512, 512, 512 },
    { 200, 200, 200 },    { 128, 4096, 4096 },  { 4096, 128, 4096 },  { 3000, 3000, 256 },
};

static const struct {
    bool is_row_major;
    char flags[3];
} gemm_forms[] = { { false, "NT" }, { true, "NN" }, { false, "NN" }, { true, "NT" } };

size_t spread_calls(const char *kernel, enum precision precision, bool on_cpu,
                    struct routine_call calls[SPREAD_MAX_CALLS])
{
    const size_t count = COUNT_OF(gemm_sizes) * COUNT_OF(gemm_forms);

    if (strcmp(kernel, "clblast/Xgemm") != 0 && strcmp(kernel, "clblast/XgemmDirect") != 0)
        return 0;
    for (size_t i = 0; i < count; i++) {
        const size_t size = i / COUNT_OF(gemm_forms), form = i % COUNT_OF(gemm_forms);

        calls[i] = (struct routine_call){
            .kind = { routine_find("gemm"), precision, gemm_forms[form].is_row_major, "" },
        };
        memcpy(calls[i].kind.flags, gemm_forms[form].flags, sizeof(gemm_forms[form].flags));
        for (size_t axis = 0; axis < COUNT_OF(gemm_sizes[size]); axis++)
            calls[i].sizes[axis] = gemm_sizes[size][axis] / (on_cpu ? CPU_DIVISOR : 1);
    }
    return count;
}
