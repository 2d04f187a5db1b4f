#include "daemon/jobs/kernel_job.h"

#include "tables/description/verdict_key.h"

json_t *kernel_job_reply(const char *kernel, const struct kernel_order *order)
{
    return json_pack("{ss ss ss}", "kernel", kernel, "device", order->device.facts.name,
                     "precision", precision_name(order->precision));
}

json_t *kernel_job_verdict(const struct job *job, const struct kernel_order *order,
                           const struct kernel_setting *setting, const struct tune_trial *run)
{
    json_t *verdict = kernel_job_reply(job->kernel, order), *params = values_to_json(&run->params);

    verdict_key_hash_labels(params, run->labels);
    json_object_update_new(
        verdict,
        json_pack("{sI ss ss ss ss so ss}", "time", (json_int_t)time(NULL), "driver",
                  worker_device_driver(&job->device, setting->backend) ?: "", "runner",
                  setting->runner, "backend", setting->backend, "version", setting->version,
                  "params", params, "verdict", verdict_names[run->verdict]));
    if (run->detail)
        json_object_set_new(verdict, "detail", codec_encode(&codec_text, &run->detail));
    if (order->shape.count > 0)
        json_object_set_new(verdict, "asked_shape", values_to_json(&order->shape));
    if (order->whole_shape.count > 0)
        json_object_set_new(verdict, "whole_shape", values_to_json(&order->whole_shape));
    return verdict;
}

int kernel_job_save_verdict(struct disk_thread *disk, struct disk_task *task)
{
    json_auto_t *verdicts = json_pack("[O]", task->input);

    return state_save_verdicts(&disk->state, verdicts, &task->fault);
}

void kernel_job_note_unsaved(json_t *fields, const struct disk_task *task)
{
    if (task->status < 0)
        json_object_set_new(fields, "not_saved", json_string_nocheck(task->fault.message));
}
