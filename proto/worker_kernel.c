#include "proto/worker_kernel.h"

#include <string.h>

#include "tables/description/load.h"

static const struct record_type routine_list_type = RECORD_LIST(record_routine);
static const struct record_type values_list = RECORD_LIST(record_values);
static const struct record_type text_list = RECORD_LIST(record_text);
static const struct record_type method = RECORD_ENUM(search_method_names, SEARCH_METHOD_COUNT);

static const struct record_field description_fields[] = {
    RECORD_FIELD(loaded_description, path, record_text, REQUIRED),
    RECORD_FIELD(loaded_description, document, record_json, REQUIRED),
    RECORD_FIELD(loaded_description, source, record_bytes, OPTIONAL),
};
const struct record_type loaded_description_record =
    RECORD_STRUCT(loaded_description, description_fields);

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

static const struct record_field order_fields[] = {
    RECORD_FIELD(kernel_order, device, worker_device_record, REQUIRED),
    RECORD_FIELD(kernel_order, description, loaded_description_record, REQUIRED),
    RECORD_FIELD(kernel_order, precision, record_precision, REQUIRED),
    RECORD_FIELD(kernel_order, shape, record_values, OPTIONAL),
    RECORD_FIELD(kernel_order, runner, record_text, OPTIONAL),
    RECORD_FIELD(kernel_order, backend, record_text, OPTIONAL),
};
static const struct record_type order = RECORD_STRUCT(kernel_order, order_fields);

static const struct record_field setting_fields[] = {
    RECORD_FIELD(kernel_setting, runner, record_text, REQUIRED),
    RECORD_FIELD(kernel_setting, backend, record_text, REQUIRED),
    RECORD_FIELD(kernel_setting, version, record_text, REQUIRED),
    RECORD_FIELD(kernel_setting, shape, record_values, REQUIRED),
};
const struct record_type kernel_setting_record = RECORD_STRUCT(kernel_setting, setting_fields);

bool kernel_setting_equal(const struct kernel_setting *a, const struct kernel_setting *b)
{
    return strcmp(a->runner, b->runner) == 0 && strcmp(a->backend, b->backend) == 0 &&
           strcmp(a->version, b->version) == 0 && values_key(&a->shape) == values_key(&b->shape);
}

static const struct record_field caution_fields[] = {
    RECORD_FIELD(kernel_cautions, reference, record_text, REQUIRED),
    RECORD_FIELD(kernel_cautions, stand_in, record_flag, OPTIONAL),
    RECORD_FIELD(kernel_cautions, implausible, record_flag, OPTIONAL),
    RECORD_FIELD(kernel_cautions, warnings, text_list, OPTIONAL),
};
static const struct record_type cautions = RECORD_STRUCT(kernel_cautions, caution_fields);

static const struct record_field verify_order_fields[] = {
    RECORD_INLINE(verify_order, kernel, order, REQUIRED),
    RECORD_FIELD(verify_order, params, record_values, REQUIRED),
    RECORD_FIELD(verify_order, labels, record_json, OPTIONAL),
    RECORD_FIELD(verify_order, routines, routine_list_type, OPTIONAL),
    RECORD_FIELD(verify_order, with, record_row_set, OPTIONAL),
    RECORD_FIELD(verify_order, shares_device, record_flag, OPTIONAL),
    RECORD_FIELD(verify_order, unguarded_tests, record_integer, OPTIONAL),
    RECORD_FIELD(verify_order, control, record_integer, OPTIONAL),
    RECORD_FIELD(verify_order, failed_phase, record_text, OPTIONAL),
};
const struct record_type verify_order_record = RECORD_STRUCT(verify_order, verify_order_fields);

static const struct record_field reference_fields[] = {
    RECORD_FIELD(worker_reference, running, record_flag, REQUIRED),
};
const struct record_type worker_reference_record =
    RECORD_STRUCT(worker_reference, reference_fields);

