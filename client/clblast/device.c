#include "client/clblast/device.h"

#include <stdio.h>
#include <stdlib.h>

#include "client/clblast/signals.h"
#include "client/clblast/token.h"
#include "proto/pack.h"

enum {
    /* Extensions' queries, which older headers lack. */
    DEVICE_CAPABILITY_MAJOR_NV = 0x4000,
    DEVICE_CAPABILITY_MINOR_NV = 0x4001,
    DEVICE_BOARD_NAME_AMD = 0x4038,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local unsigned times_locked;
static _Thread_local int cancel_state;
static struct adapted_device *_Atomic devices;

/* The holder may wait for the daemon, so it takes signals as it does alone. Otherwise a handler
 * that calls exit would run on a driver's thread, while this one went on into CLBlast. Such a
 * handler's last report needs the lock again. */
void devices_lock(void)
{
    signals_hold();
    if (times_locked++ == 0) {
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
        pthread_mutex_lock(&lock);
    }
    signals_release();
}

void devices_unlock(void)
{
    signals_hold();
    if (--times_locked == 0) {
        pthread_mutex_unlock(&lock);
        pthread_setcancelstate(cancel_state, NULL);
    }
    signals_release();
}

static void unlock_in_child(void)
{
    for (struct adapted_device *device = devices; device; device = device->next)
        pthread_mutex_init(&device->first_use, NULL);
    devices_unlock();
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(devices_lock, devices_unlock, unlock_in_child);
}

#define QUERY(id, what, variable)                                                                  \
    clblast_found()->device_info(id, what, sizeof(variable), &(variable), NULL)

/* The caller frees it. NULL if the driver has no answer. */
static char *query_text(cl_device_id id, cl_device_info what)
{
    const struct clblast *clblast = clblast_found();
    size_t size = 0;
    char *text;

    if (clblast->device_info(id, what, 0, NULL, &size) != CL_SUCCESS)
        return NULL;
    text = calloc(size + 1, 1);
    if (text)
        clblast->device_info(id, what, size, text, NULL);
    return text;
}

/* Without the padding that some drivers add. Leaves `name` alone if the answer is empty. */
static void read_name(cl_device_id id, cl_device_info what, char name[DEVICE_TEXT_BYTES])
{
    char *text = query_text(id, what);
    const char *start = text ? text + strspn(text, " ") : "";
    size_t length = strlen(start);

    while (length > 0 && start[length - 1] == ' ')
        length--;
    if (length > 0)
        snprintf(name, DEVICE_TEXT_BYTES, "%.*s", (int)length, start);
    free(text);
}

/* By the same rules as the daemon's probe, in kernels/backend/probe_opencl.c. */
static void read_architecture(struct adapted_device *device)
{
    char *extensions = query_text(device->id, CL_DEVICE_EXTENSIONS);
    cl_uint major = 0, minor = 0;

    if (strstr(extensions ?: "", "cl_nv_device_attribute_query")) {
        QUERY(device->id, DEVICE_CAPABILITY_MAJOR_NV, major);
        QUERY(device->id, DEVICE_CAPABILITY_MINOR_NV, minor);
        snprintf(device->arch, sizeof(device->arch), "SM%u.%u", major, minor);
    } else if (strstr(extensions ?: "", "cl_amd_device_attribute_query")) {
        read_name(device->id, CL_DEVICE_NAME, device->arch);
        read_name(device->id, DEVICE_BOARD_NAME_AMD, device->name);
    } else if (strcmp(device->vendor, "QUALCOMM") == 0) {
        read_name(device->id, CL_DEVICE_OPENCL_C_VERSION, device->arch);
    }
    free(extensions);
}

static const char *read_type(cl_device_id id)
{
    cl_device_type type = 0;

    QUERY(id, CL_DEVICE_TYPE, type);
    if (type & CL_DEVICE_TYPE_GPU)
        return "gpu";
    return type & CL_DEVICE_TYPE_CPU ? "cpu" : "accelerator";
}

static struct adapted_device *add_device(cl_device_id id)
{
    struct adapted_device *device = calloc(1, sizeof(*device));

    if (!device)
        return NULL;
    device->id = id;
    read_name(id, CL_DEVICE_NAME, device->name);
    if (!*device->name) { /* the daemon would take no name to mean its first device */
        free(device);
        return NULL;
    }
    read_name(id, CL_DEVICE_VENDOR, device->vendor);
    read_architecture(device);
    device->type = read_type(id);
    QUERY(id, CL_DEVICE_MAX_WORK_GROUP_SIZE, device->work_group);
    QUERY(id, CL_DEVICE_LOCAL_MEM_SIZE, device->local_bytes);
    device->takes_tokens = tokens_are_supported(id);
    pthread_mutex_init(&device->first_use, NULL);
    device->next = devices;
    devices = device;
    return device;
}

static struct adapted_device *find_device(cl_device_id id)
{
    struct adapted_device *device = devices;

    while (device && device->id != id)
        device = device->next;
    return device;
}

struct adapted_device *device_get(cl_device_id id)
{
    struct adapted_device *device = find_device(id);

    if (!device) {
        devices_lock();
        device = find_device(id) ?: add_device(id);
        devices_unlock();
    }
    return device;
}

struct adapted_device *device_list(void)
{
    return devices;
}

/* The daemon takes nil as an argument that was left out. */
static void pack_field(struct buffer *out, const char *field, const char *text)
{
    pack_word(out, field);
    if (*text)
        pack_text(out, text);
    else
        pack_nil(out);
}

void device_pack_fields(const struct adapted_device *device, struct buffer *out)
{
    pack_field(out, "device", device->name);
    pack_field(out, "vendor", device->vendor);
    pack_field(out, "type", device->type);
    pack_field(out, "arch", device->arch);
    pack_field(out, "library_version", clblast_found()->version);
}

routine_set routine_bit(const struct routine *routine)
{
    size_t count;

    /* Should the list outgrow the set, routines that share a bit only get fewer rows. */
    return (routine_set)1 << (size_t)(routine - routine_list(&count)) % 64;
}

routine_set routines_reading(const char *kernel)
{
    size_t count;
    const struct routine *routines = routine_list(&count);
    routine_set readers = 0;

    for (size_t i = 0; i < count; i++)
        if (routine_reads(&routines[i], kernel))
            readers |= routine_bit(&routines[i]);
    return readers;
}
