/* What `paramctl tune -- COMMAND` gained in Triton's launches, as the method `tunings` lists it. */
#pragma once

#include "client/paramctl/command.h"

/* Prints the table of the tuning with this ID. Returns 1, or 0 if it has no records, or -1. */
int tunings_print(struct invocation *invocation, const char *id, struct fault *fault);

/* Appends the latest tuning of each program that ran the invocation's DEVICE and KERNEL. */
int tunings_list_latest(struct invocation *invocation, json_t *list, struct fault *fault);
