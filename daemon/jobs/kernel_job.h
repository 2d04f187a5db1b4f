/* What the jobs that run one kernel, verify and tune, have in common. */
#pragma once

#include "daemon/jobs/queue.h"
#include "proto/worker_kernel.h"

/* The verdict on one run of a variant, in the form that state_save_verdicts takes. */
json_t *kernel_job_verdict(const struct job *job, const struct kernel_order *order,
                           const struct kernel_setting *setting, const struct tune_trial *run);

/* Saves the verdict that is the task's input. */
disk_work kernel_job_save_verdict;

/* The start of a reply: "kernel", "device" and "precision". */
json_t *kernel_job_reply(const char *kernel, const struct kernel_order *order);

/* Adds "not_saved" to a reply or an event, if the task has failed. */
void kernel_job_note_unsaved(json_t *fields, const struct disk_task *task);
