#include "proto/worker_kernel.h"

#include <string.h>

#include "tables/description/load.h"

static const struct codec routine_list_type = CODEC_LIST(codec_routine);
static const struct codec values_list = CODEC_LIST(codec_values);
static const struct codec text_list = CODEC_LIST(codec_text);
static const struct codec method = CODEC_ENUM(search_method_names, SEARCH_METHOD_COUNT);

static const struct codec_field description_fields[] = {
    CODEC_FIELD(loaded_description, path, codec_text, REQUIRED),
    CODEC_FIELD(loaded_description, document, codec_json, REQUIRED),
    CODEC_FIELD(loaded_description, source, codec_bytes, OPTIONAL),
};
const struct codec loaded_description_codec = CODEC_STRUCT(loaded_description, description_fields);

struct loaded_description loaded_description_of(const struct description *description)
{
    return (struct loaded_description){ description->path, description->document,
                                        description->source ? description->source->text : NULL };
}

int loaded_description_parse(struct description **out, const struct loaded_description *loaded,
                             struct fault *fault)
{
    return description_restore(out, loaded->path, loaded->document, loaded->source, fault);
}

static const struct codec_field order_fields[] = {
    CODEC_FIELD(kernel_order, device, worker_device_codec, REQUIRED),
    CODEC_FIELD(kernel_order, description, loaded_description_codec, REQUIRED),
    CODEC_FIELD(kernel_order, precision, codec_precision, REQUIRED),
    CODEC_FIELD(kernel_order, shape, codec_values, OPTIONAL),
    CODEC_FIELD(kernel_order, whole_shape, codec_values, OPTIONAL),
    CODEC_FIELD(kernel_order, runner, codec_text, OPTIONAL),
    CODEC_FIELD(kernel_order, backend, codec_text, OPTIONAL),
};
static const struct codec order = CODEC_STRUCT(kernel_order, order_fields);

/* The version is first, since the reply for a check that never ran has only the next two. */
static const struct codec_field setting_fields[] = {
    CODEC_FIELD(kernel_setting, version, codec_text, REQUIRED),
    CODEC_FIELD(kernel_setting, runner, codec_text, REQUIRED),
    CODEC_FIELD(kernel_setting, backend, codec_text, REQUIRED),
    CODEC_FIELD(kernel_setting, shape, codec_values, REQUIRED),
};
const struct codec kernel_setting_codec = CODEC_STRUCT(kernel_setting, setting_fields);

bool kernel_setting_equal(const struct kernel_setting *a, const struct kernel_setting *b)
{
    return strcmp(a->runner, b->runner) == 0 && strcmp(a->backend, b->backend) == 0 &&
           strcmp(a->version, b->version) == 0 && values_key(&a->shape) == values_key(&b->shape);
}

static const struct codec_field warning_fields[] = {
    CODEC_FIELD(kernel_warnings, reference, codec_text, REQUIRED),
    CODEC_FIELD(kernel_warnings, stand_in, codec_flag, OPTIONAL),
    CODEC_FIELD(kernel_warnings, implausible, codec_flag, OPTIONAL),
    CODEC_FIELD_AS("warnings", kernel_warnings, texts, text_list, OPTIONAL),
};
static const struct codec warnings = CODEC_STRUCT(kernel_warnings, warning_fields);

static const struct codec_field failed_call_fields[] = {
    CODEC_FIELD(failed_call, call, codec_call, REQUIRED),
    CODEC_FIELD(failed_call, with, codec_row_set, OPTIONAL),
};
const struct codec failed_call_codec = CODEC_STRUCT(failed_call, failed_call_fields);

static const struct codec_field verify_order_fields[] = {
    CODEC_INLINE(verify_order, kernel, order, REQUIRED),
    CODEC_FIELD(verify_order, params, codec_values, REQUIRED),
    CODEC_FIELD(verify_order, labels, codec_json, OPTIONAL),
    CODEC_FIELD(verify_order, routines, routine_list_type, OPTIONAL),
    CODEC_FIELD(verify_order, with, codec_row_set, OPTIONAL),
    CODEC_FIELD(verify_order, failed_call, failed_call_codec, OPTIONAL),
    CODEC_FIELD(verify_order, shares_device, codec_flag, OPTIONAL),
    CODEC_FIELD(verify_order, unguarded_tests, codec_integer, OPTIONAL),
    CODEC_FIELD(verify_order, control, codec_integer, OPTIONAL),
    CODEC_FIELD(verify_order, failed_phase, codec_text, OPTIONAL),
};
const struct codec verify_order_codec = CODEC_STRUCT(verify_order, verify_order_fields);

