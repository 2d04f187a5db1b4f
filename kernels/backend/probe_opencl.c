#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "kernels/backend/probe.h"
#include "kernels/backend/shared_object.h"
#include "tables/base/text.h"

enum {
    MAX_PLATFORMS = 32,
    MAX_DEVICES = 256,

    /* Extensions' queries, which older headers lack. */
    DEVICE_UUID_KHR = 0x106a,
    DEVICE_PCI_BUS_INFO_KHR = 0x410f,
    DEVICE_CAPABILITY_MAJOR_NV = 0x4000,
    DEVICE_CAPABILITY_MINOR_NV = 0x4001,
    DEVICE_TOPOLOGY_AMD = 0x4037,
    DEVICE_BOARD_NAME_AMD = 0x4038,
    TOPOLOGY_IS_PCIE_AMD = 1,
};

struct topology_amd {
    cl_uint type;
    cl_uchar unused[17], bus, device, function;
};

struct inventory {
    cl_uint platform_count, count;
    cl_device_id devices[MAX_DEVICES];
    bool has_idle_rusticl;
};

static bool is_rusticl(cl_platform_id platform)
{
    char name[sizeof("rusticl")] = "";

    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof(name), name, NULL);
    return strncmp(name, "rusticl", sizeof(name)) == 0;
}

static void take_inventory(struct inventory *found)
{
    cl_platform_id platforms[MAX_PLATFORMS];

    *found = (struct inventory){ 0 };
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &found->platform_count) != CL_SUCCESS)
        found->platform_count = 0;
    for (cl_uint i = 0; i < found->platform_count && i < MAX_PLATFORMS; i++) {
        const cl_uint room = MAX_DEVICES - found->count;
        cl_uint count;

        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, room, found->devices + found->count,
                           &count) == CL_SUCCESS)
            found->count += count < room ? count : room;
        else
            found->has_idle_rusticl |= is_rusticl(platforms[i]);
    }
}

static bool query(cl_device_id device, cl_device_info what, void *value, size_t size)
{
    return clGetDeviceInfo(device, what, size, value, NULL) == CL_SUCCESS;
}

#define NUMBER(device, what, type)                                                                 \
    ({                                                                                             \
        type number_ = 0;                                                                          \
        query(device, what, &number_, sizeof(number_));                                            \
        (int64_t) number_;                                                                         \
    })

/* Without the padding that some drivers put around names. Empty if the driver has no answer. */
static const char *text(cl_device_id device, cl_device_info what, struct arena *arena)
{
    size_t size = 0;
    char *bytes;

    clGetDeviceInfo(device, what, 0, NULL, &size);
    bytes = arena_new(arena, size + 1, 1);
    query(device, what, bytes, size);
    for (size = strlen(bytes); size > 0 && bytes[size - 1] == ' '; size--)
        bytes[size - 1] = '\0';
    return text_scrub(bytes + strspn(bytes, " "));
}

static void set_unless_empty(const char **field, const char *value)
{
    if (*value)
        *field = value;
}

/* The same rules as CLBlast's, whose rows are filed under these names. */
static void add_architecture(struct device_facts *facts, cl_device_id device,
                             const char *extensions, struct arena *arena)
{
    char arch[32];

    if (strstr(extensions, "cl_nv_device_attribute_query")) {
        snprintf(arch, sizeof(arch), "SM%d.%d",
                 (int)NUMBER(device, DEVICE_CAPABILITY_MAJOR_NV, cl_uint),
                 (int)NUMBER(device, DEVICE_CAPABILITY_MINOR_NV, cl_uint));
        facts->arch = arena_string(arena, arch);
    } else if (strstr(extensions, "cl_amd_device_attribute_query")) {
        set_unless_empty(&facts->arch, text(device, CL_DEVICE_NAME, arena));
        set_unless_empty(&facts->name, text(device, DEVICE_BOARD_NAME_AMD, arena));
    } else if (strcmp(facts->vendor, "QUALCOMM") == 0) {
        set_unless_empty(&facts->arch, text(device, CL_DEVICE_OPENCL_C_VERSION, arena));
    }
}

static void add_identifiers(struct device_facts *facts, cl_device_id device, const char *extensions,
                            struct arena *arena)
{
    unsigned char uuid[16];
    char address[48];
    cl_uint pci[4];
    struct topology_amd topology;

