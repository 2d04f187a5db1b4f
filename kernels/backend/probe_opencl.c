#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/backend/probe.h"
#include "kernels/backend/shared_object.h"
#include "kernels/event.h"
#include "tables/base/document.h"
#include "tables/base/memory.h"

enum {
    MAX_PLATFORMS = 32,
    MAX_DEVICES = 256,

    /* Extensions' queries, which older headers lack. */
    DEVICE_UUID_KHR = 0x106a,
    DEVICE_PCI_BUS_INFO_KHR = 0x410f,
    DEVICE_CAPABILITY_MAJOR_NV = 0x4000,
    DEVICE_CAPABILITY_MINOR_NV = 0x4001,
    DEVICE_BOARD_NAME_AMD = 0x4038,
};

struct inventory {
    cl_uint platform_count, count;
    cl_device_id devices[MAX_DEVICES];
};

static void take_inventory(struct inventory *found)
{
    cl_platform_id platforms[MAX_PLATFORMS];

    found->count = 0;
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &found->platform_count) != CL_SUCCESS)
        found->platform_count = 0;
    for (cl_uint i = 0; i < found->platform_count && i < MAX_PLATFORMS; i++) {
        const cl_uint room = MAX_DEVICES - found->count;
        cl_uint count;

        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, room, found->devices + found->count,
                           &count) == CL_SUCCESS)
            found->count += count < room ? count : room;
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
        (json_int_t) number_;                                                                      \
    })

/* Without the padding that some drivers put around names. Empty if the driver has no answer. */
static json_t *text(cl_device_id device, cl_device_info what)
{
    size_t size = 0;
    json_t *value;
    char *bytes;

    clGetDeviceInfo(device, what, 0, NULL, &size);
    bytes = memory_new(size + 1, 1);
    query(device, what, bytes, size);
    for (size = strlen(bytes); size > 0 && bytes[size - 1] == ' '; size--)
        bytes[size - 1] = '\0';
    value = event_text(bytes + strspn(bytes, " "));
    free(bytes);
    return value;
}

static void set_unless_empty(json_t *entry, const char *field, json_t *value)
{
    if (json_string_length(value) > 0)
        json_object_set(entry, field, value);
    json_decref(value);
}

/* The same rules as CLBlast's, whose rows are filed under these names. */
static void add_architecture(json_t *entry, cl_device_id device, const char *extensions)
{
    if (strstr(extensions, "cl_nv_device_attribute_query")) {
        json_object_set_new(entry, "arch",
                            json_sprintf("SM%lld.%lld",
                                         NUMBER(device, DEVICE_CAPABILITY_MAJOR_NV, cl_uint),
                                         NUMBER(device, DEVICE_CAPABILITY_MINOR_NV, cl_uint)));
    } else if (strstr(extensions, "cl_amd_device_attribute_query")) {
        set_unless_empty(entry, "arch", text(device, CL_DEVICE_NAME));
        set_unless_empty(entry, "name", text(device, DEVICE_BOARD_NAME_AMD));
    } else if (strcmp(document_text(entry, "vendor"), "QUALCOMM") == 0) {
        set_unless_empty(entry, "arch", text(device, CL_DEVICE_OPENCL_C_VERSION));
    }
}

static void add_identifiers(json_t *entry, cl_device_id device, const char *extensions)
{
    unsigned char uuid[16];
    cl_uint pci[4];

    if (strstr(extensions, "cl_khr_device_uuid") &&
        query(device, DEVICE_UUID_KHR, uuid, sizeof(uuid)))
        json_object_set_new(entry, "uuid", probe_uuid(uuid));
    if (strstr(extensions, "cl_khr_pci_bus_info") &&
        query(device, DEVICE_PCI_BUS_INFO_KHR, pci, sizeof(pci)))
        json_object_set_new(entry, "pci",
                            json_sprintf("%04x:%02x:%02x.%x", pci[0], pci[1], pci[2], pci[3]));
}

static json_t *precisions(const char *extensions)
{
    json_t *list = strstr(extensions, "cl_khr_fp64")
                       ? json_pack("[ssss]", "single", "double", "complex-single", "complex-double")
                       : json_pack("[ss]", "single", "complex-single");
    json_auto_t *integers = json_pack("[ssss]", "i8", "i16", "i32", "i64");

    if (strstr(extensions, "cl_khr_fp16"))
        json_array_insert_new(list, 0, json_string("half"));
    json_array_extend(list, integers);
    return list;
}

static const char *type_name(json_int_t type)
{
    if (type & CL_DEVICE_TYPE_GPU)
        return "gpu";
    return type & CL_DEVICE_TYPE_CPU ? "cpu" : "accelerator";
}

static json_t *describe(cl_device_id device, int index)
{
    json_auto_t *extension_list = text(device, CL_DEVICE_EXTENSIONS);
    const char *extensions = json_string_value(extension_list);
    json_t *entry = json_pack(
        "{so so ss so si s{sI sI} so sI sI sI}", "name", text(device, CL_DEVICE_NAME), "vendor",
        text(device, CL_DEVICE_VENDOR), "type",
        type_name(NUMBER(device, CL_DEVICE_TYPE, cl_device_type)), "driver",
        text(device, CL_DRIVER_VERSION), "index", index, "limits", "work_group",
        NUMBER(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, size_t), "local_bytes",
        NUMBER(device, CL_DEVICE_LOCAL_MEM_SIZE, cl_ulong), "precisions", precisions(extensions),
        "memory_bytes", NUMBER(device, CL_DEVICE_GLOBAL_MEM_SIZE, cl_ulong), "compute_units",
        NUMBER(device, CL_DEVICE_MAX_COMPUTE_UNITS, cl_uint), "cache_bytes",
        NUMBER(device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, cl_ulong));

    add_architecture(entry, device, extensions);
    add_identifiers(entry, device, extensions);
    return entry;
}

static const char *explain(const struct inventory *found, json_t *devices)
{
    bool has_nvidia = false;
    struct fault ignored;
    json_t *device;
    size_t i;

    json_array_foreach(devices, i, device)
        has_nvidia |= strstr(document_text(device, "vendor"), "NVIDIA") != NULL;
    if (!has_nvidia && shared_object_open("libnvidia-opencl.so.1", NULL, &ignored))
        return "NVIDIA's OpenCL library is installed but lists no device; if its ICD file is "
               "missing, put the line libnvidia-opencl.so.1 in /etc/OpenCL/vendors/nvidia.icd";
    if (found->platform_count == 0)
        return "no OpenCL platform: install the GPU's OpenCL driver, or PoCL for the CPU";
    return found->count == 0 ? "an OpenCL platform is installed but has no device" : NULL;
}

json_t *probe_opencl(void)
{
    json_t *devices = json_array();
    struct inventory found;

    take_inventory(&found);
    for (cl_uint i = 0; i < found.count; i++)
        json_array_append_new(devices, describe(found.devices[i], (int)i));
    return json_pack("{so ss*}", "devices", devices, "note", explain(&found, devices));
}

cl_device_id probe_opencl_device(size_t index)
{
    struct inventory found;

    take_inventory(&found);
    return index < found.count ? found.devices[index] : NULL;
}
