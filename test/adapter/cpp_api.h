/* CLBlast's C++ API behind the signatures of its C API. */
#pragma once

#include <clblast_c.h>

#ifdef __cplusplus
extern "C" {
#endif

__typeof__(CLBlastSaxpy) cpp_saxpy;
__typeof__(CLBlastOverrideParameters) cpp_override;

#ifdef __cplusplus
}
#endif
