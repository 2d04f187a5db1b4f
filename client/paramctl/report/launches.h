/* The report's section for one `paramctl tune -- COMMAND`: each Triton kernel's time and gain. */
#pragma once

#include <jansson.h>
#include <stdio.h>

/* `tuning` is from the `tunings` method. */
void write_launches(FILE *out, const json_t *tuning);
