/* paramctl lookup --call: the rows that one call would get under `paramctl run`. */
#pragma once

#include "client/paramctl/command.h"

enum exit_code lookup_call(struct invocation *invocation);
