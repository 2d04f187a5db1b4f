/* Finds the CLBlast that the program has loaded, and overrides its rows with the daemon's. */
#include "client/clblast/apply.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/clblast/dispatch.h"
#include "client/clblast/paramd-clblast.h"
#include "client/lib/paramd.h"

enum {
    MAX_DEVICES = 64,
    MAX_PARAMS = 32,
    TIMEOUT_MS = 6000, /* longer than the daemon waits for its probe */
    DEVICE_BOARD_NAME_AMD = 0x4038,
};

static const char *const kernels[] = {
    "Xaxpy",        "Xdot",        "Xgemv",       "XgemvFast",   "XgemvFastRot", "Xger",
    "Xgemm",        "XgemmDirect", "Xconvgemm",   "Copy",        "Pad",          "Transpose",
    "Padtranspose", "Invert",      "GemmRoutine", "TrsvRoutine",
};

/* CLBlast's numbers for them, which paramd takes too. */
static const char *const precisions[] = { "16", "32", "64", "3232", "6464" };

struct clblast {
    int (*override)(cl_device_id device, const char *kernel, int precision, size_t count,
                    const char **names, const size_t *values);
    char path[PATH_MAX];
    const char *version; /* or NULL */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static cl_device_id tried[MAX_DEVICES];
static size_t tried_count;

static int match_library(struct dl_phdr_info *object, size_t size, void *path)
{
    const char *name = strrchr(object->dlpi_name, '/') ?: object->dlpi_name;

    (void)size;
    return strstr(name, "libclblast") && realpath(object->dlpi_name, path);
}

/* CLBlast has no call for its version, but its file's real name ends in it. */
static bool find_clblast(struct clblast *clblast)
{
    const char *suffix;
    void *handle;

    if (!dl_iterate_phdr(match_library, clblast->path))
        return false;
    handle = dlopen(clblast->path, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle)
        return false;
    clblast->override = dlsym(handle, "CLBlastOverrideParameters");
    dlclose(handle);
    suffix = strstr(strrchr(clblast->path, '/'), ".so.");
    clblast->version = suffix && suffix[4] >= '0' && suffix[4] <= '9' ? suffix + 4 : NULL;
    return clblast->override;
}

/* AMD's driver gives the architecture as the name, and the board's name separately. */
static void read_name(cl_device_id device, char *name, size_t size)
{
    const cl_api_clGetDeviceInfo query = driver_of(device)->clGetDeviceInfo;

    memset(name, 0, size);
    if (query(device, DEVICE_BOARD_NAME_AMD, size - 1, name, NULL) != CL_SUCCESS || !*name)
        query(device, CL_DEVICE_NAME, size - 1, name, NULL);
}

static bool override(const struct clblast *clblast, cl_device_id device, const char *kernel,
                     const char *precision, const paramd_params *params)
{
    const char *names[MAX_PARAMS];
    size_t values[MAX_PARAMS], count = 0;
    int64_t value;
    int status;

    while (count < MAX_PARAMS && (names[count] = paramd_params_at(params, count, &value)))
        values[count++] = (size_t)value;
    status =
        clblast->override(device, kernel, (int)strtol(precision, NULL, 10), count, names, values);
    if (secure_getenv("PARAMD_VERBOSE"))
        fprintf(stderr, "paramd: %s %s, %s precision: %s\n",
                status == 0 ? "overrode" : "CLBlast refused", kernel,
                paramd_params_info(params, "precision"), paramd_params_defines(params));
    return status == 0;
}

/* Returns 1 if it made the override, and 0 if there is no row for this very device. */
static int apply_row(const struct clblast *clblast, paramd *client, cl_device_id device,
                     const char *name, const char *kernel, const char *precision)
{
    paramd_params *params;
    char full_name[64];
    int r;

    snprintf(full_name, sizeof(full_name), "clblast/%s", kernel);
    r = paramd_lookup_for(client, clblast->version, name, full_name, precision, NULL, &params);
    if (r < 0)
        return r == PARAMD_ENOMATCH || r == PARAMD_EKERNEL ? 0 : r;
    /* An override reaches every routine, and GEMMK=1 makes SYRK and batched GEMM wrong. */
    r = strcmp(paramd_params_info(params, "match") ?: "", "device") == 0 &&
        paramd_params_get(params, "GEMMK", 0) == 0 &&
        override(clblast, device, kernel, precision, params);
    paramd_params_free(params);
    return r;
}

/* A daemon that has only just started answers by name before it knows the device's limits, and we
 * ask only once. A question about an installed device waits until it does. */
static int await_probe(paramd *client)
{
    paramd_params *params;
    const int r = paramd_lookup(client, "opencl:999", "clblast/Xaxpy", NULL, NULL, &params);

    paramd_params_free(params);
    return r == PARAMD_ENODAEMON || r == PARAMD_ETIMEOUT ? r : 0;
}

static int apply_rows(const struct clblast *clblast, cl_device_id device)
{
    const size_t precision_count = sizeof(precisions) / sizeof(*precisions);
    const size_t total = sizeof(kernels) / sizeof(*kernels) * precision_count;
    paramd *client;
    char name[256];
    int applied = 0, r;

    read_name(device, name, sizeof(name));
    if (!*name) /* the daemon would take no name to mean its first device */
        return PARAMD_EDEVICE;
    r = paramd_open(&client, NULL, TIMEOUT_MS) ?: await_probe(client);
    for (size_t i = 0; i < total && r >= 0; i++) {
        r = apply_row(clblast, client, device, name, kernels[i / precision_count],
                      precisions[i % precision_count]);
        applied += r > 0;
    }
    paramd_close(client);
    return r < 0 ? r : applied;
}

static bool was_tried(cl_device_id device)
{
    for (size_t i = 0; i < tried_count; i++)
        if (tried[i] == device)
            return true;
    return false;
}

/* Under the lock, so that no other thread starts a routine with only some of the rows in place. */
static int apply(cl_device_id device, bool again)
{
    const int callers_errno = errno;
    struct clblast clblast;
    int r = 0;

    pthread_mutex_lock(&lock);
    if ((again || (!was_tried(device) && tried_count < MAX_DEVICES)) && find_clblast(&clblast)) {
        r = apply_rows(&clblast, device);
        if (!was_tried(device) && tried_count < MAX_DEVICES)
            tried[tried_count++] = device;
    }
    pthread_mutex_unlock(&lock);
    errno = callers_errno;
    return r;
}

void apply_once(cl_device_id device)
{
    apply(device, false);
}

int paramd_clblast_apply(cl_device_id device)
{
    return device ? apply(device, true) : PARAMD_EINVAL;
}