static const struct codec_field reference_fields[] = {
    CODEC_FIELD(worker_reference, running, codec_flag, REQUIRED),
};
const struct codec worker_reference_codec = CODEC_STRUCT(worker_reference, reference_fields);

static const struct codec_field compile_fields[] = {
    CODEC_FIELD(compile_result, backend, codec_text, OPTIONAL),
    CODEC_FIELD(compile_result, detail, codec_text, OPTIONAL),
    CODEC_FIELD(compile_result, log, codec_text, OPTIONAL),
};
const struct codec compile_result_codec = CODEC_STRUCT(compile_result, compile_fields);

static const struct codec_field accuracy_fields[] = {
    CODEC_FIELD(verify_accuracy, error, codec_number, REQUIRED),
    CODEC_FIELD(verify_accuracy, tolerance, codec_number, DEFAULT),
    CODEC_FIELD(verify_accuracy, shapes, codec_integer, REQUIRED),
};
static const struct codec accuracy = CODEC_STRUCT(verify_accuracy, accuracy_fields);

static const struct codec_field verify_result_fields[] = {
    CODEC_INLINE(verify_result, setting, kernel_setting_codec, OPTIONAL),
    CODEC_FIELD(verify_result, ms, codec_number, OPTIONAL),
    CODEC_FIELD(verify_result, rate, codec_number, OPTIONAL),
    CODEC_FIELD(verify_result, unit, codec_text, OPTIONAL),
    CODEC_INLINE(verify_result, accuracy, accuracy, OPTIONAL),
    CODEC_FIELD(verify_result, own_row, codec_values, OPTIONAL),
    CODEC_FIELD(verify_result, routines, routine_list_type, OPTIONAL),
    CODEC_FIELD(verify_result, verdict, codec_verdict, REQUIRED),
    CODEC_FIELD(verify_result, detail, codec_text, OPTIONAL),
    CODEC_FIELD(verify_result, log, codec_text, OPTIONAL),
    CODEC_INLINE(verify_result, warnings, warnings, OPTIONAL),
};
const struct codec verify_result_codec = CODEC_STRUCT(verify_result, verify_result_fields);

static const struct codec_field tune_order_fields[] = {
    CODEC_INLINE(tune_order, kernel, order, REQUIRED),
    CODEC_FIELD(tune_order, budget, codec_number, REQUIRED),
    CODEC_FIELD(tune_order, seed, codec_integer, DEFAULT),
    CODEC_FIELD(tune_order, method, method, OPTIONAL),
    CODEC_FIELD(tune_order, most_trials, codec_integer, OPTIONAL),
    CODEC_FIELD(tune_order, search_seconds, codec_number, OPTIONAL),
    CODEC_FIELD(tune_order, incumbent, codec_values, OPTIONAL),
    CODEC_FIELD(tune_order, incumbent_is_own, codec_flag, OPTIONAL),
    CODEC_FIELD(tune_order, related, values_list, OPTIONAL),
    CODEC_FIELD(tune_order, failed, values_list, OPTIONAL),
    CODEC_FIELD(tune_order, trials, codec_json, OPTIONAL),
};
const struct codec tune_order_codec = CODEC_STRUCT(tune_order, tune_order_fields);

static const struct codec_field started_fields[] = {
    CODEC_INLINE(tune_started, setting, kernel_setting_codec, REQUIRED),
    CODEC_FIELD(tune_started, unit, codec_text, REQUIRED),
    CODEC_FIELD(tune_started, work, codec_number, DEFAULT),
    CODEC_FIELD(tune_started, revision, codec_integer, OPTIONAL),
};
const struct codec tune_started_codec = CODEC_STRUCT(tune_started, started_fields);

