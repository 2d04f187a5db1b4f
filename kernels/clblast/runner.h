/* Runs a description's kernel as a program would reach it: through a public routine. */
#pragma once

#include "kernels/run/runner.h"

extern const struct runner clblast_runner;
