/* Loading stops at a file's first fault. This finds every required field that the file lacks. */
#pragma once

#include "tables/base/document.h"

/* Appends a sentence to `errors` for each. */
void missing_fields_list(json_t *document, const struct field *fields, const char *path,
                         json_t *errors);
