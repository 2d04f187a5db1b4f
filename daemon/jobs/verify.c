#include "daemon/jobs/verify.h"

#include "tables/base/document.h"

json_t *verify_result(const json_t *order, json_t *fields)
{
    json_t *result =
        json_pack("{sO sO sO sO}", "kernel", json_object_get(order, "kernel"), "device",
                  json_object_get(json_object_get(order, "device"), "name"), "precision",
                  json_object_get(order, "precision"), "params", json_object_get(order, "params"));

    json_object_update_new(result, fields);
    return result;
}

static int save_verdict(struct disk_thread *disk, struct disk_task *task)
{
    json_auto_t *verdicts = json_pack("[O]", task->input);

    return state_save_verdicts(&disk->state, verdicts, &task->fault);
}

static void after_saving(struct disk_task *task)
{
    struct job *job = task->context;

    if (task->status < 0)
        json_object_set_new(job->result, "not_saved", json_string_nocheck(task->fault.message));
    job_finish(job, document_text(task->input, "verdict"), NULL);
}

static bool on_event(struct job *job, const char *name, json_t *event)
{
    const bool is_reference = strcmp(name, "reference") == 0;

    if (is_reference)
        job->is_in_reference = json_is_true(json_object_get(event, "running"));
    return is_reference;
}

static json_t *describe_death(const struct job *job, enum worker_end end, const struct fault *fault)
{
    if (job->is_in_reference)
        return json_pack("{ss so}", "verdict", "unsupported", "detail",
                         json_sprintf("the reference failed: %s", fault->message));
    return json_pack("{ss ss}", "verdict", end == WORKER_CRASHED ? "crashed" : "timeout", "detail",
                     fault->message);
}

static void on_end(struct job *job, enum worker_end end, json_t *result, const struct fault *fault)
{
    const bool is_kernel_death = job->started && (end == WORKER_CRASHED || end == WORKER_TIMED_OUT);
    const char *verdict;
    struct disk_task *task;

    if (!result && !is_kernel_death) {
        job_finish(job, end == WORKER_STOPPED ? "cancelled" : "failed", fault);
        return;
    }
    job->result = verify_result(job->order, json_incref(result) ?: describe_death(job, end, fault));
    json_object_update_missing(job->result, job->started);
    verdict = document_text(job->result, "verdict") ?: "unsupported";
    if (!job->started || strcmp(verdict, "unsupported") == 0) {
        job_finish(job, verdict, NULL);
        return;
    }
    task = disk_task_new(save_verdict, job_record(job));
    json_object_update_missing(task->input, job->result);
    task->done = after_saving;
    task->context = job;
    disk_submit(job->jobs->disk, task);
}

const struct job_kind verify_job = { "verify", job_launch, on_event, on_end };
