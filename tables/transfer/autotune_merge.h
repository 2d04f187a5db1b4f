/* Merges the "triton" parts of many nodes' exports. The result is the same in any order.
 *
 * Every ban is kept, and the newest pin for each scope. The records for one question become one, in
 * which a config is wrong if it was on any node, and else has its best outcome. Launch records are
 * pooled by launch_merge.h. */
#pragma once

#include <jansson.h>

/* `merged` has been filled by autotune_rows_add_by_slot. Returns the merged part, or NULL if it is
 * empty. Conflicts are as in merge.h, with a "key" in place of a shape. A choice in one has
 * "params", "nodes", and "wrong" if some node found it so. Its records may be packed. It adds the
 * configs that their records had no room for to the count. */
json_t *autotune_merge_finish(json_t *merged, json_t *conflicts, size_t *configs_left_out);

/* For the items of one slot, which are to replace the `earlier` ones, or NULL. Whatever those found
 * wrong stays wrong. Returns how many configs that changes, and counts as above. Launch records
 * keep their earlier losses too, but add nothing to the result. */
size_t autotune_merge_keep_wrong(json_t *items, json_t *earlier, size_t *configs_left_out);
