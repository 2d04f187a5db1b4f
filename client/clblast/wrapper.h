/* Macros that define a function to stand in front of one of CLBlast's. */
#pragma once

#include <sys/param.h>

#include "client/clblast/interception.h"
#include "client/clblast/interpose.h"
#include "client/clblast/signatures.h"

/* Three readings of a list from signatures.h. Every item brings a comma before it. */
#define AS_PARAMETER(type, name) , type name
#define AS_ARGUMENT(type, name) , name
#define AS_NOTHING(type, name)
#define AFTER_COMMA(...) WITHOUT_FIRST(__VA_ARGS__)
#define WITHOUT_FIRST(first, ...) __VA_ARGS__

#define PARAMETERS(LIST, T) AFTER_COMMA(LIST(AS_PARAMETER, AS_PARAMETER, T))
#define ARGUMENTS(LIST) AFTER_COMMA(LIST(AS_ARGUMENT, AS_ARGUMENT, void))
#define KEY(LIST) ((const size_t[]){ AFTER_COMMA(LIST(AS_ARGUMENT, AS_NOTHING, void)) })

/* A list may come with a condition, LIST_NEEDS, without which a call gets none of our rows. */
#define MAY_GET_ROWS(LIST) SECOND(LIST##_NEEDS, true, )
#define SECOND(...) SECOND_OF(__VA_ARGS__)
#define SECOND_OF(first, second, ...) (second)

/* Declares `interception` and `real`. The cleanup also runs if a C++ exception passes through. */
#define BEGIN(function, symbol, routine, precision, queue, key)                                    \
    static struct entry_point entry = { symbol, routine, precision, NULL, NULL };                  \
    __attribute__((cleanup(interception_end))) struct interception interception;                   \
    __typeof__(&(function)) real = interception_begin(&interception, &entry, queue, key);          \
                                                                                                   \
    if (!real)                                                                                     \
    return STATUS_NOT_IMPLEMENTED

#define WRAP_ROUTINE(function, symbol, routine, precision, LIST, T)                                \
    INTERPOSE(symbol, function, PARAMETERS(LIST, T))                                               \
    {                                                                                              \
        BEGIN(function, symbol, routine, precision, queue, KEY(LIST));                             \
        int status;                                                                                \
                                                                                                   \
        if (!MAY_GET_ROWS(LIST))                                                                   \
            interception_drop_rows(&interception);                                                 \
        do                                                                                         \
            status = real(ARGUMENTS(LIST));                                                        \
        while (interception_must_repeat(&interception, status));                                   \
        return status;                                                                             \
    }

/* The GEMM that follows may run with our rows or with the library's, so the size suits both. */
#define WRAP_BUFFER_SIZE(function, symbol, routine, precision, LIST, T)                            \
    INTERPOSE(symbol, function, PARAMETERS(LIST, T))                                               \
    {                                                                                              \
        BEGIN(function, symbol, routine, precision, queue, KEY(LIST));                             \
        int status = real(ARGUMENTS(LIST));                                                        \
                                                                                                   \
        if (interception_drop_rows(&interception)) {                                               \
            const size_t with_rows = status == STATUS_SUCCESS ? *size : 0;                         \
                                                                                                   \
            status = real(ARGUMENTS(LIST));                                                        \
            if (status == STATUS_SUCCESS)                                                          \
                *size = MAX(*size, with_rows);                                                     \
        }                                                                                          \
        return status;                                                                             \
    }
