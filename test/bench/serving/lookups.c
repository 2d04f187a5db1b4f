/* Times lookups through libparamd.
 *
 * lookups SOCKET cached         repeats a few that the cache holds
 * lookups SOCKET sweep DEVICES  asks for "Card N" of bench/k, too many to cache, until its input
 *                               ends. Fails if one does, or if VERSION ever goes back. */
#include <err.h>
#include <poll.h>
#include <stdbool.h>
#include <string.h>

#include "client/lib/paramd.h"
#include "tables/base/memory.h"
#include "test/bench/serving/timing.h"

enum {
    BATCH = 1000,
    MAX_SAMPLES = 4000000,
};

static int64_t samples[MAX_SAMPLES];

static int64_t look_up(paramd *client, const char *device, const char *kernel, const char *name)
{
    paramd_params *params;
    const int code = paramd_lookup(client, device, kernel, "single", NULL, &params);
    const int64_t value = paramd_params_get(params, name, -1);

    if (value < 0)
        errx(1, "%s for %s: %s", kernel, device, paramd_strerror(code));
    paramd_params_free(params);
    return value;
}

static void time_cached(paramd *client)
{
    static const char *const devices[] = { "Tonga", "Tahiti", "GeForce GTX 1080",
                                           "NVIDIA H100 80GB HBM3" };

    for (size_t sample = 0; sample < BATCH; sample++) {
        const int64_t before = nanoseconds();

        for (size_t i = 0; i < BATCH; i++)
            look_up(client, devices[i % COUNT_OF(devices)], "clblast/Xdot", "WGS1");
        samples[sample] = nanoseconds() - before;
    }
    print_timing(samples, BATCH, BATCH);
}

static bool has_input_ended(void)
{
    return poll(&(struct pollfd){ 0, POLLIN, 0 }, 1, 0) > 0;
}

static void time_sweep(paramd *client, size_t devices)
{
    int64_t newest = 0;
    size_t count;

    for (count = 0; count < MAX_SAMPLES && (count % BATCH != BATCH - 1 || !has_input_ended());
         count++) {
        int64_t before, version;
        char device[32];

        snprintf(device, sizeof(device), "Card %zu", count * 7919 % devices);
        before = nanoseconds();
        version = look_up(client, device, "bench/k", "VERSION");
        samples[count] = nanoseconds() - before;
        if (version < newest)
            errx(1, "a mixed state: version %lld after %lld", (long long)version,
                 (long long)newest);
        newest = version;
    }
    print_timing(samples, count, 1);
}

int main(int argc, char **argv)
{
    const size_t devices = argc == 4 ? strtoul(argv[3], NULL, 10) : 0;
    paramd *client;

    if (argc < 3 || paramd_open(&client, argv[1], 0) < 0)
        errx(2, "usage: lookups SOCKET cached|sweep DEVICES");
    if (devices)
        time_sweep(client, devices);
    else
        time_cached(client);
    paramd_close(client);
    return 0;
}