    if (strstr(extensions, "cl_khr_device_uuid") &&
        query(device, DEVICE_UUID_KHR, uuid, sizeof(uuid)))
        facts->uuid = probe_uuid(uuid, arena);
    if (strstr(extensions, "cl_khr_pci_bus_info") &&
        query(device, DEVICE_PCI_BUS_INFO_KHR, pci, sizeof(pci))) {
        snprintf(address, sizeof(address), "%04x:%02x:%02x.%x", pci[0], pci[1], pci[2], pci[3]);
        facts->pci = arena_string(arena, address);
    } else if (strstr(extensions, "cl_amd_device_attribute_query") &&
               query(device, DEVICE_TOPOLOGY_AMD, &topology, sizeof(topology)) &&
               topology.type == TOPOLOGY_IS_PCIE_AMD) {
        snprintf(address, sizeof(address), "%02x:%02x.%x", topology.bus, topology.device,
                 topology.function);
        facts->pci = arena_string(arena, address);
    }
}

static unsigned precisions(const char *extensions)
{
    unsigned set = PRECISION_BIT(PRECISION_SINGLE) | PRECISION_BIT(PRECISION_COMPLEX_SINGLE) |
                   PRECISION_BIT(PRECISION_I8) | PRECISION_BIT(PRECISION_I16) |
                   PRECISION_BIT(PRECISION_I32) | PRECISION_BIT(PRECISION_I64);

    if (strstr(extensions, "cl_khr_fp64"))
        set |= PRECISION_BIT(PRECISION_DOUBLE) | PRECISION_BIT(PRECISION_COMPLEX_DOUBLE);
    if (strstr(extensions, "cl_khr_fp16"))
        set |= PRECISION_BIT(PRECISION_HALF);
    return set;
}

static enum device_type type_of(cl_device_id device)
{
    const int64_t type = NUMBER(device, CL_DEVICE_TYPE, cl_device_type);

    if (type & CL_DEVICE_TYPE_GPU)
        return DEVICE_GPU;
    return type & CL_DEVICE_TYPE_CPU ? DEVICE_CPU : DEVICE_ACCELERATOR;
}

static struct device_facts describe(cl_device_id device, struct arena *arena)
{
    const char *extensions = text(device, CL_DEVICE_EXTENSIONS, arena);
    struct device_facts facts = {
        .name = text(device, CL_DEVICE_NAME, arena),
        .vendor = text(device, CL_DEVICE_VENDOR, arena),
        .driver = text(device, CL_DRIVER_VERSION, arena),
        .type = type_of(device),
        .limits.work_group = NUMBER(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, size_t),
        .limits.local_bytes = NUMBER(device, CL_DEVICE_LOCAL_MEM_SIZE, cl_ulong),
        .precisions = precisions(extensions),
        .memory_bytes = NUMBER(device, CL_DEVICE_GLOBAL_MEM_SIZE, cl_ulong),
        .cache_bytes = NUMBER(device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, cl_ulong),
        .compute_units = NUMBER(device, CL_DEVICE_MAX_COMPUTE_UNITS, cl_uint),
    };

    add_architecture(&facts, device, extensions, arena);
    add_identifiers(&facts, device, extensions, arena);
    return facts;
}

static const char *explain(const struct inventory *found, const struct listed_device *devices)
{
    bool has_nvidia = false, has_gpu = false;
    struct fault ignored;

    for (cl_uint i = 0; i < found->count; i++) {
        has_nvidia |= strstr(devices[i].facts.vendor, "NVIDIA") != NULL;
        has_gpu |= devices[i].facts.type == DEVICE_GPU;
    }
    if (!has_nvidia && shared_object_open("libnvidia-opencl.so.1", NULL, &ignored))
        return "NVIDIA's OpenCL library is installed but lists no device; if its ICD file is "
               "missing, put the line libnvidia-opencl.so.1 in /etc/OpenCL/vendors/nvidia.icd";
    if (!has_gpu && found->has_idle_rusticl)
        return "Mesa's rusticl lists no device; name the GPU's driver in paramd's environment, as "
               "in RUSTICL_ENABLE=radeonsi or RUSTICL_ENABLE=iris";
    if (found->platform_count == 0)
        return "no OpenCL platform: install the GPU's OpenCL driver, or PoCL for the CPU";
    return found->count == 0 ? "an OpenCL platform is installed but has no device" : NULL;
}

void probe_list_opencl(struct worker_listing *listing, struct arena *arena)
{
    struct listed_device *devices;
    struct inventory found;

    take_inventory(&found);
    devices = arena_new(arena, found.count, sizeof(*devices));
    for (cl_uint i = 0; i < found.count; i++)
        devices[i] = (struct listed_device){ describe(found.devices[i], arena), i };
    listing->devices.items = devices;
    listing->devices.count = found.count;
    listing->note = explain(&found, devices);
}

cl_device_id probe_opencl_device(size_t index)
{
    struct inventory found;

    take_inventory(&found);
    return index < found.count ? found.devices[index] : NULL;
}
