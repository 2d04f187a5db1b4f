#include "proto/worker_team.h"

static const struct codec backend = CODEC_ENUM(backend_names, BACKEND_COUNT);
static const struct codec_field order_fields[] = {
    CODEC_FIELD(team_order, command, codec_text, REQUIRED),
    CODEC_FIELD(team_order, device, worker_device_codec, REQUIRED),
    CODEC_FIELD(team_order, backend, backend, REQUIRED),
    CODEC_FIELD(team_order, work, codec_json, REQUIRED),
};
const struct codec team_order_codec = CODEC_STRUCT(team_order, order_fields);

static const struct codec_field joined_fields[] = {
    CODEC_FIELD(team_joined, node, codec_text, REQUIRED),
    CODEC_FIELD(team_joined, gpu, codec_text, OPTIONAL),
};
const struct codec team_joined_codec = CODEC_STRUCT(team_joined, joined_fields);

static const struct codec_field candidate_fields[] = {
    CODEC_FIELD(team_candidate, id, codec_integer, REQUIRED),
    CODEC_FIELD(team_candidate, variant, codec_json, REQUIRED),
};
const struct codec team_candidate_codec = CODEC_STRUCT(team_candidate, candidate_fields);

static const struct codec number_list = CODEC_LIST(codec_number);
static const struct codec_field outcome_fields[] = {
    CODEC_FIELD(team_outcome, id, codec_integer, REQUIRED),
    CODEC_FIELD(team_outcome, verdict, codec_verdict, REQUIRED),
    CODEC_FIELD(team_outcome, detail, codec_text, OPTIONAL),
    CODEC_FIELD(team_outcome, figures, number_list, OPTIONAL),
    CODEC_FIELD(team_outcome, build_seconds, codec_number, DEFAULT),
    CODEC_FIELD(team_outcome, run_seconds, codec_number, DEFAULT),
};
const struct codec team_outcome_codec = CODEC_STRUCT(team_outcome, outcome_fields);

static const struct codec_field share_fields[] = {
    CODEC_FIELD(team_share, task, codec_integer, REQUIRED),
    CODEC_FIELD(team_share, node, codec_text, OPTIONAL),
    CODEC_FIELD(team_share, trials, codec_integer, REQUIRED),
    CODEC_FIELD(team_share, lost, codec_flag, REQUIRED),
};
static const struct codec share = CODEC_STRUCT(team_share, share_fields);
const struct codec team_shares_codec = CODEC_LIST(share);
