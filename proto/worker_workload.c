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

static const struct codec_field counted_fields[] = {
    CODEC_FIELD(counted_call, call, codec_call, REQUIRED),
    CODEC_FIELD(counted_call, count, codec_integer, REQUIRED),
};
static const struct codec counted = CODEC_STRUCT(counted_call, counted_fields);
static const struct codec counted_list = CODEC_LIST(counted);

static const char *const role_names[KNOWN_ROLE_COUNT] = { "start", "failed", "carried" };
static const struct codec role = CODEC_ENUM(role_names, KNOWN_ROLE_COUNT);
static const struct codec_field known_fields[] = {
    CODEC_FIELD(known_rows, role, role, REQUIRED),
    CODEC_FIELD(known_rows, precision, codec_precision, REQUIRED),
    CODEC_FIELD(known_rows, routine, codec_routine, OPTIONAL),
    CODEC_FIELD(known_rows, rows, codec_row_set, REQUIRED),
};
static const struct codec known = CODEC_STRUCT(known_rows, known_fields);
static const struct codec known_list = CODEC_LIST(known);
static const struct codec description_list = CODEC_LIST(loaded_description_codec);

static const struct codec number_list = CODEC_LIST(codec_number);
static const struct codec_field order_fields[] = {
    CODEC_FIELD(workload_order, device, worker_device_codec, REQUIRED),
    CODEC_FIELD(workload_order, budget, codec_number, REQUIRED),
    CODEC_FIELD(workload_order, seed, codec_integer, DEFAULT),
    CODEC_FIELD(workload_order, calls, counted_list, DEFAULT),
    CODEC_FIELD(workload_order, shares, number_list, OPTIONAL),
    CODEC_FIELD(workload_order, descriptions, description_list, OPTIONAL),
    CODEC_FIELD(workload_order, known, known_list, OPTIONAL),
    CODEC_FIELD(workload_order, kernel, codec_text, OPTIONAL),
    CODEC_FIELD(workload_order, trials, codec_json, OPTIONAL),
    CODEC_FIELD(workload_order, is_idle, codec_flag, OPTIONAL),
};
const struct codec workload_order_codec = CODEC_STRUCT(workload_order, order_fields);

static const struct codec_field gain_fields[] = {
    CODEC_FIELD(call_gain, call, codec_call, REQUIRED),
    CODEC_FIELD(call_gain, gain, codec_number, REQUIRED),
};
static const struct codec gain = CODEC_STRUCT(call_gain, gain_fields);
static const struct codec gain_list = CODEC_LIST(gain);

static const struct codec_field started_fields[] = {
    CODEC_INLINE(workload_started, search, tune_started_codec, REQUIRED),
    CODEC_FIELD(workload_started, calls, codec_integer, REQUIRED),
};
const struct codec workload_started_codec = CODEC_STRUCT(workload_started, started_fields);

static const struct codec_field trial_fields[] = {
    CODEC_FIELD(workload_trial, kernel, codec_text, REQUIRED),
    CODEC_FIELD(workload_trial, precision, codec_precision, REQUIRED),
    CODEC_INLINE(workload_trial, trial, tune_trial_codec, REQUIRED),
    CODEC_FIELD(workload_trial, with, codec_row_set, OPTIONAL),
    CODEC_FIELD(workload_trial, routine, codec_routine, OPTIONAL),
    CODEC_FIELD(workload_trial, gains, gain_list, OPTIONAL),
};
const struct codec workload_trial_codec = CODEC_STRUCT(workload_trial, trial_fields);

static const struct codec_field finalist_fields[] = {
    CODEC_FIELD(finalist, kernel, codec_text, REQUIRED),
    CODEC_FIELD(finalist, precision, codec_precision, REQUIRED),
    CODEC_FIELD(finalist, params, codec_values, REQUIRED),
    CODEC_FIELD(finalist, with, codec_row_set, OPTIONAL),
};
static const struct codec finalist = CODEC_STRUCT(finalist, finalist_fields);
static const struct codec finalist_list = CODEC_LIST(finalist);

static const struct codec_field raced_fields[] = {
    CODEC_FIELD(raced_call, call, codec_call, REQUIRED),
    CODEC_FIELD(raced_call, count, codec_integer, REQUIRED),
    CODEC_FIELD(raced_call, ms, codec_number, REQUIRED),
    CODEC_FIELD(raced_call, gain, codec_number, REQUIRED),
    CODEC_FIELD(raced_call, row, codec_integer, OPTIONAL),
    CODEC_FIELD(raced_call, gains, number_list, DEFAULT),
};
static const struct codec raced = CODEC_STRUCT(raced_call, raced_fields);
static const struct codec raced_list = CODEC_LIST(raced);

static const struct codec failed_call_list = CODEC_LIST(failed_call_codec);
static const struct codec_field result_fields[] = {
    CODEC_FIELD(workload_result, improved, codec_flag, REQUIRED),
    CODEC_FIELD(workload_result, inconclusive, codec_text, OPTIONAL),
    CODEC_FIELD(workload_result, speedup, codec_number, REQUIRED),
    CODEC_FIELD(workload_result, worst, codec_number, REQUIRED),
    CODEC_FIELD(workload_result, noise, codec_number, DEFAULT),
    CODEC_FIELD(workload_result, trials, codec_integer, DEFAULT),
    CODEC_FIELD(workload_result, resumed, codec_integer, OPTIONAL),
    CODEC_FIELD(workload_result, workers, team_shares_codec, OPTIONAL),
    CODEC_FIELD(workload_result, unmeasured, codec_integer, DEFAULT),
    CODEC_FIELD(workload_result, rows, finalist_list, DEFAULT),
    CODEC_FIELD(workload_result, calls, raced_list, DEFAULT),
    CODEC_FIELD(workload_result, wrong, finalist_list, OPTIONAL),
    CODEC_FIELD(workload_result, failed_calls, failed_call_list, OPTIONAL),
};
const struct codec workload_result_codec = CODEC_STRUCT(workload_result, result_fields);
