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
                      description->variable_count, &description->arena, fault);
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

bool description_source_is_cuda(const struct description *description)
{
    const char *extension = strrchr(description->source_path ?: "", '.');

    return extension && strcmp(extension, ".cu") == 0;
}

void description_free(struct description *description)
{
    if (!description)
        return;
    json_decref(description->document);
    arena_free(&description->arena);
    free(description);
}
