/* How paramd's own types are encoded. */
#pragma once

#include "proto/codec.h"

extern const struct codec codec_values;      /* struct values */
extern const struct codec codec_row_set;     /* struct row_set */
extern const struct codec codec_routine;     /* const struct routine * */
extern const struct codec codec_call;        /* struct routine_call */
extern const struct codec codec_verdict;     /* enum verdict */
extern const struct codec codec_fault_code;  /* enum fault_code */
extern const struct codec codec_device_type; /* enum device_type */
extern const struct codec codec_precision;   /* enum precision */
extern const struct codec codec_precisions;  /* unsigned, with a PRECISION_BIT for each */
