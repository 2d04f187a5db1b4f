/* From a request's arguments to the terms of tables/autotune. */
#pragma once

#include "daemon/rpc/call.h"

/* Gives a new object with the arguments that describe a question, a record or a rule. */
int triton_request_read(const struct call *call, json_t **request, struct fault *fault);

/* Whether a request that could be for any kernel is for a Triton one. A table's kernel of the same
 * name comes first. */
bool triton_request_is_meant(const struct call *call);

/* Like triton_request_read, for what people type. An installed device stands for its name, the
 * kernel may lack its prefix, "shape" is a part of "key", and "labels" are a part of "params". */
int triton_request_read_filter(const struct call *call, json_t **filter, struct fault *fault);

/* The same, where no device means the first installed one. */
int triton_request_read_subject(const struct call *call, json_t **subject, struct fault *fault);

/* Adds the caller as "user", and the "node" and the "time". */
void triton_request_sign(const struct call *call, json_t *json);
