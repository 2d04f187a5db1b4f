/* CLBlast asks for the binary of each program that it builds, to use it in other contexts. To give
 * one, PoCL compiles every kernel in the program, which for GEMM takes up to half a minute. So
 * CLBlast gets the source in place of a binary, and only the kernels that run are compiled. */
#include <CL/cl_icd.h>

#define EXPORTED __attribute__((visibility("default")))

/* Each of CLBlast's programs is for one device. */
EXPORTED cl_int clGetProgramInfo(cl_program program, cl_program_info param_name,
                                 size_t param_value_size, void *param_value,
                                 size_t *param_value_size_ret)
{
    const cl_api_clGetProgramInfo get_info = (*(cl_icd_dispatch **)program)->clGetProgramInfo;
    size_t length;

    if (param_name == CL_PROGRAM_BINARY_SIZES)
        return get_info(program, CL_PROGRAM_SOURCE, 0, NULL, param_value);
    if (param_name == CL_PROGRAM_BINARIES)
        return get_info(program, CL_PROGRAM_SOURCE, 0, NULL, &length)
                   ?: get_info(program, CL_PROGRAM_SOURCE, length, *(char **)param_value, NULL);
    return get_info(program, param_name, param_value_size, param_value, param_value_size_ret);
}

EXPORTED cl_program clCreateProgramWithBinary(cl_context context, cl_uint num_devices,
                                              const cl_device_id *device_list,
                                              const size_t *lengths, const unsigned char **binaries,
                                              cl_int *binary_status, cl_int *errcode_ret)
{
    (void)num_devices, (void)device_list, (void)lengths;
    *binary_status = CL_SUCCESS;
    return clCreateProgramWithSource(context, 1, (const char **)binaries, NULL, errcode_ret);
}
