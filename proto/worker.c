#include "proto/worker.h"

static const struct record_field message_fields[] = {
    RECORD_FIELD(worker_message, message, record_text, REQUIRED),
};
const struct record_type worker_message_record = RECORD_STRUCT(worker_message, message_fields);

static const struct record_field waiting_fields[] = {
    RECORD_FIELD(worker_waiting, waiting, record_flag, REQUIRED),
};
const struct record_type worker_waiting_record = RECORD_STRUCT(worker_waiting, waiting_fields);

static const struct record_field error_fields[] = {
    RECORD_FIELD(worker_error, code, record_fault_code, REQUIRED),
    RECORD_FIELD(worker_error, message, record_text, REQUIRED),
};
const struct record_type worker_error_record = RECORD_STRUCT(worker_error, error_fields);
