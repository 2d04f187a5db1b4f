#include "daemon/fleet/forgotten.h"

#include "tables/autotune/question.h"
#include "tables/base/document.h"

static bool covers(const json_t *filter, const json_t *item)
{
    return document_number(item, "time") <= document_number(filter, "time") &&
           document_flag(item, "cache") == document_flag(filter, "cache") &&
           autotune_is_within(item, filter);
}

bool forgotten_covers(const json_t *list, const json_t *item)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (covers(json_array_get(list, i), item))
            return true;
    return false;
}

bool forgotten_add(json_t *list, json_t *item)
{
    if (forgotten_covers(list, item))
        return false;
    for (size_t i = json_array_size(list); i-- > 0;)
        if (covers(item, json_array_get(list, i)))
            json_array_remove(list, i);
    json_array_append(list, item);
    return true;
}
