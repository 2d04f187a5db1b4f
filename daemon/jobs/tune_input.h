/* What a search is told before it starts. */
#pragma once

#include "daemon/state/disk_thread.h"

/* Adds to the task's input, a tune job's order: the earlier "trials", the parameters that have
 * "failed" verification, the "incumbent", and what "related" devices use. */
disk_work tune_input_add;
