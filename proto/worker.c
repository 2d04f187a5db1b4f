#include "proto/worker.h"

static const struct codec_field message_fields[] = {
    CODEC_FIELD(worker_message, message, codec_text, REQUIRED),
};
const struct codec worker_message_codec = CODEC_STRUCT(worker_message, message_fields);

static const struct codec_field waiting_fields[] = {
    CODEC_FIELD(worker_waiting, waiting, codec_flag, REQUIRED),
};
const struct codec worker_waiting_codec = CODEC_STRUCT(worker_waiting, waiting_fields);

static const struct codec_field error_fields[] = {
    CODEC_FIELD(worker_error, code, codec_fault_code, REQUIRED),
    CODEC_FIELD(worker_error, message, codec_text, REQUIRED),
};
const struct codec worker_error_codec = CODEC_STRUCT(worker_error, error_fields);
