/* paramd-worker: the only program of paramd's that loads a GPU driver. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/backend/probe.h"
#include "kernels/clblast_api.h"
#include "kernels/event.h"

static json_t *probe_opencl_and_libraries(void)
{
    json_t *listing = probe_opencl();
    char *version = clblast_version();

    if (version)
        json_object_set_new(listing, "libraries",
                            json_pack("{so}", "clblast", event_text(version)));
    free(version);
    return listing;
}

int main(int argc, char **argv)
{
    if (argc != 3 || strcmp(argv[1], "probe") != 0) {
        fputs("paramd-worker is started by paramd; see paramctl --help.\n", stderr);
        return 2;
    }
    event_open();
    event_send("result",
               strcmp(argv[2], "cuda") == 0 ? probe_cuda() : probe_opencl_and_libraries());
    return 0;
}
