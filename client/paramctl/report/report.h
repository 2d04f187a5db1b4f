/* The files that show searches. `path` is NULL for stdout. */
#pragma once

#include "client/paramctl/command.h"

/* `runs` are from the method `runs`, with their "trials". `records` are from `records` and
 * `tunings`, or NULL. */
enum exit_code report_write(struct invocation *invocation, json_t *runs, const json_t *records,
                            bool as_json, const char *path);

/* `json` is one such run. It can have very many trials, so this fetches them a page at a time. */
enum exit_code t4_write(json_t *json, const char *path);
