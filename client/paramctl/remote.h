/* Requests to the daemon. The first one connects. */
#pragma once

#include "client/paramctl/command.h"

struct progress_listener {
    /* Gets each notification, and NULL a few times a second in between. */
    void (*on_progress)(void *context, json_t *event);
    void *context;
};

/* `arguments` may be NULL. The fault is the daemon's own, or FAULT_NO_DAEMON. */
int remote_ask(struct invocation *invocation, const char *method, json_t *arguments,
               json_t **result, struct fault *fault);

/* The two halves of remote_ask, for jobs. With a listener, the wait has no limit. Several requests
 * may be open, and their ids count up from the invocation's `last_id`. `*id` says which was
 * answered, unless the connection has failed. */
int remote_send(struct invocation *invocation, const char *method, json_t *arguments,
                bool wants_progress, struct fault *fault);
int remote_receive(struct invocation *invocation, const struct progress_listener *listener,
                   uint32_t *id, json_t **result, struct fault *fault);

/* `item` is borrowed. */
typedef void item_visitor(void *context, json_t *item);

/* Visits each item of the list `field`, which the method gives a page at a time. */
int remote_list(struct invocation *invocation, const char *method, json_t *arguments,
                const char *field, item_visitor *visit, void *context, struct fault *fault);

/* A visitor that appends each item to a list. */
item_visitor remote_collect;

/* For a command that is one request: prints the result with `print`, or as JSON if that was asked.
 */
enum exit_code remote_show(struct invocation *invocation, const char *method, json_t *arguments,
                           void (*print)(json_t *result));

/* Makes arguments that hold the one operand, a number, under `name`. */
int remote_read_id(const struct invocation *invocation, const char *name, json_t **arguments,
                   struct fault *fault);

/* remote_show with such arguments. */
enum exit_code remote_show_for_id(struct invocation *invocation, const char *method,
                                  const char *name, void (*print)(json_t *result));
