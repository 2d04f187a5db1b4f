/* What a program's CLBlast calls will gain under `paramctl run`. */
#pragma once

#include "client/paramctl/command.h"

/* `subject` has the arguments that name the device and the library in a `choose` request. The times
 * are those in `result`, a search's. The gains are of the rows that the daemon now gives the
 * caller, so they allow for pins, bans and delivery. */
int call_gains_show(struct invocation *invocation, json_t *subject, json_t *result,
                    struct fault *fault);
