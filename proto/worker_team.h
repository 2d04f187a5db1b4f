/* The messages of a search on many devices. The worker that holds the search is the lead, and each
 * `paramd-worker assist` that runs trials for it is a member.
 *
 * A member gets a team_order and says that it has joined. From then on it asks for one candidate at
 * a time, and sends each outcome as it comes. An answer of null means that there is no more to do.
 */
#pragma once

#include "proto/worker_device.h"
#include "tables/values/verdict.h"

/* TEAM_SLURM, or the most devices of this node to use. paramctl sets it for its private daemon,
 * whose worker inherits it. It is no argument of a method, so no client can make a daemon run srun.
 */
#define TEAM_VARIABLE "PARAMD_TEAM"
#define TEAM_SLURM "slurm"

#define TEAM_EVENT_JOINED "joined"   /* team_joined; answered with true */
#define TEAM_EVENT_WANT "want"       /* answered with a team_candidate */
#define TEAM_EVENT_OUTCOME "outcome" /* team_outcome */

enum {
    TEAM_MAX_MEMBERS = 4096,
};

struct team_order {
    const char *command;         /* the lead's */
    struct worker_device device; /* the lead's; a member finds one of the same model */
    enum backend_kind backend;
    json_t *work; /* the command's own message */
};
CODEC_DECLARE(team_order);

struct team_joined {
    const char *node;
    const char *gpu; /* the same for members that have the same one; NULL for a CPU */
};
CODEC_DECLARE(team_joined);

struct team_candidate {
    int64_t id;
    json_t *variant; /* the command's own message */
};
CODEC_DECLARE(team_candidate);

struct team_outcome {
    int64_t id;
    enum verdict verdict;
    const char *detail;            /* unless it passed */
    CODEC_LIST_OF(double) figures; /* if it passed; comparable with those of the lead's device */
    double build_seconds, run_seconds;
};
CODEC_DECLARE(team_outcome);

/* What a search's result says of each member. */
struct team_share {
    int64_t task;
    const char *node;
    int64_t trials;
    bool lost;
};

struct team_shares {
    struct team_share *items;
    size_t count;
};
extern const struct codec team_shares_codec;
