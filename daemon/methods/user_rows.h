/* The part of `forget` that removes the caller's own rows. */
#pragma once

#include "daemon/state/disk_thread.h"

/* Gives the input for user_rows_forget, or NULL if the request is only for Triton's records. */
int user_rows_read_filter(const struct rpc *rpc, json_t **filter, struct fault *fault);

/* If it removes any, it adds their number to the task's result. */
disk_work user_rows_forget;
