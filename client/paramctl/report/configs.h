/* The report's section for a Triton record: each config's time and verdict. */
#pragma once

#include <jansson.h>
#include <stdio.h>

/* `entry` is from the `records` method. */
void write_configs(FILE *out, const json_t *entry);
