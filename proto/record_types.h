/* How paramd's own types are written in records. */
#pragma once

#include "proto/record.h"

extern const struct record_type record_values;      /* struct values */
extern const struct record_type record_row_set;     /* struct row_set */
extern const struct record_type record_routine;     /* const struct routine * */
extern const struct record_type record_verdict;     /* enum verdict */
extern const struct record_type record_fault_code;  /* enum fault_code */
extern const struct record_type record_device_type; /* enum device_type */
extern const struct record_type record_precision;   /* enum precision */
extern const struct record_type record_precisions;  /* unsigned, with a PRECISION_BIT for each */
