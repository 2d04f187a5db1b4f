/* Sends the counts to the daemon. */
#pragma once

#include "client/clblast/exchange.h"

/* Counts that the daemon cannot have received are kept for the next time. */
int send_counts(struct exchange *exchange);
