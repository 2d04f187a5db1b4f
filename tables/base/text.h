/* Strings on the wire are UTF-8 without NUL bytes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool text_is_valid(const char *bytes, size_t size);

/* Replaces each byte that is not UTF-8 with '?'. For drivers' names and logs, and for messages
 * that were cut to fit. Returns `text`. */
char *text_scrub(char *text);
void text_scrub_bytes(char *bytes, size_t size);
