/* The best of thousands of noisy times flatters its owner. So the leaders run again in heats, the
 * fastest is verified at every test shape, and only a fresh race against the incumbent counts. */
#include <string.h>

#include "kernels/clock.h"
#include "kernels/event.h"
#include "kernels/tune/child_tasks.h"
#include "kernels/tune/tuner.h"
#include "tables/base/document.h"

/* A gain below this is not worth a change, however steady the clock. */
static const double LEAST_GAIN = 0.01;

/* How much slower than the leader a trial may have been, and still be in its heat. */
static const double HEAT_SPREAD = 1.1;

enum {
    BUILD_SECONDS = 10, /* a leader from an earlier job may have left the driver's cache */
};

struct heat {
    struct result runners[RACE_MAX_RUNNERS];
    size_t count;
};

/* Returns 1 if the point passes `task`. If it does not, that is its newest trial. */
static int passes(struct tuner *tuner, const char *task, const struct point *point,
                  struct fault *fault)
{
    json_auto_t *reply =
        tuner_call(tuner, json_pack("{ss so}", "task", task, "params", tuner_params(tuner, point)),
                   tuner_patience(tuner, BUILD_SECONDS), fault);

    if (!reply)
        return -1;
    if (reply_verdict(reply) != VERDICT_PASSED)
        tuner_announce(tuner, point, reply);
    return reply_verdict(reply) == VERDICT_PASSED;
}

static json_t *race(struct tuner *tuner, const struct heat *heat, struct fault *fault)
{
    const double seconds = 0.2 + tuner->budget / 80;
    json_t *list = json_array(), *reply;

    for (size_t i = 0; i < heat->count; i++)
        json_array_append_new(list, tuner_params(tuner, &heat->runners[i].point));
    reply = tuner_call(tuner,
                       json_pack("{ss so sf}", "task", "race", "params", list, "seconds", seconds),
                       seconds + tuner_patience(tuner, BUILD_SECONDS) * (double)heat->count, fault);
    if (!reply || reply_verdict(reply) == VERDICT_PASSED)
        return reply;
    reply_to_fault(reply, fault);
    fault_add_context(fault, "a variant that had passed failed in a race");
    json_decref(reply);
    return NULL;
}

static bool is_baseline(const struct tuner *tuner, const struct point *point)
{
    return tuner->has_baseline && memcmp(point->values, tuner->baseline.values,
                                         tuner->space.count * sizeof(*point->values)) == 0;
}

/* Takes the next few from the ranking, and times them side by side. */
static int run_heat(struct tuner *tuner, struct heat *heat, size_t *rank, struct fault *fault)
{
    const double end = clock_seconds() + 0.2 + tuner->budget / 80;
    json_auto_t *reply = NULL;
    const struct result *next;

    for (; heat->count < RACE_MAX_RUNNERS && (next = search_ranked(tuner->search, *rank));
         ++*rank) {
        int passed;

        if (heat->count > 0 &&
            (next->ms > heat->runners[0].ms * HEAT_SPREAD || clock_seconds() > end))
            break;
        passed = is_baseline(tuner, &next->point) ? 0 : passes(tuner, "check", &next->point, fault);
        if (passed < 0)
            return -1;
        if (passed)
            heat->runners[heat->count++] = *next;
    }
    if (heat->count < 2)
        return 0;
    reply = race(tuner, heat, fault);
    for (size_t i = 0; reply && i < heat->count; i++)
        heat->runners[i].ms = json_number_value(json_array_get(json_object_get(reply, "ms"), i));
    return reply ? 0 : -1;
}

static struct result take_fastest(struct heat *heat)
{
    struct result *fastest = heat->runners, taken;

    for (size_t i = 1; i < heat->count; i++)
        if (heat->runners[i].ms < fastest->ms)
            fastest = &heat->runners[i];
    taken = *fastest;
    *fastest = heat->runners[--heat->count];
    return taken;
}

/* Returns 1 with the fastest variant, other than the baseline, that is right at every shape. */
static int find_challenger(struct tuner *tuner, struct result *challenger, struct fault *fault)
{
    const double give_up = tuner->began + 1.5 * tuner->budget + 60;
    struct heat heat = { 0 };
    size_t rank = 0;
    int found = 0;

    while (found == 0 && clock_seconds() < give_up) {
        if (heat.count == 0 && run_heat(tuner, &heat, &rank, fault) < 0)
            return -1;
        if (heat.count == 0)
            break;
        *challenger = take_fastest(&heat);
        found = passes(tuner, "verify", &challenger->point, fault);
    }
    return found;
}

/* An incumbent that is wrong somewhere has nothing to defend. */
static int baseline_stands(struct tuner *tuner, struct fault *fault)
{
    const struct result *result;

    for (size_t rank = 0; (result = search_ranked(tuner->search, rank)); rank++) {
        if (is_baseline(tuner, &result->point)) {
            const int passed = passes(tuner, "check", &tuner->baseline, fault);

            return passed > 0 ? passes(tuner, "verify", &tuner->baseline, fault) : passed;
        }
    }
    return 0;
}

static json_t *standing(const struct tuner *tuner, const struct heat *heat, size_t at,
                        const json_t *reply)
{
    const double ms = json_number_value(json_array_get(json_object_get(reply, "ms"), at));

    return json_pack("{so sf sf}", "params", tuner_params(tuner, &heat->runners[at].point), "ms",
                     ms, "rate", device_job_work(tuner->job) / ms);
}

/* Where nothing is served yet, or nothing that works, any verified variant is a gain. */
static void decide(const struct tuner *tuner, const struct heat *heat, bool has_baseline,
                   const json_t *reply, json_t *result)
{
    const bool is_contested = has_baseline && tuner->baseline_is_served;
    const double speedup = document_number(reply, "speedup");
    const double noise = fmax(document_number(reply, "noise"), LEAST_GAIN);
    const size_t winner = speedup > 1 + (is_contested ? noise : 0) ? heat->count - 1 : 0;
    const size_t after = is_contested ? heat->count - 1 : winner;

    json_object_update_new(
        result, json_pack("{sb so so* so sf sf}", "improved", winner > 0 || !is_contested, "params",
                          tuner_params(tuner, &heat->runners[winner].point), "before",
                          has_baseline ? standing(tuner, heat, 0, reply) : NULL, "after",
                          standing(tuner, heat, after, reply), "speedup", after ? speedup : 1.0,
                          "noise", noise));
}

int race_run(struct tuner *tuner, json_t *result, struct fault *fault)
{
    const int has_baseline = baseline_stands(tuner, fault);
    json_auto_t *reply = NULL;
    struct heat heat = { 0 };
    int has_challenger;

    if (has_baseline < 0)
        return -1;
    if (has_baseline)
        heat.runners[heat.count++].point = tuner->baseline;
    else if (tuner->baseline_is_served)
        event_say("note", "the parameters in use now fail on this device");
    has_challenger = find_challenger(tuner, &heat.runners[heat.count], fault);
    if (has_challenger < 0)
        return -1;
    heat.count += (size_t)has_challenger;
    if (heat.count == 0 && tuner->first_failure.message[0])
        return fault_set(fault, FAULT_NO_MATCH,
                         "none of the %zu variants tried passed; the first failure: %.650s",
                         tuner->tried + tuner->resumed, tuner->first_failure.message);
    if (heat.count == 0)
        return fault_set(fault, FAULT_NO_MATCH,
                         "no variant that fits this device and shape has passed");
    reply = race(tuner, &heat, fault);
    if (reply)
        decide(tuner, &heat, has_baseline, reply, result);
    return reply ? 0 : -1;
}
