/* `paramctl lookup` for a Triton kernel. */
#pragma once

#include "client/paramctl/command.h"

enum exit_code answer_print(const struct invocation *invocation, json_t *answer);
