/* A device, and the way to run one search's trials on it. */
#pragma once

#include "kernels/trial/child.h"
#include "proto/blame.h"

/* What differs between the searches. Each function gets the rig's `context`. */
struct rig_kind {
    const char *command; /* the worker's */
    double batch_ms;     /* for trials; see struct trial_request */

    /* No time is known beforehand. So the first trial runs before any other, deadlines follow from
     * `slowest`, and the first trial to pass is the `calibration` among a team's devices. */
    bool learns_times;

    /* These two run in a child. It opens the device before its first step. */
    int (*open)(void *context, struct failure *failure);
    int (*perform)(void *context, const struct trial_request *request, struct trial_reply *reply,
                   struct failure *failure);

    /* How many seconds a child may take to run the trial, once it is built. */
    double (*patience)(void *context, const struct trial *trial);

    /* Optional. Gets each failed trial before its source does, and ends the run by failing. */
    int (*confirm)(void *context, const struct trial_request *request,
                   const struct trial_reply *reply, struct fault *fault);

    /* Fills in zeroed sets that ought to work where `suspect` has failed, and returns how many. */
    size_t (*find_controls)(void *context, const struct row_set *suspect,
                            struct row_set controls[BLAME_MAX_CONTROLS]);

    /* A new order for the command, from which another process can set up the same rig. */
    json_t *(*write_order)(void *context);

    /* There, gives a trial that process's own names, build key and `own_ms`. */
    int (*adopt)(void *context, struct trial *trial, struct fault *fault);
};

struct rig {
    const struct rig_kind *kind;
    void *context;
    struct arena *arena; /* for `shares` */
    const struct worker_device *device;
    enum backend_kind backend;
    struct kernel_setting setting;
    double data_bytes;       /* what a child holds on the device to run a trial */
    bool must_leave_quickly; /* if it is killed, which limits the builders */
    bool is_alone;           /* its trials run on this device only */

    /* The rest starts zeroed. */
    struct child timer;    /* the only process that measures */
    bool is_open;          /* in a child */
    double slowest;        /* the longest that a trial that passed has run, in seconds */
    double control_expiry; /* until then, on clock_seconds, the node is taken to be sound */
    struct row_set calibration;
    double calibration_ms;
    struct team_shares shares; /* what each of a team's members has done */
};

/* Whoever runs trials on a rig: the search itself, or a member of its team. */
struct rig_borrower {
    int (*run)(void *context, struct rig *rig, struct fault *fault);
    void *context;
};

/* Asks any child of the rig's, and does not wait. */
int rig_send(struct rig *rig, struct child *child, const struct trial_request *request,
             struct fault *fault);

/* Asks the timer and waits. Fails only if it could not be started; the reply says the rest. */
int rig_ask(struct rig *rig, const struct trial_request *request, double patience,
            struct trial_reply *reply, struct fault *fault);

/* Frees the device. The next request starts a fresh timer. */
void rig_stop(struct rig *rig);

struct trial_request rig_request(const struct rig *rig, const struct trial *trial,
                                 enum trial_step step);

/* Learns from a trial that has ended, wherever it ran, and gives it back to its source. */
void rig_conclude(struct rig *rig, const struct trial_source *source, const struct trial *trial,
                  const struct trial_reply *reply);

/* The time on this device by which a team measures a case's others; see struct team_case. */
double rig_unit_ms(const struct rig *rig, const struct trial_case *each);
