#include "client/paramctl/results.h"

#include "client/paramctl/command.h"
#include "client/paramctl/print.h"

static const struct codec_field reply_fields[] = {
    CODEC_FIELD(job_reply, job, codec_integer, OPTIONAL),
    CODEC_FIELD(job_reply, device, codec_text, REQUIRED),
    CODEC_FIELD(job_reply, kernel, codec_text, OPTIONAL),
    CODEC_FIELD(job_reply, precision, codec_text, OPTIONAL),
    CODEC_FIELD(job_reply, params, codec_values, OPTIONAL),
    CODEC_FIELD(job_reply, labels, codec_json, OPTIONAL),
    CODEC_FIELD(job_reply, entry, codec_integer, OPTIONAL),
    CODEC_FIELD(job_reply, incumbent_origin, codec_text, OPTIONAL),
    CODEC_FIELD(job_reply, not_saved, codec_text, OPTIONAL),
};
const struct codec job_reply_codec = CODEC_STRUCT(job_reply, reply_fields);

static const struct codec_field verify_fields[] = {
    CODEC_INLINE(verify_reply, job, job_reply_codec, REQUIRED),
    CODEC_INLINE(verify_reply, result, verify_result_codec, REQUIRED),
};
const struct codec verify_reply_codec = CODEC_STRUCT(verify_reply, verify_fields);

static const struct codec_field trial_fields[] = {
    CODEC_FIELD(search_trial, kernel, codec_text, OPTIONAL),
    CODEC_INLINE(search_trial, trial, tune_trial_codec, REQUIRED),
};
const struct codec search_trial_codec = CODEC_STRUCT(search_trial, trial_fields);
static const struct codec trial_list = CODEC_LIST(search_trial_codec);

static const struct codec_field started_fields[] = {
    CODEC_INLINE(workload_started, search, tune_started_codec, REQUIRED),
    CODEC_FIELD(workload_started, calls, codec_integer, OPTIONAL),
};
static const struct codec started = CODEC_STRUCT(workload_started, started_fields);

static const struct codec_field run_fields[] = {
    CODEC_FIELD(search_run, job, codec_integer, REQUIRED),
    CODEC_FIELD(search_run, time, codec_integer, REQUIRED),
    CODEC_FIELD(search_run, device, codec_text, REQUIRED),
    CODEC_FIELD(search_run, driver, codec_text, OPTIONAL),
    CODEC_FIELD(search_run, kernel, codec_text, REQUIRED),
    CODEC_FIELD(search_run, precision, codec_text, REQUIRED),
    CODEC_FIELD(search_run, outcome, codec_text, OPTIONAL),
    CODEC_FIELD(search_run, withheld, codec_integer, OPTIONAL),
    CODEC_FIELD(search_run, started, started, REQUIRED),
    CODEC_FIELD(search_run, result, codec_json, OPTIONAL),
    CODEC_FIELD(search_run, trials, trial_list, OPTIONAL),
};
static const struct codec run_codec = CODEC_STRUCT(search_run, run_fields);

bool search_run_read(struct search_run *run, json_t *json, struct arena *arena)
{
    struct fault fault;
    int r = codec_decode(&run_codec, run, json, arena, &fault);

    if (r == 0 && run->result && run->started.calls)
        r = workload_result_decode(&run->for_calls, run->result, arena, &fault);
    else if (r == 0 && run->result)
        r = tune_result_decode(&run->at_shape, run->result, arena, &fault);
    if (r < 0) {
        note("leaving out job %lld, which cannot be read: %s", (long long)run->job, fault.message);
        return false;
    }
    for (size_t i = run->trials.count; i-- > 0;) {
        const enum verdict verdict = run->trials.items[i].trial.verdict;

        if (verdict == VERDICT_PASSED)
            continue;
        run->failed++;
        run->failures[verdict].count++;
        run->failures[verdict].first = &run->trials.items[i];
    }
    return true;
}

const char *search_trial_show(const struct search_trial *listed)
{
    const char *variant = show_variant(&listed->trial.params, listed->trial.labels);

    return listed->kernel ? show_text("%s %s", listed->kernel, variant) : variant;
}
