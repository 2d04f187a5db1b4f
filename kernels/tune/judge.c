/* The fastest of many measurements is often just lucky. So the leaders run again in heats, the
 * fastest is verified in full, and only a fresh race against the incumbent counts. */
#include <string.h>

#include "kernels/base/clock.h"
#include "kernels/base/event.h"
#include "kernels/run/speed_limit.h"
#include "kernels/tune/tuner.h"

/* A gain below this is not worth a change, however steady the clock. */
static const double LEAST_GAIN = 0.01;

/* How much slower than the leader a trial may have been, and still be in its heat. */
static const double HEAT_SPREAD = 1.1;

/* A check of every output reads them all, and one slow core may have to compare them. */
static const double VERIFY_SECONDS_PER_BYTE = 20e-9;

enum {
    BUILD_SECONDS = 10, /* a leader from an earlier job may have left the driver's cache */
};

struct heat {
    struct result runners[TRIAL_MAX_SETS];
    size_t count;
    struct speedup speedup;
};

/* Returns 1 if the point passes the step. If it does not, that is its newest trial. */
static int passes(struct tuner *tuner, enum trial_step step, const struct point *point,
                  struct fault *fault)
{
    struct trial_request request = {
        .step = step,
        .sets = { tuner_rows(tuner, point) },
        .set_count = 1,
    };
    double patience = tuner_patience(tuner, BUILD_SECONDS);
    struct trial_reply reply;

    if (step == STEP_VERIFY)
        patience += VERIFY_SECONDS_PER_BYTE * device_job_bytes(tuner->job);
    if (tuner_ask(tuner, &request, patience, &reply, fault) < 0)
        return -1;
    tuner->is_partly_checked |= reply.is_partial;
    if (reply.verdict == VERDICT_PASSED)
        return 1;
    if (tuner->rig.kind->confirm(tuner, &request, &reply, fault) < 0)
        return -1;
    tuner_announce(tuner, point, &reply);
    return 0;
}

/* Gives each runner its time, and the heat the speedup of the last over the first. */
static int race(struct tuner *tuner, struct heat *heat, struct fault *fault)
{
    struct trial_request request = {
        .step = STEP_RACE,
        .set_count = heat->count,
        .seconds = 0.2 + tuner->budget / 80,
    };
    const double patience =
        request.seconds + tuner_patience(tuner, BUILD_SECONDS) * (double)heat->count;
    struct trial_reply reply;

    for (size_t i = 0; i < heat->count; i++)
        request.sets[i] = tuner_rows(tuner, &heat->runners[i].point);
    if (tuner_ask(tuner, &request, patience, &reply, fault) < 0)
        return -1;
    if (reply.verdict != VERDICT_PASSED) {
        child_reply_to_fault(&reply, fault);
        return fault_wrap(fault, "a variant that had passed failed in a race");
    }
    for (size_t i = 0; i < heat->count; i++)
        heat->runners[i].ms = reply.ms[i];
    heat->speedup = reply.speedups[heat->count - 1];
    tuner->vacuous = reply.vacuous;
    return 0;
}

static bool is_baseline(const struct tuner *tuner, const struct point *point)
{
    return tuner->has_baseline && memcmp(point->values, tuner->baseline.values,
                                         tuner->space.count * sizeof(*point->values)) == 0;
}

/* Returns true if the result is too fast to be believed. */
static bool set_aside(struct tuner *tuner, const struct result *result)
{
    if (result->ms >= tuner->least_ms)
        return false;
    if (tuner->set_aside.ms == 0 || result->ms < tuner->set_aside.ms)
        tuner->set_aside = *result;
    return true;
}

/* Takes the next few from the ranking, and times them side by side. */
static int run_heat(struct tuner *tuner, struct heat *heat, size_t *rank, struct fault *fault)
{
    const double end = clock_seconds() + 0.2 + tuner->budget / 80;
    const struct result *next;

    for (; heat->count < TRIAL_MAX_SETS && (next = search_ranked(tuner->search, *rank)); ++*rank) {
        int passed;

        if (heat->count > 0 &&
            (next->ms > heat->runners[0].ms * HEAT_SPREAD || clock_seconds() > end))
            break;
        if (is_baseline(tuner, &next->point) || set_aside(tuner, next))
            continue;
        passed = passes(tuner, STEP_CHECK, &next->point, fault);
        if (passed < 0)
            return -1;
        if (passed)
            heat->runners[heat->count++] = *next;
    }
    return heat->count < 2 ? 0 : race(tuner, heat, fault);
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
    struct heat heat = { 0 };
    size_t rank = 0;
    int found = 0;

    while (found == 0 && clock_seconds() < tuner->give_up) {
        if (heat.count == 0 && run_heat(tuner, &heat, &rank, fault) < 0)
            return -1;
        if (heat.count == 0)
            break;
        *challenger = take_fastest(&heat);
        found = passes(tuner, STEP_VERIFY, &challenger->point, fault);
    }
    return found;
}

/* Returns 1 if the baseline is right at every shape. If its own speed is beyond the device's limit,
 * the description overstates the work, so the limit is not applied to its rivals. */
