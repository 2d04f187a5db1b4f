#include "kernels/clblast/rows.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/backend/opencl.h"
#include "kernels/clblast/api.h"
#include "kernels/clblast/hooks.h"
#include "kernels/clblast/operation.h"
#include "tables/base/memory.h"

/* In every call CLBlast searches a list of all the rows that it holds, from the start, and rows
 * cannot be removed. With a token for each of hundreds of sets, later sets would look slower. */
enum {
    TOKEN_COUNT = 8,
};

/* Its address stands in for the platform id. */
static struct token {
    map_key key; /* of the set and precision that it holds, or 0 */
    uint64_t last_used;
    json_t *overridden[PRECISION_COUNT]; /* kernel -> the key of its row */
} tokens[TOKEN_COUNT];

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
    struct routine_call tiny = { .kind = { routine, precision } };
    cl_mem buffer = clblast_tiny_buffer();
    struct failure ignored = { 0 };
    struct operation operation;

    if (!buffer)
        return NULL;
    for (size_t i = 0; i < routine_size_count(routine); i++)
        tiny.sizes[i] = 1;
    for (size_t i = 0; i < routine_flag_count(routine); i++)
        tiny.kind.flags[i] = routine->flags[i][0];
    operation_pose(&operation, &tiny, PURPOSE_TIME);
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

/* Every integer that the library's own program defines. Leaves the library's own rows in force. */
static json_t *own_defines(const char *kernel, enum precision precision, struct failure *failure)
{
    static struct map known;
    const struct routine *routine = first_reader(kernel, precision);
    const char *marker = strcmp(kernel, "clblast/Invert") == 0 ? "#define ROUTINE_INVERT" : "";
    const map_key key = key_add_number(key_add_text((uintptr_t)routine, marker), precision);
    char *source = NULL;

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
    free(source);
    return map_get(&known, key);
}

int rows_own(const char *kernel, enum precision precision, const struct values *names,
             struct values *row, struct failure *failure)
{
    json_t *defines = own_defines(kernel, precision, failure);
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

/* Puts back the library's own row for each kernel that the token's next set leaves out. */
static int restore_others(struct token *token, const struct row_set *set, enum precision precision,
                          struct failure *failure)
{
    const char *kernel;
    json_t *row_key;
    void *next;

    json_object_foreach_safe(token->overridden[precision], next, kernel, row_key) {
        json_t *own;

        if (row_set_find(set, kernel))
            continue;
        own = own_defines(kernel, precision, failure);
        hooks_set_platform(token);
        if (!own || clblast_override(kernel, precision, own, failure) < 0)
            return -1;
        json_object_del(token->overridden[precision], kernel);
    }
    return 0;
}

static int override(struct token *token, const struct kernel_row *row, enum precision precision,
                    struct failure *failure)
{
    const json_int_t key = (json_int_t)values_key(&row->params);
    json_auto_t *params = values_to_json(&row->params);

    if (json_integer_value(json_object_get(token->overridden[precision], row->kernel)) == key)
        return 0;
    if (clblast_override(row->kernel, precision, params, failure) < 0)
        return -1;
    return json_object_set_new(token->overridden[precision], row->kernel, json_integer(key));
}

static int load_token(struct token *token, const struct row_set *set, enum precision precision,
                      struct failure *failure)
{
    token->key = 0;
    if (!token->overridden[precision])
        token->overridden[precision] = json_object();
    if (restore_others(token, set, precision, failure) < 0)
        return -1;
    hooks_set_platform(token);
    for (size_t i = 0; i < set->count; i++)
        if (override(token, &set->rows[i], precision, failure) < 0)
            return -1;
    return 0;
}

/* The token that holds the key, or else the one that has been unused for longest. */
static struct token *find_token(map_key key)
{
    struct token *oldest = tokens;

    for (struct token *token = tokens; token < tokens + TOKEN_COUNT; token++) {
        if (token->key == key)
            return token;
        if (token->last_used < oldest->last_used)
            oldest = token;
    }
    return oldest;
}

int rows_select(const struct row_set *set, enum precision precision, struct failure *failure)
{
    static uint64_t uses;
    const map_key key = key_add_number(row_set_key(set), precision);
    struct token *token = set->count ? find_token(key) : NULL;

    if (token) {
        if (token->key != key && load_token(token, set, precision, failure) < 0)
            return -1;
        token->key = key;
        token->last_used = ++uses;
    }
    hooks_set_platform(token);
    return 0;
}
