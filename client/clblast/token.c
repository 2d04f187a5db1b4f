#include "client/clblast/token.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/clblast/settings.h"

_Thread_local struct selection selection;

bool tokens_are_supported(cl_device_id id)
{
    /* With no parameters the override is refused, quietly, after it has looked up the old row. */
    static const struct kernel_row empty = { .kernel = KERNEL_PREFIX "Xaxpy" };
    static struct token unused;
    const struct clblast *clblast = clblast_found();
    const struct selection before = selection;
    bool works;

    if (!clblast->is_supported) {
        settings_log("this CLBlast (version %s) is not supported, so it keeps its own parameters",
                     *clblast->version ? clblast->version : "unknown");
        return false;
    }
    selection = (struct selection){ .is_inside = true, .token = &unused };
    works = clblast_override(id, PRECISION_SINGLE, &empty) == STATUS_MISSING_PARAMETER &&
            selection.was_asked;
    selection = before;
    return works;
}

__attribute__((format(printf, 2, 3))) static void append(char *text, const char *format, ...)
{
    const size_t used = strlen(text);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text + used, TOKEN_TEXT_BYTES - used, format, arguments);
    va_end(arguments);
}

bool token_override(cl_device_id id, enum precision precision, const struct kernel_row *row)
{
    const bool is_taken = clblast_override(id, precision, row) == STATUS_SUCCESS;
    char defines[TOKEN_TEXT_BYTES] = "";

    for (size_t i = 0; i < row->params.count; i++)
        append(defines, " -D%s=%" PRId64, row->params.names[i], row->params.numbers[i]);
    settings_log("%s %s, %s precision:%s", is_taken ? "overrode" : "CLBlast refused",
                 basename(row->kernel), precision_name(precision), defines);
    return is_taken;
}

static void describe_row(char *text, const struct kernel_row *row)
{
    append(text, "%s%s", *text ? "; " : "", basename(row->kernel));
    for (size_t i = 0; i < row->params.count; i++)
        append(text, " %s=%" PRId64, row->params.names[i], row->params.numbers[i]);
}

static void describe(char *text, const struct plan_choice *choice)
{
    for (size_t i = 0; i < choice->count; i++) {
        const struct offer *offer = choice->offers[i];

        for (size_t j = 0; j < offer->row_count; j++)
            describe_row(text, &offer->rows[j]);
        append(text, " (%s)", offer->source);
    }
}

static bool file_rows(struct token *token, cl_device_id id, enum precision precision,
                      const struct row_set *set)
{
    const struct selection before = selection;
    bool is_filed = true;

    selection = (struct selection){ .is_inside = true, .token = token };
    for (size_t i = 0; is_filed && i < set->count; i++)
        is_filed = token_override(id, precision, &set->rows[i]);
    selection = before;
    return is_filed;
}

struct token *token_get(struct token **tokens, cl_device_id id, enum precision precision,
                        const struct plan_choice *choice)
{
    struct token *token = *tokens;
    struct row_set set;
    map_key key;

    if (choice->count == 0)
        return NULL;
    plan_choice_rows(choice, &set);
    key = key_add_number(row_set_key(&set), precision);
    while (token && token->key != key)
        token = token->next;
    if (token)
        return token;

    token = calloc(1, sizeof(*token));
    if (!token)
        return NULL;
    token->key = key;
    describe(token->text, choice);
    token->is_refused = !file_rows(token, id, precision, &set);
    token->next = *tokens;
    *tokens = token;
    return token;
}
