/* An OpenCL driver that only lists devices. Point OCL_ICD_VENDORS at it. */
#include <CL/cl_ext.h>
#include <CL/cl_icd.h>

#include "test/support/fakes/devices.h"

enum {
    MAX_DEVICES = 16,
    DEVICE_UUID = 0x106a,
};

struct object {
    const cl_icd_dispatch *dispatch;
    const json_t *json;
};

static cl_icd_dispatch dispatch;
static struct object platform = { &dispatch, NULL }, devices[MAX_DEVICES];

struct answer {
    size_t room, *size;
    void *value;
};

static cl_int give(struct answer answer, const void *bytes, size_t size)
{
    if (answer.value && answer.room < size)
        return CL_INVALID_VALUE;
    if (answer.value)
        memcpy(answer.value, bytes, size);
    if (answer.size)
        *answer.size = size;
    return CL_SUCCESS;
}

/* JSON cannot hold bytes that are not text, so '~' stands for one. */
static cl_int give_text(struct answer answer, const char *text)
{
    const cl_int status = give(answer, text, strlen(text) + 1);

    for (char *at = answer.value; status == CL_SUCCESS && at && *at; at++)
        if (*at == '~')
            *at = '\xff';
    return status;
}

static cl_int platform_info(cl_platform_id id, cl_platform_info what, size_t room, void *value,
                            size_t *size)
{
    const char *name = fake_text(fake_devices("platform"), "name");

    (void)id;
    if (what == CL_PLATFORM_NAME && *name)
        return give_text((struct answer){ room, size, value }, name);
    return give_text((struct answer){ room, size, value },
                     what == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd"
                     : what == CL_PLATFORM_VERSION  ? "OpenCL 1.2 fake"
                                                    : "Fake");
}

static cl_int device_ids(cl_platform_id id, cl_device_type type, cl_uint room, cl_device_id *ids,
                         cl_uint *count)
{
    const json_t *list = fake_devices("opencl");

    (void)id;
    (void)type;
    for (size_t i = 0; ids && i < json_array_size(list) && i < room && i < MAX_DEVICES; i++) {
        devices[i] = (struct object){ &dispatch, json_array_get(list, i) };
        ids[i] = (cl_device_id)&devices[i];
    }
    if (count)
        *count = (cl_uint)json_array_size(list);
    return json_array_size(list) ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

static cl_int device_info(cl_device_id id, cl_device_info what, size_t room, void *value,
                          size_t *size)
{
    static const struct {
        cl_device_info what;
        const char *field;
        size_t bytes; /* zero for text */
    } queries[] = {
        { CL_DEVICE_NAME, "name", 0 },
        { CL_DEVICE_VENDOR, "vendor", 0 },
        { CL_DRIVER_VERSION, "driver", 0 },
        { CL_DEVICE_EXTENSIONS, "extensions", 0 },
        { CL_DEVICE_OPENCL_C_VERSION, "c_version", 0 },
        { CL_DEVICE_BOARD_NAME_AMD, "board", 0 },
        { CL_DEVICE_TYPE, "type", sizeof(cl_device_type) },
        { CL_DEVICE_MAX_WORK_GROUP_SIZE, "work_group", sizeof(size_t) },
        { CL_DEVICE_LOCAL_MEM_SIZE, "local_bytes", sizeof(cl_ulong) },
        { CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, "major", sizeof(cl_uint) },
        { CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, "minor", sizeof(cl_uint) },
    };
    const json_t *device = ((const struct object *)id)->json;
    const struct answer answer = { room, size, value };
    unsigned char uuid[16];

    if (what == DEVICE_UUID)
        return give(answer, memset(uuid, fake_number(device, "uuid"), sizeof(uuid)), sizeof(uuid));
    for (size_t i = 0; i < sizeof(queries) / sizeof(*queries); i++) {
        const uint64_t wide = (uint64_t)fake_number(device, queries[i].field);
        const uint32_t narrow = (uint32_t)wide;

        if (queries[i].what != what)
            continue;
        if (queries[i].bytes == 0)
            return give_text(answer, fake_text(device, queries[i].field));
        return give(answer, queries[i].bytes == 4 ? (const void *)&narrow : &wide,
                    queries[i].bytes);
    }
    return CL_INVALID_VALUE;
}

static cl_int platform_ids(cl_uint room, cl_platform_id *ids, cl_uint *count)
{
    dispatch.clGetPlatformInfo = platform_info;
    dispatch.clGetDeviceIDs = device_ids;
    dispatch.clGetDeviceInfo = device_info;
    if (ids && room)
        ids[0] = (cl_platform_id)&platform;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

EXPORT void *clGetExtensionFunctionAddress(const char *func_name)
{
    if (strcmp(func_name, "clIcdGetPlatformIDsKHR") == 0)
        return platform_ids;
    return strcmp(func_name, "clGetPlatformInfo") == 0 ? platform_info : NULL;
}
