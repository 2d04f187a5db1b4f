/* The wrappers of the functions through which a program deals with CLBlast's rows itself. */
#include <errno.h>
#include <stdio.h>

#include "client/clblast/settings.h"
#include "client/clblast/wrapper.h"

/* The end of two mangled names: (cl_device_id, const string &, Precision, MAP<string, size_t> &).
 * With another C++ library they are not wrapped, and platform.c notices that. */
#define ROW_PARAMETERS(reference)                                                                  \
    "EP13_cl_device_idRKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEENS_9Precision"         \
    "E" reference "St13unordered_mapIS7_mSt4hashIS7_ESt8equal_toIS7_ESaISt4pairIS8_mEEE"
#define CPP_OVERRIDE "_ZN7clblast18OverrideParameters" ROW_PARAMETERS("RK")
#define CPP_RETRIEVE "_ZN7clblast18RetrieveParameters" ROW_PARAMETERS("R")
#define CPP_FILL_CACHE "_ZN7clblast9FillCacheEP13_cl_device_id"

/* The start of libstdc++'s std::string. */
struct cpp_string {
    const char *text;
};

#define PASS_THROUGH(function, symbol) BEGIN(function, symbol, NULL, PRECISION_ANY, NULL, NULL)

/* From here on, the routines that read this row run under the real platform id. */
static int note_override(const struct interception *interception, int status, cl_device_id id,
                         const char *kernel, int precision)
{
    const int librarys_errno = errno;
    struct adapted_device *device;
    char full_name[64];

    if (status != STATUS_SUCCESS || !interception->is_outermost || !clblast_found() ||
        settings()->mode == MODE_OFF)
        return status;
    snprintf(full_name, sizeof(full_name), KERNEL_PREFIX "%s", kernel);
    device = device_get(id);
    if (device)
        device->overridden[clblast_precision(precision)] |= routines_reading(full_name);
    errno = librarys_errno;
    return status;
}

INTERPOSE("CLBlastOverrideParameters", wrap_c_override, cl_device_id device, const char *kernel,
          int precision, size_t count, const char **names, const size_t *values)
{
    PASS_THROUGH(wrap_c_override, "CLBlastOverrideParameters");
    const int status = real(device, kernel, precision, count, names, values);

    return note_override(&interception, status, device, kernel, precision);
}

INTERPOSE(CPP_OVERRIDE, wrap_cpp_override, cl_device_id device, const struct cpp_string *kernel,
          int precision, const void *parameters)
{
    PASS_THROUGH(wrap_cpp_override, CPP_OVERRIDE);
    const int status = real(device, kernel, precision, parameters);

    return note_override(&interception, status, device, kernel->text, precision);
}

/* The rest change no row. They are wrapped so that platform.c does not take them for a bypass. */

INTERPOSE(CPP_RETRIEVE, wrap_cpp_retrieve, cl_device_id device, const struct cpp_string *kernel,
          int precision, void *parameters)
{
    PASS_THROUGH(wrap_cpp_retrieve, CPP_RETRIEVE);
    return real(device, kernel, precision, parameters);
}

INTERPOSE("CLBlastFillCache", wrap_c_fill_cache, cl_device_id device)
{
    PASS_THROUGH(wrap_c_fill_cache, "CLBlastFillCache");
    return real(device);
}

INTERPOSE(CPP_FILL_CACHE, wrap_cpp_fill_cache, cl_device_id device)
{
    PASS_THROUGH(wrap_cpp_fill_cache, CPP_FILL_CACHE);
    return real(device);
}
