/* From a request's arguments to the terms of tables/autotune. */
#pragma once

#include "daemon/rpc/rpc.h"
#include "tables/autotune/record.h"

/* Gives a new object with the arguments that describe a question, a record or a rule. */
int autotune_request_read(const struct rpc *rpc, json_t **request, struct fault *fault);

/* Like autotune_request_read, for what people type. An installed device stands for its name, the
 * kernel may lack its prefix, "shape" is a part of "key", and "labels" are a part of "params". */
int autotune_request_read_filter(const struct rpc *rpc, json_t **filter, struct fault *fault);

/* The same, where no device means the first installed one. */
int autotune_request_read_subject(const struct rpc *rpc, json_t **subject, struct fault *fault);

/* Adds the caller as "user", and the "node" and the "time". */
void autotune_request_sign(const struct rpc *rpc, json_t *json);

/* Cuts a text field to fit. A note is often an exception's text, whose length is no reason to lose
 * a record. */
void autotune_request_shorten(json_t *json, const char *field);

/* Stores `record` as the caller's own, and takes it. It may be NULL. */
void autotune_request_keep(const struct rpc *rpc, struct autotune_record *record);
