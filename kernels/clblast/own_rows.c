#include "kernels/clblast/own_rows.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/backend/opencl.h"
#include "kernels/clblast/hooks.h"
#include "kernels/clblast/pose.h"
#include "tables/base/memory.h"

/* A row appears in the source as #define lines, ahead of the kernels' defaults. */
static json_t *read_defines(char *source)
{
    json_t *defines = json_object();
    char *rest;

    for (char *line = strtok_r(source, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        char name[VALUE_NAME_MAX + 1], digits[20];

        if (sscanf(line, "#define %63s %19[0-9]", name, digits) == 2 &&
            !json_object_get(defines, name))
            json_object_set_new(defines, name, json_integer(strtoll(digits, NULL, 10)));
    }
    return defines;
}

static const struct routine *first_reader(const char *kernel, enum precision precision)
{
    size_t count;
    const struct routine *routines = routine_list(&count);

    for (size_t i = 0; i < count; i++)
        if (routine_reads(&routines[i], kernel) && clblast_has(&routines[i], precision))
            return &routines[i];
    return NULL;
}

/* The call is tiny and not empty, because TRSM makes Invert's program only once it is under way. */
static char *capture_source(const struct routine *routine, enum precision precision,
                            const char *marker)
{
    struct routine_call tiny = { .kind = { .routine = routine, .precision = precision } };
    cl_mem buffer = clblast_tiny_buffer();
    struct failure ignored = { 0 };
    struct operation operation;

    if (!buffer)
        return NULL;
    for (size_t i = 0; i < routine_size_count(routine); i++)
        tiny.sizes[i] = 1;
    call_kind_enumerate(&tiny.kind, 0);
    pose_call(&operation, &tiny, PURPOSE_TIME);
    for (size_t i = 0; i < operation.operand_count; i++)
        operation.call.arrays[i].buffer = buffer;
    operation.call.queue = opencl.queue;
    hooks_set_platform(NULL);
    hooks_begin_capture(marker);
    clblast_enqueue(&operation.call, 1, &ignored);
    clFinish(opencl.queue);
    json_decref(ignored.log);
    return hooks_end_capture();
}

json_t *own_rows_defines(const char *kernel, enum precision precision, struct failure *failure)
{
    static struct map known;
    const struct routine *routine = first_reader(kernel, precision);
    const char *marker = strcmp(kernel, "clblast/Invert") == 0 ? "#define ROUTINE_INVERT" : "";
    const map_key key = key_add_number(key_add_text((uintptr_t)routine, marker), precision);
    AUTO_FREE char *source = NULL;

    if (map_get(&known, key))
        return map_get(&known, key);
    if (routine)
        source = capture_source(routine, precision, marker);
    if (routine && !source) {
        clblast_forget_programs(); /* it makes no source for a program that it holds */
        source = capture_source(routine, precision, marker);
    }
    if (!source) {
        (void)failure_set(failure, VERDICT_UNSUPPORTED,
                          "cannot tell which row CLBlast uses for %s in %s precision", kernel,
                          precision_name(precision));
        return NULL;
    }
    map_put(&known, key, read_defines(source));
    return map_get(&known, key);
}

int own_rows_get(const char *kernel, enum precision precision, const struct values *names,
                 struct values *row, struct failure *failure)
{
    json_t *defines = own_rows_defines(kernel, precision, failure);
    const struct values wanted = *names; /* the two may be one */

    if (!defines)
        return -1;
    row->count = 0;
    for (size_t i = 0; i < wanted.count; i++) {
        json_t *value = json_object_get(defines, wanted.names[i]);

        if (value)
            values_set(row, wanted.names[i], json_integer_value(value));
    }
    if (row->count == 0)
        return failure_set(failure, VERDICT_UNSUPPORTED, "CLBlast's %s has none of the parameters",
                           kernel);
    return 0;
}
