/* Brings a node and the store to agree on an owner's text: a record, a kernel's launch records, or
 * what has been forgotten. The node takes in what the store has, and offers whatever it can add. */
#pragma once

#include "daemon/fleet/errand.h"

/* Exchanges the errand's name, and ends it. */
void exchange_begin(struct errand *errand);

/* The start of any errand that fetches: asks what its owner has had forgotten. `next` must pass the
 * reply's value to the second. */
void exchange_ask_forgotten(struct errand *errand, errand_step *next);
void exchange_take_forgotten(struct errand *errand, int value);
