/* Where the fleet store is: file:///FOLDER, or redis://[USER@]HOST[:PORT][/DATABASE]. */
#pragma once

#include "tables/base/fault.h"

struct fleet_url {
    const char *folder; /* within the text; NULL for Redis */
    char user[128], host[256];
    int port, database;
};

/* A fault never quotes the text, which may have a password in it. */
int fleet_url_parse(struct fleet_url *url, const char *text, struct fault *fault);
