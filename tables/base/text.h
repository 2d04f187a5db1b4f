/* Text is UTF-8 without NUL bytes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool text_is_valid(const char *bytes, size_t size);

/* Replaces each byte that is not UTF-8 with '?'. For drivers' names and logs, and for messages
 * that were cut to fit. Returns `text`. */
char *text_scrub(char *text);
void text_scrub_bytes(char *bytes, size_t size);

/* Also replaces each control or bidirectional character with '?', so that text from another user
 * can neither drive a terminal nor forge a line. Returns `text`. */
char *text_make_printable(char *text);

/* The bytes in the first character if text_make_printable would replace it, else 0. */
size_t text_control_length(const char *text);

/* The bytes in the first character if it is a space of any kind or is invisible, else 0. */
size_t text_blank_length(const char *text);

/* The same for the typographic hyphens and dashes. */
size_t text_dash_length(const char *text);
bool text_is_blank(const char *text);

/* Whether it is one word that means nothing special to a shell or among a compiler's options. */
bool text_is_plain_word(const char *text);

/* Of the C identifier or number at the start of `text`; 0 if there is none. */
size_t text_word_length(const char *text);
