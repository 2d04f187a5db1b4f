#include "proto/worker_team.h"

static const struct codec backend = CODEC_ENUM(backend_names, BACKEND_COUNT);
static const struct codec_field order_fields[] = {
    CODEC_FIELD(team_order, command, codec_text, REQUIRED),
    CODEC_FIELD(team_order, device, worker_device_codec, REQUIRED),
    CODEC_FIELD(team_order, backend, backend, REQUIRED),
    CODEC_FIELD(team_order, work, codec_json, REQUIRED),
    CODEC_FIELD(team_order, setting, kernel_setting_codec, REQUIRED),
    CODEC_FIELD(team_order, calibration, codec_row_set, OPTIONAL),
};
const struct codec team_order_codec = CODEC_STRUCT(team_order, order_fields);

static const struct codec_field joined_fields[] = {
    CODEC_FIELD(team_joined, node, codec_text, REQUIRED),
    CODEC_FIELD(team_joined, gpu, codec_text, OPTIONAL),
};
const struct codec team_joined_codec = CODEC_STRUCT(team_joined, joined_fields);

static const struct codec_field case_fields[] = {
    CODEC_FIELD(team_case, call, codec_call, OPTIONAL),
    CODEC_FIELD(team_case, best, codec_number, DEFAULT),
};
static const struct codec one_case = CODEC_STRUCT(team_case, case_fields);
static const struct codec case_list = CODEC_LIST(one_case);

static const struct codec_field trial_fields[] = {
    CODEC_FIELD(team_trial, id, codec_integer, REQUIRED),
    CODEC_FIELD(team_trial, rows, codec_row_set, REQUIRED),
    CODEC_FIELD(team_trial, cases, case_list, REQUIRED),
};
const struct codec team_trial_codec = CODEC_STRUCT(team_trial, trial_fields);

static const struct codec number_list = CODEC_LIST(codec_number);
static const struct codec_field outcome_fields[] = {
    CODEC_FIELD(team_outcome, id, codec_integer, REQUIRED),
    CODEC_FIELD(team_outcome, verdict, codec_verdict, REQUIRED),
    CODEC_FIELD(team_outcome, detail, codec_text, OPTIONAL),
    CODEC_FIELD(team_outcome, times, number_list, OPTIONAL),
    CODEC_FIELD(team_outcome, build_seconds, codec_number, DEFAULT),
    CODEC_FIELD(team_outcome, run_seconds, codec_number, DEFAULT),
};
const struct codec team_outcome_codec = CODEC_STRUCT(team_outcome, outcome_fields);
