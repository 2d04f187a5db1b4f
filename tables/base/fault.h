/* An expected failure: a stable code for programs and a sentence for people. */
#pragma once

enum fault_code {
    FAULT_BAD_REQUEST,
    FAULT_UNKNOWN_METHOD,
    FAULT_UNKNOWN_KERNEL,
    FAULT_UNKNOWN_DEVICE,
    FAULT_AMBIGUOUS,
    FAULT_NO_MATCH,
    FAULT_NOT_FOUND,
    FAULT_INVALID,
    FAULT_UNSUPPORTED,
    FAULT_BAD_FILE,
    FAULT_DENIED,
    FAULT_BUSY,
    FAULT_PROBING, /* "busy" too, but worth trying again as soon as the devices are known */
    FAULT_CANCELLED,
    FAULT_STORAGE,
    FAULT_NO_DAEMON, /* only ever a client's own */
    FAULT_SYSTEM,
};

struct fault {
    enum fault_code code;
    char message[768];
};

const char *fault_code_name(enum fault_code code);

/* FAULT_SYSTEM for a name that is not known. */
enum fault_code fault_code_parse(const char *name);

__attribute__((format(printf, 3, 4))) void fault_describe(struct fault *fault, enum fault_code code,
                                                          const char *format, ...);

__attribute__((format(printf, 2, 3))) void fault_append(struct fault *fault, const char *format,
                                                        ...);

/* Puts "context: " before the message. */
__attribute__((format(printf, 2, 3))) void fault_add_context(struct fault *fault,
                                                             const char *format, ...);

/* fault_describe and fault_add_context, yielding -1 for `return`. As macros, they let the analyser
 * see that value. */
#define fault_set(...) (fault_describe(__VA_ARGS__), -1)
#define fault_wrap(...) (fault_add_context(__VA_ARGS__), -1)