static const struct record_field compile_fields[] = {
    RECORD_FIELD(compile_result, backend, record_text, OPTIONAL),
    RECORD_FIELD(compile_result, detail, record_text, OPTIONAL),
    RECORD_FIELD(compile_result, log, record_text, OPTIONAL),
};
const struct record_type compile_result_record = RECORD_STRUCT(compile_result, compile_fields);

static const struct record_field accuracy_fields[] = {
    RECORD_FIELD(verify_accuracy, error, record_number, REQUIRED),
    RECORD_FIELD(verify_accuracy, tolerance, record_number, DEFAULT),
    RECORD_FIELD(verify_accuracy, shapes, record_integer, REQUIRED),
};
static const struct record_type accuracy = RECORD_STRUCT(verify_accuracy, accuracy_fields);

static const struct record_field verify_result_fields[] = {
    RECORD_INLINE(verify_result, setting, kernel_setting_record, OPTIONAL),
    RECORD_FIELD(verify_result, ms, record_number, OPTIONAL),
    RECORD_FIELD(verify_result, rate, record_number, OPTIONAL),
    RECORD_FIELD(verify_result, unit, record_text, OPTIONAL),
    RECORD_INLINE(verify_result, accuracy, accuracy, OPTIONAL),
    RECORD_FIELD(verify_result, own_row, record_values, OPTIONAL),
    RECORD_FIELD(verify_result, routines, routine_list_type, OPTIONAL),
    RECORD_FIELD(verify_result, verdict, record_verdict, REQUIRED),
    RECORD_FIELD(verify_result, detail, record_text, OPTIONAL),
    RECORD_FIELD(verify_result, log, record_text, OPTIONAL),
    RECORD_INLINE(verify_result, cautions, cautions, OPTIONAL),
};
const struct record_type verify_result_record = RECORD_STRUCT(verify_result, verify_result_fields);

static const struct record_field tune_order_fields[] = {
    RECORD_INLINE(tune_order, kernel, order, REQUIRED),
    RECORD_FIELD(tune_order, budget, record_number, REQUIRED),
    RECORD_FIELD(tune_order, seed, record_integer, DEFAULT),
    RECORD_FIELD(tune_order, method, method, OPTIONAL),
    RECORD_FIELD(tune_order, most_trials, record_integer, OPTIONAL),
    RECORD_FIELD(tune_order, search_seconds, record_number, OPTIONAL),
    RECORD_FIELD(tune_order, incumbent, record_values, OPTIONAL),
    RECORD_FIELD(tune_order, incumbent_is_own, record_flag, OPTIONAL),
    RECORD_FIELD(tune_order, related, values_list, OPTIONAL),
    RECORD_FIELD(tune_order, failed, values_list, OPTIONAL),
    RECORD_FIELD(tune_order, trials, record_json, OPTIONAL),
};
const struct record_type tune_order_record = RECORD_STRUCT(tune_order, tune_order_fields);

static const struct record_field assist_fields[] = {
    RECORD_FIELD(tune_assist_order, search, tune_order_record, REQUIRED),
    RECORD_FIELD(tune_assist_order, setting, kernel_setting_record, REQUIRED),
    RECORD_FIELD(tune_assist_order, yardstick, record_values, REQUIRED),
    RECORD_FIELD(tune_assist_order, yardstick_ms, record_number, REQUIRED),
};
const struct record_type tune_assist_order_record = RECORD_STRUCT(tune_assist_order, assist_fields);

static const struct record_field variant_fields[] = {
    RECORD_FIELD(tune_variant, params, record_values, REQUIRED),
    RECORD_FIELD(tune_variant, rival_ms, record_number, REQUIRED),
};
const struct record_type tune_variant_record = RECORD_STRUCT(tune_variant, variant_fields);

