/* paramctl's options, and their translation into a request's arguments. */
#pragma once

#include "client/paramctl/command.h"

/* Takes the options from anywhere before "--", and leaves the rest as the operands. */
enum exit_code options_parse(struct invocation *invocation, int argc, char **argv);

const char *option_name(enum option_id option);
void options_print_help(uint64_t options);

/* The options that are also arguments of the protocol, with the device and kernel if not NULL. */
int options_to_arguments(const struct invocation *invocation, const char *device,
                         const char *kernel, json_t **arguments, struct fault *fault);

/* The same for `operands` that are [DEVICE [KERNEL]]. */
int options_to_filter(const struct invocation *invocation, char **operands, json_t **arguments,
                      struct fault *fault);

/* The place of --format's value among `formats`, which end with NULL. The first is the default. */
int options_format(const struct invocation *invocation, const char *const *formats,
                   struct fault *fault);

/* Reads "A=1,B=text" into the arguments "params" and "labels". */
int options_read_values(const char *text, json_t *arguments, struct fault *fault);

/* The same, and also the forms of values_parse. */
int options_read_params(const char *text, json_t *arguments, struct fault *fault);
