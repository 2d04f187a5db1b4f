#include "tables/description/description.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int description_check_kernel_name(const char *name, struct fault *fault)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+-";
    const size_t library = strspn(name, allowed);
    const size_t rest = name[library] == '/' ? strspn(name + library + 1, allowed) : 0;

    if (!library || !rest || name[library + 1 + rest] || name[0] == '.' || library + rest > 127)
        return fault_set(fault, FAULT_BAD_FILE,
                         "'%.130s' is not a kernel name: use library/name, in up to 128 letters, "
                         "digits and \"_.+-\"",
                         name);
    return 0;
}

int description_parse_expr(struct description *description, const json_t *value,
                           const struct expr **out, struct fault *fault)
{
    char digits[24];

    if (!json_is_string(value) && !json_is_integer(value))
        return fault_set(fault, FAULT_BAD_FILE, "expected an expression in quotes, or an integer");
    snprintf(digits, sizeof(digits), "%lld", json_integer_value(value));
    return expr_parse(out, json_string_value(value) ?: digits, description->variables,
                      description->variable_count, &description->space, &description->arena, fault);
}

int description_parse_value(struct description *description, const json_t *value,
                            const struct expr **out, const struct axis **axis, struct fault *fault)
{
    const char *text = json_string_value(value) ?: "";
    const int at = values_find(description->variables, description->param_count, text);

    *axis = at >= 0 && description->space.axes[at].labels ? &description->space.axes[at] : NULL;
    if (!*axis)
        return description_parse_expr(description, value, out, fault);
    return expr_parse(out, text, description->variables, description->param_count, NULL,
                      &description->arena, fault);
}

bool description_depends(const struct description *description, const struct expr *expr,
                         size_t first, size_t count)
{
    const size_t first_let = description->variable_count - description->let_count;
    bool depends[DESCRIPTION_MAX_VARIABLES];

    for (size_t i = 0; i < description->variable_count; i++) {
        depends[i] = i >= first && i < first + count;
        for (size_t earlier = 0; i >= first_let && earlier < i; earlier++)
            depends[i] |= depends[earlier] && expr_uses(description->lets[i - first_let], earlier);
        if (depends[i] && expr_uses(expr, i))
            return true;
    }
    return false;
}

const char *description_locate(struct description *description, const char *name)
{
    const char *slash = strrchr(description->path, '/');
    const int folder = slash && name[0] != '/' ? (int)(slash + 1 - description->path) : 0;
    AUTO_FREE char *path = memory_printf("%.*s%s", folder, description->path, name);

    return arena_string(&description->arena, path);
}

void description_free(struct description *description)
{
    if (!description)
        return;
    json_decref(description->document);
    arena_free(&description->arena);
    free(description);
}