static const struct record_field started_fields[] = {
    RECORD_INLINE(tune_started, setting, kernel_setting_record, REQUIRED),
    RECORD_FIELD(tune_started, unit, record_text, REQUIRED),
    RECORD_FIELD(tune_started, work, record_number, DEFAULT),
    RECORD_FIELD(tune_started, revision, record_integer, OPTIONAL),
};
const struct record_type tune_started_record = RECORD_STRUCT(tune_started, started_fields);

static const struct record_field trial_fields[] = {
    RECORD_FIELD(tune_trial, params, record_values, REQUIRED),
    RECORD_FIELD(tune_trial, labels, record_json, OPTIONAL),
    RECORD_FIELD(tune_trial, verdict, record_verdict, REQUIRED),
    RECORD_FIELD(tune_trial, seconds, record_number, DEFAULT),
    RECORD_FIELD(tune_trial, detail, record_text, OPTIONAL),
    RECORD_FIELD(tune_trial, ms, record_number, OPTIONAL),
    RECORD_FIELD(tune_trial, rate, record_number, OPTIONAL),
    RECORD_FIELD(tune_trial, implausible, record_flag, OPTIONAL),
};
const struct record_type tune_trial_record = RECORD_STRUCT(tune_trial, trial_fields);

static const struct record_field earlier_fields[] = {
    RECORD_INLINE(earlier_trial, trial, tune_trial_record, REQUIRED),
    RECORD_INLINE(earlier_trial, setting, kernel_setting_record, REQUIRED),
    RECORD_FIELD(earlier_trial, revision, record_integer, OPTIONAL),
};
const struct record_type earlier_trial_record = RECORD_STRUCT(earlier_trial, earlier_fields);

static const struct record_field standing_fields[] = {
    RECORD_FIELD(tune_standing, params, record_values, REQUIRED),
    RECORD_FIELD(tune_standing, labels, record_json, OPTIONAL),
    RECORD_FIELD(tune_standing, ms, record_number, DEFAULT),
    RECORD_FIELD(tune_standing, rate, record_number, DEFAULT),
};
static const struct record_type standing = RECORD_STRUCT(tune_standing, standing_fields);

static const struct record_field evidence_fields[] = {
    RECORD_FIELD(tune_evidence, call, record_text, REQUIRED),
    RECORD_FIELD(tune_evidence, ms, record_number, REQUIRED),
    RECORD_FIELD(tune_evidence, gain, record_number, REQUIRED),
};
static const struct record_type evidence = RECORD_STRUCT(tune_evidence, evidence_fields);

static const struct record_field tune_result_fields[] = {
    RECORD_INLINE(tune_result, started, tune_started_record, REQUIRED),
    RECORD_FIELD(tune_result, improved, record_flag, REQUIRED),
    RECORD_FIELD(tune_result, adopted, record_flag, OPTIONAL),
    RECORD_FIELD(tune_result, inconclusive, record_text, OPTIONAL),
    RECORD_FIELD(tune_result, params, record_values, REQUIRED),
    RECORD_FIELD(tune_result, labels, record_json, OPTIONAL),
    RECORD_FIELD(tune_result, before, standing, OPTIONAL),
    RECORD_FIELD(tune_result, after, standing, REQUIRED),
    RECORD_FIELD(tune_result, speedup, record_number, DEFAULT),
    RECORD_FIELD(tune_result, noise, record_number, DEFAULT),
    RECORD_FIELD(tune_result, library, evidence, OPTIONAL),
    RECORD_FIELD(tune_result, trials, record_integer, DEFAULT),
    RECORD_FIELD(tune_result, resumed, record_integer, DEFAULT),
    RECORD_FIELD(tune_result, shape_specific, record_flag, DEFAULT),
    RECORD_INLINE(tune_result, cautions, cautions, OPTIONAL),
    RECORD_FIELD(tune_result, workers, team_shares_record, OPTIONAL),
};
const struct record_type tune_result_record = RECORD_STRUCT(tune_result, tune_result_fields);
