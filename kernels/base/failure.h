/* Why a run did not pass: a verdict on the parameters, or a fault that says nothing about them. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "tables/base/fault.h"
#include "tables/values/verdict.h"

/* Starts zeroed, so a plain fault_set on `fault` is an error without a verdict. */
struct failure {
    enum verdict verdict;
    struct fault fault;
    bool damaged; /* the device's memory or context can no longer be trusted */
    json_t *log;  /* the compiler's, or NULL */
};

#define failure_set(failure, kind, ...)                                                            \
    ((failure)->verdict = (kind), fault_set(&(failure)->fault, FAULT_INVALID, __VA_ARGS__))
#define failure_wrap(failure, ...) fault_wrap(&(failure)->fault, __VA_ARGS__)
