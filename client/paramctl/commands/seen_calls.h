/* The CLBlast calls that a program made under `paramctl tune`. */
#pragma once

#include <jansson.h>

/* Reads the summary file, and notes the calls that cannot be tuned. Gives a new map from the path
 * of each CLBlast to a map from each device to its `counts`, as in call_list.h. NULL if the program
 * did not use CLBlast. */
json_t *seen_calls_read(int summary);
