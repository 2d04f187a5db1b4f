/* The messages of a search on many devices. The worker that holds the search is the lead, and each
 * `paramd-worker assist` that runs trials for it is a member.
 *
 * A member gets a team_order and says that it has joined. From then on it asks for one trial at
 * a time, and sends each outcome as it comes. An answer of null means that there is no more to do.
 */
#pragma once

#include "proto/worker_kernel.h"
#include "tables/calls/routine_call.h"

/* TEAM_SLURM, or the most devices of this node to use. paramctl sets it for its private daemon,
 * whose worker inherits it. It is no argument of a method, so no client can make a daemon run srun.
 */
#define TEAM_VARIABLE "PARAMD_TEAM"
#define TEAM_SLURM "slurm"

#define TEAM_EVENT_JOINED "joined"   /* team_joined; answered with true */
#define TEAM_EVENT_WANT "want"       /* answered with a team_trial */
#define TEAM_EVENT_OUTCOME "outcome" /* team_outcome */

enum {
    TEAM_MAX_MEMBERS = 4096,
};

struct team_order {
    const char *command;         /* the lead's */
    json_t *work;                /* an order for it, into which a member puts its own "device" */
    struct worker_device device; /* the lead's; a member finds one of the same model */
    enum backend_kind backend;
    struct kernel_setting setting; /* the lead's, which a member's must match */
    struct row_set calibration;    /* rows whose time is the unit of all others, or none */
};
CODEC_DECLARE(team_order);

struct team_joined {
    const char *node;
    const char *gpu; /* the same for members that have the same one; NULL for a CPU */
};
CODEC_DECLARE(team_joined);

/* Devices of one model differ a little, so times travel as multiples of one that each device has
 * measured for itself: the calibration's, or else that of the library's own rows at the call. */
struct team_case {
    struct routine_call call; /* zeroed in a search at one shape */
    double best;              /* the time to beat */
};

struct team_trial {
    int64_t id;
    struct row_set rows;
    CODEC_LIST_OF(struct team_case) cases;
};
CODEC_DECLARE(team_trial);

struct team_outcome {
    int64_t id;
    enum verdict verdict;
    const char *detail;          /* unless it passed */
    CODEC_LIST_OF(double) times; /* if it passed, one for each case */
    double build_seconds, run_seconds;
};
CODEC_DECLARE(team_outcome);
