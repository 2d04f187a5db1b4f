/* Whom a record or a reported call belongs to. In C that is a name: a uid in decimal, or a word
 * such as "tenant-vision". In JSON and SQL it is the field "user", where a uid is an integer. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#define OWNER_TENANT_PREFIX "tenant-"
#define OWNER_GUEST_PREFIX "guest-"

enum {
    OWNER_NAME_BYTES = 48,
};

struct owner_name {
    char text[OWNER_NAME_BYTES];
};

/* `name` may be NULL. */
bool owner_is_guest(const char *name);

json_t *owner_to_json(const char *name);

/* The name in the object's "user". */
struct owner_name owner_of(const json_t *object);
