/* A claim is one set of parameters for one device, precision and shape, with what each node that
 * chose it has measured. It is a JSON object, which starts empty. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* The row must name its node in its "about". */
void claim_add_row(json_t *claim, json_t *row);

/* Call once for a map of rival claims, when they have all of their rows. Each then has the "row"
 * that stands for it. */
void claim_settle_all(json_t *claims);

/* Whether a settled claim is to be kept in place of another, which may be NULL. */
bool claim_is_better(const json_t *claim, const json_t *other);

/* A new {"params", "labels", "nodes", "about", "gain"}. */
json_t *claim_describe(const json_t *claim);
