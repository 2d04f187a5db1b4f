/* The table that `paramctl run --summary` ends with. */
#pragma once

/* Makes the file for the adapters' entries, and names it in the environment. Returns its
 * descriptor, or -1 with errno set. */
int run_summary_open(void);

/* Adds up the entries, and prints them. An outer `run --summary` gets them too. */
void run_summary_print(int file);
