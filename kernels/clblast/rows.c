#include "kernels/clblast/rows.h"

#include "kernels/clblast/api.h"
#include "kernels/clblast/hooks.h"
#include "kernels/clblast/own_rows.h"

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
        own = own_rows_defines(kernel, precision, failure);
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
