#include "proto/worker_workload.h"

#include <stdlib.h>

static double guess_cost(const struct counted_call *counted)
{
    return (double)counted->count * routine_call_guess_ms(&counted->call, false);
}

static int compare_costs(const void *a, const void *b)
{
    const double left = guess_cost(a), right = guess_cost(b);

    return (left < right) - (left > right);
}

void counted_calls_sort(struct counted_call *calls, size_t count)
{
    qsort(calls, count, sizeof(*calls), compare_costs);
}

static json_t *encode_call(const void *value)
{
    char text[CALL_TEXT_BYTES];

    return json_string(routine_call_format(value, text));
}

static int decode_call(void *value, json_t *json, const struct record_decoding *decoding)
{
    return routine_call_parse(value, json_string_value(json) ?: "", decoding->fault);
}

static const struct record_type call =
    RECORD_LEAF(struct routine_call, encode_call, decode_call, NULL);

static const struct record_field counted_fields[] = {
    RECORD_FIELD(counted_call, call, call, REQUIRED),
    RECORD_FIELD(counted_call, count, record_integer, REQUIRED),
};
static const struct record_type counted = RECORD_STRUCT(counted_call, counted_fields);
static const struct record_type counted_list = RECORD_LIST(counted);

static const char *const role_names[KNOWN_ROLE_COUNT] = { "start", "failed", "carried" };
static const struct record_type role = RECORD_ENUM(role_names, KNOWN_ROLE_COUNT);
static const struct record_field known_fields[] = {
    RECORD_FIELD(known_rows, role, role, REQUIRED),
    RECORD_FIELD(known_rows, precision, record_precision, REQUIRED),
    RECORD_FIELD(known_rows, routine, record_routine, OPTIONAL),
    RECORD_FIELD(known_rows, rows, record_row_set, REQUIRED),
};
static const struct record_type known = RECORD_STRUCT(known_rows, known_fields);
static const struct record_type known_list = RECORD_LIST(known);
static const struct record_type description_list = RECORD_LIST(loaded_description_record);

static const struct record_type number_list = RECORD_LIST(record_number);
static const struct record_field order_fields[] = {
    RECORD_FIELD(workload_order, device, worker_device_record, REQUIRED),
    RECORD_FIELD(workload_order, budget, record_number, REQUIRED),
    RECORD_FIELD(workload_order, seed, record_integer, DEFAULT),
    RECORD_FIELD(workload_order, calls, counted_list, DEFAULT),
    RECORD_FIELD(workload_order, shares, number_list, OPTIONAL),
    RECORD_FIELD(workload_order, descriptions, description_list, OPTIONAL),
    RECORD_FIELD(workload_order, known, known_list, OPTIONAL),
    RECORD_FIELD(workload_order, kernel, record_text, OPTIONAL),
    RECORD_FIELD(workload_order, trials, record_json, OPTIONAL),
    RECORD_FIELD(workload_order, is_idle, record_flag, OPTIONAL),
};
const struct record_type workload_order_record = RECORD_STRUCT(workload_order, order_fields);

static const struct record_field assist_fields[] = {
    RECORD_FIELD(workload_assist_order, search, workload_order_record, REQUIRED),
    RECORD_FIELD(workload_assist_order, version, record_text, REQUIRED),
};
const struct record_type workload_assist_order_record =
    RECORD_STRUCT(workload_assist_order, assist_fields);

static const struct record_field gain_fields[] = {
    RECORD_FIELD(call_gain, call, call, REQUIRED),
    RECORD_FIELD(call_gain, gain, record_number, REQUIRED),
};
static const struct record_type gain = RECORD_STRUCT(call_gain, gain_fields);
static const struct record_type gain_list = RECORD_LIST(gain);

static const struct record_field variant_fields[] = {
    RECORD_FIELD(workload_variant, rows, record_row_set, REQUIRED),
    RECORD_FIELD(workload_variant, calls, gain_list, REQUIRED),
};
const struct record_type workload_variant_record = RECORD_STRUCT(workload_variant, variant_fields);

static const struct record_field started_fields[] = {
    RECORD_INLINE(workload_started, search, tune_started_record, REQUIRED),
    RECORD_FIELD(workload_started, calls, record_integer, REQUIRED),
};
const struct record_type workload_started_record = RECORD_STRUCT(workload_started, started_fields);

static const struct record_field trial_fields[] = {
    RECORD_FIELD(workload_trial, kernel, record_text, REQUIRED),
    RECORD_FIELD(workload_trial, precision, record_precision, REQUIRED),
    RECORD_INLINE(workload_trial, trial, tune_trial_record, REQUIRED),
    RECORD_FIELD(workload_trial, with, record_row_set, OPTIONAL),
    RECORD_FIELD(workload_trial, routine, record_routine, OPTIONAL),
    RECORD_FIELD(workload_trial, gains, gain_list, OPTIONAL),
};
const struct record_type workload_trial_record = RECORD_STRUCT(workload_trial, trial_fields);

static const struct record_field finalist_fields[] = {
    RECORD_FIELD(finalist, kernel, record_text, REQUIRED),
    RECORD_FIELD(finalist, precision, record_precision, REQUIRED),
    RECORD_FIELD(finalist, params, record_values, REQUIRED),
    RECORD_FIELD(finalist, with, record_row_set, OPTIONAL),
};
static const struct record_type finalist = RECORD_STRUCT(finalist, finalist_fields);
static const struct record_type finalist_list = RECORD_LIST(finalist);

static const struct record_field raced_fields[] = {
    RECORD_FIELD(raced_call, call, call, REQUIRED),
    RECORD_FIELD(raced_call, count, record_integer, REQUIRED),
    RECORD_FIELD(raced_call, ms, record_number, REQUIRED),
    RECORD_FIELD(raced_call, gain, record_number, REQUIRED),
    RECORD_FIELD(raced_call, row, record_integer, OPTIONAL),
    RECORD_FIELD(raced_call, gains, number_list, DEFAULT),
};
static const struct record_type raced = RECORD_STRUCT(raced_call, raced_fields);
static const struct record_type raced_list = RECORD_LIST(raced);

static const struct record_field result_fields[] = {
    RECORD_FIELD(workload_result, improved, record_flag, REQUIRED),
    RECORD_FIELD(workload_result, inconclusive, record_text, OPTIONAL),
    RECORD_FIELD(workload_result, speedup, record_number, REQUIRED),
    RECORD_FIELD(workload_result, worst, record_number, REQUIRED),
    RECORD_FIELD(workload_result, noise, record_number, DEFAULT),
    RECORD_FIELD(workload_result, trials, record_integer, DEFAULT),
    RECORD_FIELD(workload_result, resumed, record_integer, OPTIONAL),
    RECORD_FIELD(workload_result, workers, team_shares_record, OPTIONAL),
    RECORD_FIELD(workload_result, unmeasured, record_integer, DEFAULT),
    RECORD_FIELD(workload_result, rows, finalist_list, DEFAULT),
    RECORD_FIELD(workload_result, calls, raced_list, DEFAULT),
    RECORD_FIELD(workload_result, wrong, finalist_list, OPTIONAL),
    RECORD_FIELD(workload_result, own_row, record_values, OPTIONAL),
};
const struct record_type workload_result_record = RECORD_STRUCT(workload_result, result_fields);
