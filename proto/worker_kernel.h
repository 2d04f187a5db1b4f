/* The messages of `paramd-worker verify` and `paramd-worker tune`, which each run one kernel.
 * Clients see the events and results with these very fields, and trials are stored in this form. */
#pragma once

#include "proto/search_method.h"
#include "proto/worker_device.h"
#include "tables/calls/routine_call.h"
#include "tables/calls/row_set.h"
#include "tables/values/verdict.h"

#define WORKER_EVENT_REFERENCE "reference" /* worker_reference */
#define WORKER_EVENT_TRIAL "trial"         /* tune_trial */

/* A description as the daemon loaded it. The files may have changed since. */
struct loaded_description {
    const char *path; /* where its other files are found from */
    json_t *document;
    const char *source; /* or NULL */
};
CODEC_DECLARE(loaded_description);

/* For the daemon. It borrows from the description. */
struct loaded_description loaded_description_of(const struct description *description);

/* For the worker. See description_restore. */
int loaded_description_parse(struct description **out, const struct loaded_description *loaded,
                             struct fault *fault);

struct kernel_order {
    struct worker_device device;
    struct loaded_description description;
    enum precision precision;
    struct values shape;          /* the axes that were asked for */
    struct values whole_shape;    /* with the others too, as the worker will choose them */
    const char *runner, *backend; /* NULL leaves the choice to the worker */
};

/* How the worker has chosen to run the kernel. */
struct kernel_setting {
    const char *runner, *backend;
    const char *version; /* of the library, or of the description and its source */
    struct values shape;
};
CODEC_DECLARE(kernel_setting);

bool kernel_setting_equal(const struct kernel_setting *a, const struct kernel_setting *b);

/* What a pass or a speed does not prove. Zeroed unless the kernel passed. */
struct kernel_warnings {
    const char *reference; /* "cpu", "file", "kernel", or "variant" if it is the kernel itself */
    bool stand_in;         /* the kernel that ran only mimics a library's */
    bool implausible;      /* a speed was beyond the device's physical limit */
    CODEC_LIST_OF(const char *) texts;
};

/* Where a search for calls found a row wrong. Only administrators may see the call. */
struct failed_call {
    struct routine_call call;
    struct row_set with; /* the rows that it ran beside */
};
CODEC_DECLARE(failed_call);

struct verify_order {
    struct kernel_order kernel;
    struct values params; /* none means the library's own row */
    json_t *labels;       /* the values that some of those stand for, or NULL */

    /* To check the row through; none means every routine that reads the kernel. */
    CODEC_LIST_OF(const struct routine *) routines;
    struct row_set with;            /* other kernels' rows, to run beside it */
    struct failed_call failed_call; /* to be made again; or zeroed */

    bool shares_device;      /* other checks run at the same time; see WORKER_LOCK_FD */
    int64_t unguarded_tests; /* see struct device_job */

    /* From 1, to run that control in place of the parameters, which failed in `failed_phase`. The
     * error is FAULT_NOT_FOUND if there are not so many. */
    int64_t control;
    const char *failed_phase;
};
CODEC_DECLARE(verify_order);

/* If the worker dies while the reference runs, the parameters are not to blame. */
struct worker_reference {
    bool running;
};
CODEC_DECLARE(worker_reference);

/* For `paramd-worker compile`, which builds a description for whatever back end is there. */
struct compile_result {
    const char *backend;      /* NULL if there was none to build with */
    const char *detail, *log; /* why not, or why it failed; NULL if it was built */
};
CODEC_DECLARE(compile_result);

/* Verify's "started" is a kernel_setting. */
struct verify_result {
    struct kernel_setting setting; /* zeroed if no way to run the kernel was found */
    enum verdict verdict;
    const char *detail, *log; /* why it did not pass, and the compiler's output; or NULL */

    /* Zeroed unless outputs were compared. */
    struct verify_accuracy {
        double error, tolerance;
        int64_t shapes;
    } accuracy;

    struct values own_row; /* if the order had no parameters */

    /* The library's routines that the row was checked through, up to the one that failed. */
    CODEC_LIST_OF(const struct routine *) routines;

    /* Zeroed unless it was timed. */
    double ms, rate;
    const char *unit;

    struct kernel_warnings warnings;
};
CODEC_DECLARE(verify_result);

struct tune_order {
    struct kernel_order kernel;
    double budget;
    int64_t seed;
    enum search_method method;
    int64_t most_trials;   /* or 0 */
    double search_seconds; /* if not 0, the trials get this long, and not a share of the budget */

    struct values incumbent; /* what is served now; empty if nothing is */
    bool incumbent_is_own;   /* programs get it on this device, in place of the library's own row */

    CODEC_LIST_OF(struct values) related; /* what similar devices use, the most similar first */

    /* On this device; or revoked, perhaps by only some values. */
    CODEC_LIST_OF(struct values) failed;

    /* A list of earlier_trial, or NULL. It can be long, so the worker decodes one at a time. */
    json_t *trials;
};
CODEC_DECLARE(tune_order);

struct tune_started {
    struct kernel_setting setting;
    const char *unit;
    double work;      /* divided by a time in ms, it gives the rate */
    int64_t revision; /* of the way that the worker times and checks trials */
};
CODEC_DECLARE(tune_started);

/* Here and below, `labels` has the values that some of the `params` stand for, or is NULL. */
struct tune_trial {
    struct values params;
    json_t *labels;
    enum verdict verdict;
    double seconds;     /* since the search began */
    const char *detail; /* unless it passed */
    double ms, rate;    /* if it passed */
    bool implausible;   /* that speed is beyond the device's physical limit */
};
CODEC_DECLARE(tune_trial);

struct earlier_trial {
    struct tune_trial trial;
    struct kernel_setting setting;
    int64_t revision;
};
CODEC_DECLARE(earlier_trial);

/* What a search's result says of each member of its team. */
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

struct tune_result {
    struct tune_started started;
    bool improved;
    bool adopted;             /* no working row was served, so `params` are stored without a gain */
    const char *inconclusive; /* why there was no variant to compare with, or NULL */
    struct values params;     /* the winner's, or the incumbent's */
    json_t *labels;

    /* The two sides of the last race. `before` is zeroed if there was nothing to race against. */
    struct tune_standing {
        struct values params;
        json_t *labels;
        double ms, rate;
    } before, after;
    double speedup, noise;

    /* The winner's race against the library's own choice, on the call as a program makes it. This
     * is its evidence. Zeroed if there was no winner, or if a built-in kernel ran. */
    struct tune_evidence {
        const char *call;
        double ms, gain; /* the library's time, and that divided by the winner's */
    } library;

    int64_t trials, resumed;
    bool shape_specific; /* the winner is to be served only near its shape */
    struct kernel_warnings warnings;
    struct team_shares workers;
};
CODEC_DECLARE(tune_result);
