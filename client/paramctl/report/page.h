/* The report as one HTML page that needs no other file. */
#pragma once

#include <jansson.h>
#include <stdio.h>

/* Each of `runs` is from the `runs` method, with its "trials". `records` are from the methods
 * `records` and `tunings`, and may be NULL, as may `node`. */
void write_page(FILE *out, const char *node, json_t *runs, const json_t *records);