static int baseline_stands(struct tuner *tuner, struct fault *fault)
{
    const double least_ms = speed_limit_ms(tuner->job);
    const struct result *result;
    size_t rank = 0;
    int passed;

    while ((result = search_ranked(tuner->search, rank)) && !is_baseline(tuner, &result->point))
        rank++;
    passed = result ? passes(tuner, STEP_CHECK, &tuner->baseline, fault) : 0;
    if (passed > 0)
        passed = passes(tuner, STEP_VERIFY, &tuner->baseline, fault);
    if (passed > 0 && result->ms >= least_ms)
        tuner->least_ms = least_ms;
    return passed;
}

static struct tune_standing standing(const struct tuner *tuner, const struct result *runner)
{
    struct tune_standing side = { .ms = tuner_own_ms(tuner, &runner->point, runner->ms),
                                  .rate = device_job_work(tuner->job) / runner->ms };

    tuner_values(tuner, &runner->point, &side.params);
    return side;
}

/* Where nothing is served yet, or nothing that works, the faster variant is stored even if it has
 * shown no gain. */
static void decide(struct tuner *tuner, const struct heat *heat, bool has_baseline,
                   struct tune_result *result)
{
    const bool is_contested = has_baseline && tuner->baseline_is_served;
    const bool has_rival = heat->count > 1 && !set_aside(tuner, &heat->runners[1]);
    const double speedup = heat->speedup.ratio;
    const bool gains = has_rival && speedup_is_gain(heat->speedup, LEAST_GAIN);
    const size_t winner = gains || (has_rival && !is_contested && speedup > 1);
    const size_t after = is_contested ? has_rival : winner;

    if (has_baseline && !has_rival)
        result->inconclusive = explain_no_rival(tuner);
    result->adopted = !gains && !is_contested;
    result->improved = gains || (result->adopted && !result->inconclusive);
    tuner_values(tuner, &heat->runners[winner].point, &result->params);
    if (has_baseline)
        result->before = standing(tuner, heat->runners);
    result->after = standing(tuner, &heat->runners[after]);
    result->speedup = after > 0 ? speedup : 1;
    result->noise = speedup_margin(heat->speedup, LEAST_GAIN);
}

/* In a fresh process, since a library is slower when it has hundreds of programs to look through.
 * If the race fails, the library's other rows may be to blame, so the winner stands without
 * evidence. */
static int race_library(struct tuner *tuner, struct tune_result *result, struct fault *fault)
{
    const struct trial_request request = {
        .step = STEP_RACE_LIBRARY,
        .sets = { { 1, { { tuner->job->description->kernel, result->params } } } },
        .set_count = 1,
        .seconds = 0.2 + tuner->budget / 80,
    };
    /* The library's own choice may be far slower than anything that the search ran. */
    const double patience = request.seconds + 3 * tuner_patience(tuner, BUILD_SECONDS);
    char *call = arena_new(tuner->arena, CALL_TEXT_BYTES, 1);
    struct trial_reply reply;

    rig_stop(&tuner->rig);
    if (rig_ask(&tuner->rig, &request, patience, &reply, fault) < 0)
        return -1;
    if (reply.verdict != VERDICT_PASSED) {
        event_say(WORKER_EVENT_NOTE,
                  "no program will get the winner, as it could not be raced against the library's "
                  "own choice: %s",
                  reply.fault.message);
        return 0;
    }
    result->library = (struct tune_evidence){ routine_call_format(&reply.call, call), reply.ms[0],
                                              speedup_as_evidence(reply.speedups[1]) };
    return 0;
}

/* Keeps the library's own row if that beats the winner in the call as a program makes it. */
static int judge_by_library(struct tuner *tuner, struct tune_result *result, struct fault *fault)
{
    if (race_library(tuner, result, fault) < 0)
        return -1;
    if (tuner->baseline_is_own_row && result->before.params.count > 0 && result->library.call &&
        result->library.gain < 1) {
        result->improved = false;
        result->params = result->before.params;
    }
    return 0;
}

int tuner_judge(struct tuner *tuner, struct tune_result *result, struct fault *fault)
{
    const int has_baseline = baseline_stands(tuner, fault);
    struct heat heat = { 0 };
    int has_challenger;

    if (has_baseline < 0)
        return -1;
    if (has_baseline)
        heat.runners[heat.count++].point = tuner->baseline;
    else if (tuner->baseline_is_served)
        event_say(WORKER_EVENT_NOTE, "the parameters in use now fail on this device");
    has_challenger = find_challenger(tuner, &heat.runners[heat.count], fault);
    if (has_challenger < 0)
        return -1;
    heat.count += (size_t)has_challenger;
    if (heat.count == 0)
        return explain_failure(tuner, fault);
    if (race(tuner, &heat, fault) < 0)
        return -1;
    decide(tuner, &heat, has_baseline, result);
    explain_warnings(tuner, result);
    if (!tuner->job->library || !(result->improved || result->adopted))
        return 0;
    return judge_by_library(tuner, result, fault);
}
