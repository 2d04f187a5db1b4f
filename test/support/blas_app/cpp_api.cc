#include "test/support/blas_app/cpp_api.h"

#include <clblast.h>

CLBlastStatusCode cpp_saxpy(size_t n, float alpha, cl_mem x, size_t x_offset, size_t x_step,
                            cl_mem y, size_t y_offset, size_t y_step, cl_command_queue *queue,
                            cl_event *event)
{
    return static_cast<CLBlastStatusCode>(
        clblast::Axpy(n, alpha, x, x_offset, x_step, y, y_offset, y_step, queue, event));
}

CLBlastStatusCode cpp_override(cl_device_id device, const char *kernel, CLBlastPrecision precision,
                               size_t count, const char **names, const size_t *values)
{
    std::unordered_map<std::string, size_t> row;

    for (size_t i = 0; i < count; i++)
        row[names[i]] = values[i];
    return static_cast<CLBlastStatusCode>(clblast::OverrideParameters(
        device, kernel, static_cast<clblast::Precision>(precision), row));
}

void cpp_throw()
{
    throw 1;
}

int cpp_catch(void (*function)(const char *), const char *argument)
{
    try {
        function(argument);
    } catch (int thrown) {
        return thrown;
    }
    return 0;
}
