/* The worker stands between CLBlast and the ICD loader for a few OpenCL functions, to do what
 * CLBlast's C API cannot. rules.mk exports them. */
#pragma once

#include <CL/cl.h>

/* CLBlast files its rows under the device's platform id, and uses that id for nothing else. Giving
 * it a token in place of the id therefore selects another set of rows. NULL gives the real id. */
void hooks_set_platform(void *token);

/* The last program that CLBlast made from source, whose log says why a build failed. */
cl_program hooks_newest_program(void);

/* Until hooks_end_capture, a program whose source contains `marker` is refused and not compiled. */
void hooks_begin_capture(const char *marker);

/* The source that was refused, or NULL. The caller frees it. */
char *hooks_end_capture(void);
