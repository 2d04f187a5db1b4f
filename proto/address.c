#include "proto/address.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool address_from_path(struct sockaddr_un *address, const char *path)
{
    *address = (struct sockaddr_un){ .sun_family = AF_UNIX };
    if (!*path || strlen(path) >= sizeof(address->sun_path))
        return false;
    memcpy(address->sun_path, path, strlen(path) + 1);
    return true;
}

void address_of_user(struct sockaddr_un *address)
{
    const char *runtime = secure_getenv("XDG_RUNTIME_DIR");
    const size_t size = sizeof(address->sun_path);

    *address = (struct sockaddr_un){ .sun_family = AF_UNIX };
    if (!runtime || runtime[0] != '/' ||
        (size_t)snprintf(address->sun_path, size, "%s/paramd/paramd.sock", runtime) >= size)
        snprintf(address->sun_path, size, "/tmp/paramd-%u/paramd.sock", geteuid());
}
