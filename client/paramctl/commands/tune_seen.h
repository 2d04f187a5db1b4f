/* Tunes a program's CLBlast calls on the program's own CLBlast. */
#pragma once

#include "client/paramctl/command.h"

/* `libraries` is from seen_calls_read. It prints a result for each library and device. */
enum exit_code tune_seen(struct invocation *invocation, json_t *libraries, double budget);
