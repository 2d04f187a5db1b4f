#include "kernels/clblast/api.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/backend/shared_object.h"
#include "tables/base/memory.h"

enum {
    COLUMN_MAJOR = 102,
    AS_IS = 111,
    TRANSPOSED = 112,
};

static const struct {
    char letter;
    int code;
} precisions[PRECISION_COUNT] = {
    [PRECISION_HALF] = { 'H', 16 },
    [PRECISION_SINGLE] = { 'S', 32 },
    [PRECISION_DOUBLE] = { 'D', 64 },
    [PRECISION_COMPLEX_SINGLE] = { 'C', 3232 },
    [PRECISION_COMPLEX_DOUBLE] = { 'Z', 6464 },
};

static void *handle;
static int (*override)(cl_device_id device, const char *kernel, int precision, size_t count,
                       const char *const *names, const size_t *values);

static void *clblast_open(struct fault *fault)
{
    static const struct symbol symbols[] = { { "CLBlastOverrideParameters", &override }, { 0 } };

    handle = shared_object_open("libclblast.so.1", symbols, fault);
    if (!handle)
        fault_add_context(fault, "CLBlast is not installed");
    return handle;
}

/* CLBlast has no call for this, but its file is named libclblast.so.VERSION. */
char *clblast_version(struct fault *why_not)
{
    struct link_map *loaded;
    char *path, *suffix, *version;

    if (!clblast_open(why_not) || dlinfo(handle, RTLD_DI_LINKMAP, &loaded) < 0)
        return NULL;
    path = realpath(loaded->l_name, NULL);
    suffix = path ? strstr(basename(path), ".so.") : NULL;
    version = memory_printf("%s", suffix ? suffix + strlen(".so.") : "1");
    free(path);
    return version;
}

int clblast_override(cl_device_id device, const char *kernel, enum precision precision,
                     const struct values *row)
{
    size_t numbers[VALUES_MAX];

    for (size_t i = 0; i < row->count; i++)
        numbers[i] = (size_t)row->numbers[i];
    return override(device, kernel, precisions[precision].code, row->count, row->names, numbers);
}

/* A routine's five forms differ only in the type of their scalars, which go by value. */
#define IN_PRECISION(c, CALL)                                                                      \
    ((c)->precision == PRECISION_HALF             ? CALL(cl_half, half)                            \
     : (c)->precision == PRECISION_SINGLE         ? CALL(cl_float, single)                         \
     : (c)->precision == PRECISION_DOUBLE         ? CALL(cl_double, twice)                         \
     : (c)->precision == PRECISION_COMPLEX_SINGLE ? CALL(cl_float2, complex_single)                \
                                                  : CALL(cl_double2, complex_twice))

/* A buffer with its offset and its stride or leading dimension. */
#define ARRAY cl_mem, size_t, size_t
#define QUEUE cl_command_queue *, cl_event *

static int axpy(void *function, struct clblast_call *c)
{
#define AXPY(type, member)                                                                         \
    ((int (*)(size_t, type, ARRAY, ARRAY, QUEUE))function)(c->n, c->alpha.member, c->x, 0, 1,      \
                                                           c->y, 0, 1, &c->queue, &c->last_kernel)
    return IN_PRECISION(c, AXPY);
}

static int dot(void *function, struct clblast_call *c)
{
    return ((int (*)(size_t, cl_mem, size_t, ARRAY, ARRAY, QUEUE))function)(
        c->n, c->dot, 0, c->x, 0, 1, c->y, 0, 1, &c->queue, &c->last_kernel);
}

static int gemv(void *function, struct clblast_call *c)
{
#define GEMV(type, member)                                                                         \
    ((int (*)(int, int, size_t, size_t, type, ARRAY, ARRAY, type, ARRAY, QUEUE))function)(         \
        COLUMN_MAJOR, c->transpose_a ? TRANSPOSED : AS_IS, c->m, c->n, c->alpha.member, c->a,      \
        c->a_offset, c->m, c->x, 0, 1, c->beta.member, c->y, 0, 1, &c->queue, &c->last_kernel)
    return IN_PRECISION(c, GEMV);
}

static int ger(void *function, struct clblast_call *c)
{
#define GER(type, member)                                                                          \
    ((int (*)(int, size_t, size_t, type, ARRAY, ARRAY, ARRAY, QUEUE))function)(                    \
        COLUMN_MAJOR, c->m, c->n, c->alpha.member, c->x, 0, 1, c->y, 0, 1, c->a, 0, c->m,          \
        &c->queue, &c->last_kernel)
    return IN_PRECISION(c, GER);
}

static int gemm(void *function, struct clblast_call *c)
{
    const int a_form = c->transpose_a ? TRANSPOSED : AS_IS;
    const int b_form = c->transpose_b ? TRANSPOSED : AS_IS;
    const size_t a_rows = c->transpose_a ? c->k : c->m, b_rows = c->transpose_b ? c->n : c->k;

#define GEMM(type, member)                                                                         \
    ((int (*)(int, int, int, size_t, size_t, size_t, type, ARRAY, ARRAY, type, ARRAY,              \
              QUEUE))function)(COLUMN_MAJOR, a_form, b_form, c->m, c->n, c->k, c->alpha.member,    \
                               c->a, 0, a_rows, c->b, 0, b_rows, c->beta.member, c->c, 0, c->m,    \
                               &c->queue, &c->last_kernel)
    return IN_PRECISION(c, GEMM);
}

int clblast_call(const char *routine, struct clblast_call *call)
{
    static const struct {
        const char *name, *complex_name;
        int (*adapter)(void *function, struct clblast_call *call);
    } routines[] = {
        { "axpy", "axpy", axpy }, { "dot", "dotu", dot },   { "gemv", "gemv", gemv },
        { "ger", "geru", ger },   { "gemm", "gemm", gemm },
    };
    const char letter = precisions[call->precision].letter;

    for (size_t i = 0; i < COUNT_OF(routines); i++) {
        char symbol[32];
        void *function;

        if (strcmp(routines[i].name, routine) != 0)
            continue;
        snprintf(symbol, sizeof(symbol), "CLBlast%c%s", letter,
                 letter == 'C' || letter == 'Z' ? routines[i].complex_name : routine);
        function = dlsym(handle, symbol);
        if (function)
            return routines[i].adapter(function, call);
    }
    return CLBLAST_NOT_IMPLEMENTED;
}
