/* The wrappers of the functions through which a program deals with CLBlast's rows itself. */
#include <errno.h>
#include <stdio.h>

#include "client/clblast/apply.h"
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

static void make_way(const struct interception *interception, cl_device_id id, const char *kernel,
                     int precision)
{
    const int callers_errno = errno;
    char full_name[64];

    if (!interception->is_outermost || !id || !kernel)
        return;
    snprintf(full_name, sizeof(full_name), KERNEL_PREFIX "%s", kernel);
    apply_before_override(id, clblast_precision(precision), full_name);
    errno = callers_errno;
}

INTERPOSE("CLBlastOverrideParameters", wrap_c_override, cl_device_id device, const char *kernel,
          int precision, size_t count, const char **names, const size_t *values)
{
    PASS_THROUGH(wrap_c_override, "CLBlastOverrideParameters");
    make_way(&interception, device, kernel, precision);
    return real(device, kernel, precision, count, names, values);
}

INTERPOSE(CPP_OVERRIDE, wrap_cpp_override, cl_device_id device, const struct cpp_string *kernel,
          int precision, const void *parameters)
{
    PASS_THROUGH(wrap_cpp_override, CPP_OVERRIDE);
    make_way(&interception, device, kernel->text, precision);
    return real(device, kernel, precision, parameters);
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