static const struct codec_field trial_fields[] = {
    CODEC_FIELD(tune_trial, params, codec_values, REQUIRED),
    CODEC_FIELD(tune_trial, labels, codec_json, OPTIONAL),
    CODEC_FIELD(tune_trial, verdict, codec_verdict, REQUIRED),
    CODEC_FIELD(tune_trial, seconds, codec_number, DEFAULT),
    CODEC_FIELD(tune_trial, detail, codec_text, OPTIONAL),
    CODEC_FIELD(tune_trial, ms, codec_number, OPTIONAL),
    CODEC_FIELD(tune_trial, rate, codec_number, OPTIONAL),
    CODEC_FIELD(tune_trial, implausible, codec_flag, OPTIONAL),
};
const struct codec tune_trial_codec = CODEC_STRUCT(tune_trial, trial_fields);

static const struct codec_field earlier_fields[] = {
    CODEC_INLINE(earlier_trial, trial, tune_trial_codec, REQUIRED),
    CODEC_INLINE(earlier_trial, setting, kernel_setting_codec, REQUIRED),
    CODEC_FIELD(earlier_trial, revision, codec_integer, OPTIONAL),
};
const struct codec earlier_trial_codec = CODEC_STRUCT(earlier_trial, earlier_fields);

static const struct codec_field standing_fields[] = {
    CODEC_FIELD(tune_standing, params, codec_values, REQUIRED),
    CODEC_FIELD(tune_standing, labels, codec_json, OPTIONAL),
    CODEC_FIELD(tune_standing, ms, codec_number, DEFAULT),
    CODEC_FIELD(tune_standing, rate, codec_number, DEFAULT),
};
static const struct codec standing = CODEC_STRUCT(tune_standing, standing_fields);

static const struct codec_field evidence_fields[] = {
    CODEC_FIELD(tune_evidence, call, codec_text, REQUIRED),
    CODEC_FIELD(tune_evidence, ms, codec_number, REQUIRED),
    CODEC_FIELD(tune_evidence, gain, codec_number, REQUIRED),
};
static const struct codec evidence = CODEC_STRUCT(tune_evidence, evidence_fields);

static const struct codec_field share_fields[] = {
    CODEC_FIELD(team_share, task, codec_integer, REQUIRED),
    CODEC_FIELD(team_share, node, codec_text, OPTIONAL),
    CODEC_FIELD(team_share, trials, codec_integer, REQUIRED),
    CODEC_FIELD(team_share, lost, codec_flag, REQUIRED),
};
static const struct codec share = CODEC_STRUCT(team_share, share_fields);
const struct codec team_shares_codec = CODEC_LIST(share);

static const struct codec_field tune_result_fields[] = {
    CODEC_INLINE(tune_result, started, tune_started_codec, REQUIRED),
    CODEC_FIELD(tune_result, improved, codec_flag, REQUIRED),
    CODEC_FIELD(tune_result, adopted, codec_flag, OPTIONAL),
    CODEC_FIELD(tune_result, inconclusive, codec_text, OPTIONAL),
    CODEC_FIELD(tune_result, params, codec_values, REQUIRED),
    CODEC_FIELD(tune_result, labels, codec_json, OPTIONAL),
    CODEC_FIELD(tune_result, before, standing, OPTIONAL),
    CODEC_FIELD(tune_result, after, standing, REQUIRED),
    CODEC_FIELD(tune_result, speedup, codec_number, DEFAULT),
    CODEC_FIELD(tune_result, noise, codec_number, DEFAULT),
    CODEC_FIELD(tune_result, library, evidence, OPTIONAL),
    CODEC_FIELD(tune_result, trials, codec_integer, DEFAULT),
    CODEC_FIELD(tune_result, resumed, codec_integer, DEFAULT),
    CODEC_FIELD(tune_result, shape_specific, codec_flag, DEFAULT),
    CODEC_INLINE(tune_result, warnings, warnings, OPTIONAL),
    CODEC_FIELD(tune_result, workers, team_shares_codec, OPTIONAL),
};
const struct codec tune_result_codec = CODEC_STRUCT(tune_result, tune_result_fields);
