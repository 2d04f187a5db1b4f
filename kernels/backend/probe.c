#include "kernels/backend/probe.h"

#include <stdbool.h>
#include <stdio.h>

#include "tables/base/document.h"

json_t *probe_uuid(const unsigned char bytes[16])
{
    char text[37], *at = text;

    for (int i = 0; i < 16; i++)
        at += sprintf(at, "%s%02x", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "", bytes[i]);
    return json_string(text);
}

static bool agree(json_t *a, json_t *b, const char *field)
{
    return json_equal(json_object_get(a, field), json_object_get(b, field));
}

static bool is_same(json_t *listed, json_t *device, const char *backend)
{
    static const char *const identifiers[] = { "uuid", "pci", NULL };

    for (const char *const *field = identifiers; *field; field++)
        if (document_text(listed, *field) && document_text(device, *field))
            return agree(listed, device, *field);
    return agree(listed, device, "name") &&
           agree(listed, json_object_get(json_object_get(device, "backends"), backend), "index");
}

int probe_find(json_t *listing, json_t *device, const char *backend)
{
    json_t *listed;
    size_t i;

    json_array_foreach(json_object_get(listing, "devices"), i, listed)
        if (is_same(listed, device, backend))
            return (int)document_integer(listed, "index");
    return -1;
}
