#include "tables/values/owner.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tables/base/document.h"

bool owner_is_guest(const char *name)
{
    return name && strncmp(name, OWNER_GUEST_PREFIX, strlen(OWNER_GUEST_PREFIX)) == 0;
}

json_t *owner_to_json(const char *name)
{
    char *end;
    const json_int_t uid = strtoll(name, &end, 10);

    return end == name || *end ? json_string(name) : json_integer(uid);
}

struct owner_name owner_of(const json_t *object)
{
    const char *word = document_text(object, "user");
    struct owner_name name;

    if (word)
        snprintf(name.text, sizeof(name.text), "%s", word);
    else
        snprintf(name.text, sizeof(name.text), "%lld", document_integer(object, "user"));
    return name;
}
