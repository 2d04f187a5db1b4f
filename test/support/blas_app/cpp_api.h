/* CLBlast's C++ API behind the signatures of its C API. */
#pragma once

#include <clblast_c.h>

#ifdef __cplusplus
extern "C" {
#endif

__typeof__(CLBlastSaxpy) cpp_saxpy;
__typeof__(CLBlastOverrideParameters) cpp_override;

void cpp_throw(void);

/* Returns 1 if the function ended with cpp_throw. */
int cpp_catch(void (*function)(const char *), const char *argument);

#ifdef __cplusplus
}
#endif
