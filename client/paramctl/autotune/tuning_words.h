/* How the table and the report both word a tuning of Triton's launches. The texts last as those of
 * print.h do. */
#pragma once

#include <jansson.h>

/* "1.25", or "-" if the field is absent. */
const char *tuning_show_ratio(const json_t *json, const char *field);

/* A kernel's winner, how many it has, or why it has none. */
const char *tuning_show_setting(const json_t *kernel);
const char *tuning_show_overall(const json_t *tuning);

/* A new list of sentences, one for each setting that crashed or hung. */
json_t *tuning_list_crashes(const json_t *tuning);
