#pragma once

#include "client/clblast/token.h"

/* The program has reached CLBlast without passing a wrapper. The first time, this makes the real
 * overrides that paramd_clblast_apply would, before the program can make any of its own. */
void apply_after_bypass(cl_device_id id);

/* The program is about to override the kernel, which has its full name. The routines that read it
 * get no more plans, but keep the rows of their other kernels that hold for every call. Returns the
 * token of those, under which the override must be made too, or NULL. */
struct token *apply_before_override(cl_device_id id, enum precision precision, const char *kernel);
