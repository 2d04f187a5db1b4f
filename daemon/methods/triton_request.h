/* From a request's arguments to the terms of tables/triton. */
#pragma once

#include "daemon/rpc/call.h"

/* Gives a new object with the arguments that describe a question, a record or a rule. */
int triton_request_read(const struct call *call, json_t **request, struct fault *fault);

/* Adds the caller as "user", and the "node" and the "time". */
void triton_request_sign(const struct call *call, json_t *json);
