#include "client/lib/visible.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "tables/base/map.h"

enum {
    MAX_DEVICES = 256,
    ORDINAL_DIGITS = 3, /* so that "4090" stays a name */
};

struct devices {
    const msgpack_object *items[MAX_DEVICES]; /* NULL for one that the daemon does not know */
    size_t count;
};

static const char *variable(const char *name)
{
    const char *value = secure_getenv(name);

    return value && *value ? value : NULL;
}

/* -1 unless these bytes are a small number. */
static int read_ordinal(const char *text, size_t length)
{
    const bool is_number =
        length > 0 && length <= ORDINAL_DIGITS && strspn(text, "0123456789") == length;

    return is_number ? (int)strtol(text, NULL, 10) : -1;
}

/* Splits "cuda:1". The back end is NULL for a plain number. */
static int read_selector(const char *device, const char **backend)
{
    *backend = NULL;
    if (!device || !*device)
        return 0;
    if (strncmp(device, "cuda:", strlen("cuda:")) == 0)
        *backend = "cuda";
    else if (strncmp(device, "opencl:", strlen("opencl:")) == 0)
        *backend = "opencl";
    device += *backend ? strlen(*backend) + 1 : 0;
    return read_ordinal(device, strlen(device));
}

bool visible_may_differ(const char *device)
{
    const char *backend;

    return read_selector(device, &backend) >= 0 &&
           (variable("CUDA_VISIBLE_DEVICES") || variable("CUDA_DEVICE_ORDER") ||
            variable("NVIDIA_VISIBLE_DEVICES"));
}

uint64_t visible_hash(const char *device)
{
    static const char *const names[] = { "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER",
                                         "NVIDIA_VISIBLE_DEVICES" };
    const char *backend;
    uint64_t hash = 0;

    if (read_selector(device, &backend) < 0)
        return 0;
    for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
        for (const char *at = variable(names[i]); at && *at; at++)
            hash = key_add_byte(hash, (unsigned char)*at);
    return hash;
}

static const char *text_of(const msgpack_object *device, const char *field)
{
    return object_text(object_field(device, field)) ?: "";
}

/* The daemon's number for it, on a back end or on the whole node. -1 if it has none. */
static int64_t number_of(const msgpack_object *device, const char *backend)
{
    int64_t number = -1;

    if (backend)
        device = object_field(object_field(device, "backends"), backend);
    object_integer(object_field(device, backend ? "index" : "id"), &number);
    return number;
}

static void list_in_order(const msgpack_object *listing, const char *backend, struct devices *list)
{
    const msgpack_object *all = object_field(listing, "devices");
    const size_t count = all && all->type == MSGPACK_OBJECT_ARRAY ? all->via.array.size : 0;

    list->count = 0;
    for (int64_t number = 0; number < (int64_t)count; number++)
        for (size_t i = 0; i < count && list->count < MAX_DEVICES; i++)
            if (number_of(&all->via.array.ptr[i], backend) == number)
                list->items[list->count++] = &all->via.array.ptr[i];
}

/* A control group or a container hides a GPU by its device file, and CUDA then does not count it.
 */
static bool is_reachable(const msgpack_object *gpu)
{
    static const char label[] = "Device Minor:";
    char path[128], line[256];
    long minor = -1;
    FILE *facts;

    snprintf(path, sizeof(path), "/proc/driver/nvidia/gpus/%.32s/information", text_of(gpu, "pci"));
    facts = fopen(path, "re");
    if (!facts)
        return false;
    while (minor < 0 && fgets(line, sizeof(line), facts))
        if (strncmp(line, label, strlen(label)) == 0)
            minor = strtol(line + strlen(label), NULL, 10);
    fclose(facts);
    snprintf(path, sizeof(path), "/dev/nvidia%ld", minor);
    return access(path, R_OK) == 0;
}

static int compare_addresses(const void *a, const void *b)
{
    return strcmp(text_of(*(const msgpack_object *const *)a, "pci"),
                  text_of(*(const msgpack_object *const *)b, "pci"));
}

/* As CUDA numbers them before it reads CUDA_VISIBLE_DEVICES. If none seems to be reachable, the
 * driver's files are not there to tell. */
