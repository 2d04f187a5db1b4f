/* paramd's command line. */
#pragma once

#include "daemon/fleet/link.h"
#include "daemon/rpc/listener.h"
#include "daemon/state/snapshot.h"

struct options {
    const char *socket; /* or NULL */
    char *state, *cache;
    uint64_t cache_bytes;
    double probe_seconds;
    double idle_seconds; /* 0 unless it was started on demand */
    struct tenant *tenants;
    size_t tenant_count;
    struct fleet_options fleet;
};

/* Also adds the directories to the layers of `sources`. Exits on --help, --version and misuse. */
void options_parse(struct options *options, struct sources *sources, int argc, char **argv);
