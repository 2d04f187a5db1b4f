/* A candidate is one set of parameters for one device, precision and shape, with what each node
 * that chose it has measured. It is a JSON object, which starts empty. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* The row must name its node in its "about". */
void candidate_add_row(json_t *candidate, json_t *row);

/* Call once for a map of rival candidates, when they have all of their rows. Each then has the
 * "row" that stands for it. */
void candidate_settle_all(json_t *candidates);

/* Whether a settled candidate is to be kept in place of another, which may be NULL. */
bool candidate_is_better(const json_t *candidate, const json_t *other);

/* A new {"params", "labels", "nodes", "about", "gain"}. */
json_t *candidate_describe(const json_t *candidate);
