/* The tune job. The worker searches; this briefs it, stores each trial, and serves the winner. */
#pragma once

#include "daemon/jobs/queue.h"

extern const struct job_kind tune_job;
