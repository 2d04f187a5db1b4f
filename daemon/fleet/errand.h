/* The requests that it takes to fetch or send one name, which everyone who needs that shares. */
#pragma once

#include "daemon/fleet/fleet.h"

struct errand;

/* Goes on with errand_ask, or at some time with errand_end. `value` is -1 if there is none. */
typedef void errand_step(struct errand *errand, const struct fleet_message *reply, int value);

struct errand {
    LIST_ENTRY(errand) link;
    struct fleet *fleet;
    uint64_t id;
    char name[FLEET_NAME_BYTES]; /* OWNER/NAME */
    char owner[OWNER_NAME_BYTES];
    uint64_t began_ms;
    bool is_from_backlog, is_probe;

    errand_step *next; /* set while a reply is due */
    bool is_writing;
    int writes;
    double saved_seconds; /* what its result spares a program */
};

struct errand *errand_new(struct fleet *fleet, const char *name);
struct errand *errand_find(const struct fleet *fleet, const char *name);

/* If the request fails, the errand ends, perhaps before this returns. `value` stays the caller's. A
 * request without a name has the errand's. */
void errand_ask(struct errand *errand, struct fleet_message request, int value, errand_step *next);

/* The second is for a failure, which leaves any result to be sent later. */
void errand_end(struct errand *errand);
void errand_fail(struct errand *errand, const char *problem);

/* The link's callbacks. `context` is the fleet. */
void errands_take_reply(void *context, const struct fleet_message *reply, int value);
void errands_lose(void *context);

/* Logs the problem, unless it is the one that `fault` has already. */
void errands_note_problem(struct fault *fault, const char *problem);
