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

static struct token *make_way(const struct interception *interception, cl_device_id id,
                              const char *kernel, int precision)
{
    const int callers_errno = errno;
    struct token *token;
    char full_name[64];

    if (!interception->is_outermost || !id || !kernel)
        return NULL;
    snprintf(full_name, sizeof(full_name), KERNEL_PREFIX "%s", kernel);
    token = apply_before_override(id, clblast_precision(precision), full_name);
    errno = callers_errno;
    return token;
}

/* Whether the override has just been made for the real platform id, and is now due for the token.
 */
static bool select_for_repeat(struct token *token, int status)
{
    if (!token || selection.token || status != STATUS_SUCCESS)
        return false;
    selection.token = token;
    return true;
}

INTERPOSE("CLBlastOverrideParameters", wrap_c_override, cl_device_id device, const char *kernel,
          int precision, size_t count, const char **names, const size_t *values)
{
    PASS_THROUGH(wrap_c_override, "CLBlastOverrideParameters");
    struct token *token = make_way(&interception, device, kernel, precision);
    int status;

    do
        status = real(device, kernel, precision, count, names, values);
    while (select_for_repeat(token, status));
    return status;
}

INTERPOSE(CPP_OVERRIDE, wrap_cpp_override, cl_device_id device, const struct cpp_string *kernel,
          int precision, const void *parameters)
{
    PASS_THROUGH(wrap_cpp_override, CPP_OVERRIDE);
    struct token *token = make_way(&interception, device, kernel->text, precision);
    int status;

    do
        status = real(device, kernel, precision, parameters);
    while (select_for_repeat(token, status));
    return status;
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
