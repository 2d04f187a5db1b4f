/* What a search's child processes do. A request has a "task", and all but the first "params":
 *
 *   survey              gives "others", the processes on the GPU, and the library's "own_row"
 *   build               compiles
 *   check               checks at the job's shape
 *   trial   rival_ms    checks there, and gives "ms"
 *   verify              checks at every test shape
 *   race    seconds     "params" is a list, run in turns; gives each one's "ms", and the
 *                       "speedup" of the last over the first with its "noise"
 *
 * A reply has a "verdict"; unless that is "passed", also a "detail" and a fault's "code". */
#pragma once

#include "kernels/run/bench.h"

enum {
    RACE_MAX_RUNNERS = 8,
};

/* `bench` starts zeroed and is opened on first use. */
json_t *child_tasks_answer(struct bench *bench, const struct device_job *job, json_t *request);
