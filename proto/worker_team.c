#include "proto/worker_team.h"

static const struct record_type backend = RECORD_ENUM(backend_names, BACKEND_COUNT);
static const struct record_field order_fields[] = {
    RECORD_FIELD(team_order, command, record_text, REQUIRED),
    RECORD_FIELD(team_order, device, worker_device_record, REQUIRED),
    RECORD_FIELD(team_order, backend, backend, REQUIRED),
    RECORD_FIELD(team_order, work, record_json, REQUIRED),
};
const struct record_type team_order_record = RECORD_STRUCT(team_order, order_fields);

static const struct record_field joined_fields[] = {
    RECORD_FIELD(team_joined, node, record_text, REQUIRED),
    RECORD_FIELD(team_joined, gpu, record_text, OPTIONAL),
};
const struct record_type team_joined_record = RECORD_STRUCT(team_joined, joined_fields);

static const struct record_field candidate_fields[] = {
    RECORD_FIELD(team_candidate, id, record_integer, REQUIRED),
    RECORD_FIELD(team_candidate, variant, record_json, REQUIRED),
};
const struct record_type team_candidate_record = RECORD_STRUCT(team_candidate, candidate_fields);

static const struct record_type number_list = RECORD_LIST(record_number);
static const struct record_field outcome_fields[] = {
    RECORD_FIELD(team_outcome, id, record_integer, REQUIRED),
    RECORD_FIELD(team_outcome, verdict, record_verdict, REQUIRED),
    RECORD_FIELD(team_outcome, detail, record_text, OPTIONAL),
    RECORD_FIELD(team_outcome, figures, number_list, OPTIONAL),
    RECORD_FIELD(team_outcome, build_seconds, record_number, DEFAULT),
    RECORD_FIELD(team_outcome, run_seconds, record_number, DEFAULT),
};
const struct record_type team_outcome_record = RECORD_STRUCT(team_outcome, outcome_fields);

static const struct record_field share_fields[] = {
    RECORD_FIELD(team_share, task, record_integer, REQUIRED),
    RECORD_FIELD(team_share, node, record_text, OPTIONAL),
    RECORD_FIELD(team_share, trials, record_integer, REQUIRED),
    RECORD_FIELD(team_share, lost, record_flag, REQUIRED),
};
static const struct record_type share = RECORD_STRUCT(team_share, share_fields);
const struct record_type team_shares_record = RECORD_LIST(share);
