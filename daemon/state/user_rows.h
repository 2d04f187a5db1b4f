/* The winners that users found for their own programs' calls, and bans of the rows that they found
 * wrong. Each owner has a table file in the state directory, which stays out of the catalog, so
 * that it reaches only that owner's plans. For the disk thread. */
#pragma once

#include "tables/rows/layers.h"

void user_rows_init(struct layers *files, const char *state_directory);

/* As layers_scan. */
bool user_rows_scan(struct layers *files, bool reread_all);

/* Fills in a map from owners to their files, for user_rows_find. */
void user_rows_index(const struct layers *files, struct map *index);

/* NULL if the owner has none. */
const struct table_file *user_rows_find(const struct map *index, const char *owner);

/* Adds the owner's winners and bans to two lists, which may be one, each as {"kernel", "row"}. A
 * ban's row is an item of "revoked", with a "reason". */
int user_rows_read(const struct layers *files, const char *owner, json_t *winners, json_t *bans,
                   struct fault *fault);

/* Replaces both, unless one is bad. They are served after the next scan. */
int user_rows_write(const struct layers *files, const char *owner, const json_t *entries,
                    struct fault *fault);
