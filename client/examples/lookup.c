/* Build with: cc lookup.c $(pkg-config --cflags --libs paramd) */
#include <paramd.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    const char *device = argc > 1 ? argv[1] : NULL; /* NULL: the first one installed */
    paramd_params *params;
    paramd *client;
    int status;

    paramd_open(&client, NULL, 0);
    status = paramd_lookup(client, device, "clblast/XgemvFast", "single", NULL, &params);
    if (status < 0)
        fprintf(stderr, "keeping the built-in defaults: %s\n", paramd_strerror(status));

    printf("work-group size: %d\n", (int)paramd_params_get(params, "WGS2", 64));
    printf("compiler options: %s\n", paramd_params_defines(params));

    paramd_params_free(params);
    paramd_close(client);
    return 0;
}
