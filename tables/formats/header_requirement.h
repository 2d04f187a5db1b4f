/* A row's "requires" as C, for the header that `paramctl export` writes. */
#pragma once

#include <jansson.h>
#include <stdio.h>

/* Writes " RULE &&" for each rule. It calls the functions of header_lookup.inc, with the variables
 * `shape`, `row` and `ok`. `json` may be NULL. One that is not valid is never met. */
void header_write_requirement(FILE *out, json_t *json);
