/* Output for people. Names come from drivers, files and other users, so control characters in them
 * never reach the terminal. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "tables/base/memory.h"
#include "tables/values/values.h"

/* One line, and its newline. */
__attribute__((format(printf, 2, 3))) void print_line(FILE *to, const char *format, ...);

/* print_json is one line; print_json_part leaves the line open. */
void print_json(json_t *value);
void print_json_part(json_t *value);

/* Aligned columns. Add the cells row by row; a zeroed grid is empty. */
struct grid {
    const char *headings; /* separated by '|'; a leading '>' aligns a column to the right */
    char **cells;
    size_t count;
};

__attribute__((format(printf, 2, 3))) void grid_add(struct grid *grid, const char *format, ...);

/* Adds these text fields of `object`, with "-" for a missing one. The list ends with NULL. */
__attribute__((sentinel)) void grid_add_fields(struct grid *grid, const json_t *object, ...);

/* Prints the grid if it has any rows, and empties it. */
void grid_print(struct grid *grid);

/* These return text that lasts for the next few calls of any of them. */
__attribute__((format(printf, 1, 2))) const char *show_text(const char *format, ...);
const char *show_variant(const struct values *params, json_t *labels); /* "A=1 mode=fast" */
const char *show_values(json_t *values);                               /* "A=1 B=2" */
const char *show_config(json_t *values);                               /* Triton's: "A=1,B=true" */
const char *show_words(char **words); /* "a b", from a list that ends with NULL */
const char *show_list(json_t *texts, const char *between);        /* "a, b" */
const char *show_digits(const char *digits);                      /* "3,097,748" */
const char *show_count(json_int_t count);                         /* the same */
const char *show_amount(json_int_t count, const char *noun);      /* "1 row", "2,000 rows" */
const char *show_entries(json_int_t count);                       /* "1 entry", "2 entries" */
const char *show_time(json_int_t seconds);                        /* "2026-01-31 12:00:00" */
const char *show_seconds(double seconds);                         /* "1.2 ms", "3.0 h" */
const char *show_user(const json_t *item);                        /* its "user" */
const char *show_row_devices(const json_t *row);                  /* whom a table's row is for */
const char *show_params(const json_t *owner);                     /* its "params" and "labels" */
const char *show_row_params(const json_t *row);                   /* "NB=4 at m=3 n=1024" */
const char *show_speed(double ms, double rate, const char *unit); /* "2,932 GB/s" */
