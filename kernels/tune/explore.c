/* Tries the openings, and then what the search proposes. */
#include "kernels/trial/trials.h"
#include "kernels/tune/tuner.h"

struct explorer {
    struct tuner *tuner;
    size_t drawn;
};

static bool draw_point(struct explorer *explorer, struct point *point)
{
    struct tuner *tuner = explorer->tuner;

    if (tuner->order->most_trials > 0 && (int64_t)explorer->drawn == tuner->order->most_trials)
        return false;
    if (explorer->drawn < tuner->opening_count)
        *point = tuner->openings[explorer->drawn];
    else
        tuner->is_exhausted = !search_propose(tuner->search, point);
    explorer->drawn += !tuner->is_exhausted;
    return !tuner->is_exhausted;
}

static bool next(void *context, struct trial *trial)
{
    struct explorer *explorer = context;
    struct point point;

    while (draw_point(explorer, &point))
        if (tuner_make_trial(explorer->tuner, &point, trial))
            return true;
    return false;
}

static void set_best(void *context, struct trial *trial)
{
    const struct explorer *explorer = context;
    const struct result *best = search_ranked(explorer->tuner->search, 0);

    trial->cases->best_ms = best ? best->ms : 0;
}

static void conclude(void *context, const struct trial *trial, const struct trial_reply *reply)
{
    const struct explorer *explorer = context;

    tuner_announce(explorer->tuner, &trial->point, reply);
    search_report(explorer->tuner->search, &trial->point,
                  reply->verdict == VERDICT_PASSED ? reply->ms[0] : INFINITY);
}

int tuner_explore(struct tuner *tuner, double end, struct fault *fault)
{
    struct explorer explorer = { .tuner = tuner };
    const struct trial_source source = { &explorer, next, set_best, conclude };
    const int r = trials_run(&tuner->rig, &source, end, fault);

    tuner->is_exhausted &= tuner->tried == explorer.drawn; /* or some were still waiting */
    return r;
}