static void keep_reachable(struct devices *gpus)
{
    size_t kept = 0;

    for (size_t i = 0; i < gpus->count; i++)
        if (is_reachable(gpus->items[i]))
            gpus->items[kept++] = gpus->items[i];
    gpus->count = kept ?: gpus->count;
    if (strcmp(variable("CUDA_DEVICE_ORDER") ?: "", "PCI_BUS_ID") == 0)
        qsort(gpus->items, gpus->count, sizeof(const msgpack_object *), compare_addresses);
}

static const char *next_entry(const char *entry)
{
    const char *comma = strchr(entry, ',');

    return comma ? comma + 1 + strspn(comma + 1, " ") : NULL;
}

/* A daemon that was itself started in a job has numbered its GPUs by its own list. */
static int renumber(int ordinal, const char *daemons_list)
{
    int place = 0;

    for (const char *entry = daemons_list; entry; entry = next_entry(entry), place++)
        if (read_ordinal(entry, strcspn(entry, ", ")) == ordinal)
            return place;
    return daemons_list ? -1 : ordinal;
}

/* An entry is a number, or the start of a UUID after "GPU-" or "MIG-". The daemon may not list what
 * a UUID names, since CUDA shows a process only one MIG slice of a card. False if it names no GPU.
 */
static bool find_entry(const struct devices *gpus, const char *entry, const char *daemons_list,
                       const msgpack_object **gpu)
{
    const size_t length = strcspn(entry, ", "), prefix = strlen("GPU-");
    const int ordinal = read_ordinal(entry, length);
    const int place = ordinal < 0 ? -1 : renumber(ordinal, daemons_list);

    *gpu = place >= 0 && (size_t)place < gpus->count ? gpus->items[place] : NULL;
    if (length <= prefix || entry[prefix - 1] != '-')
        return place >= 0 && (size_t)place < gpus->count;
    for (size_t i = 0; !*gpu && i < gpus->count; i++)
        if (strncasecmp(text_of(gpus->items[i], "uuid"), entry + prefix, length - prefix) == 0)
            *gpu = gpus->items[i];
    return true;
}

/* CUDA stops at the first entry that names no GPU. */
static void keep_listed(struct devices *gpus, const char *list, const char *daemons_list)
{
    struct devices kept = { .count = 0 };

    for (const char *entry = list; entry && kept.count < MAX_DEVICES &&
                                   find_entry(gpus, entry, daemons_list, &kept.items[kept.count]);
         entry = next_entry(entry))
        kept.count++;
    if (list)
        *gpus = kept;
}

static void list_own_gpus(const msgpack_object *listing, struct devices *own)
{
    const char *daemons_list = object_text(object_field(listing, "cuda_visible_devices"));
    const char *containers_list = variable("NVIDIA_VISIBLE_DEVICES") ?: "";

    list_in_order(listing, "cuda", own);
    if (own->count == 0)
        return;
    /* A card's slices share its device file, so only their names tell them apart. */
    if (!daemons_list && strncmp(containers_list, "MIG-", strlen("MIG-")) == 0)
        keep_listed(own, containers_list, NULL);
    else if (!daemons_list)
        keep_reachable(own);
    keep_listed(own, variable("CUDA_VISIBLE_DEVICES"), daemons_list);
}

/* The process's GPUs take the places of the daemon's in turn, and other devices stay in theirs. A
 * process with no GPU, such as a build, can only mean the daemon's numbers. */
bool visible_translate(const msgpack_object *listing, const char *device,
                       char selector[VISIBLE_SELECTOR_BYTES])
{
    const char *backend;
    int left = read_selector(device, &backend);
    struct devices own, all;
    size_t taken = 0;

    list_own_gpus(listing, &own);
    list_in_order(listing, backend, &all);
    snprintf(selector, VISIBLE_SELECTOR_BYTES, "%s", device ?: "");
    for (size_t i = 0; own.count > 0 && i < all.count; i++) {
        const msgpack_object *each = all.items[i];

        if (number_of(each, "cuda") >= 0) {
            if (taken == own.count)
                continue;
            each = own.items[taken++];
        }
        if ((!each || number_of(each, backend) >= 0) && left-- == 0) {
            snprintf(selector, VISIBLE_SELECTOR_BYTES, "%s%s%d", backend ?: "", backend ? ":" : "",
                     (int)number_of(each, backend));
            return each;
        }
    }
    return own.count == 0;
}
