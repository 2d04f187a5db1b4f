/* CLBlast's routines, called as a program calls them. */
#pragma once

#include "kernels/run/call_runner.h"

extern const struct call_runner clblast_calls;
