/* Says why a search has no result, or what its result does not show. */

#include "kernels/run/warnings.h"
#include "kernels/tune/tuner.h"
#include "tables/description/space_labels.h"

enum {
    FEWEST_WRONG = 8, /* trials that show a pattern */
};

#define FITTING "keeps the constraints and fits this device and shape"

int explain_failure(const struct tuner *tuner, struct fault *fault)
{
    if (tuner->first_failure.message[0])
        return fault_set(fault, FAULT_NO_MATCH,
                         "none of the %zu variants tried passed; the first failure: %.650s",
                         tuner->tried + tuner->resumed, tuner->first_failure.message);
    if (search_count(tuner->search) == 0 && tuner->first_misfit.message[0])
        return fault_set(fault, FAULT_NO_MATCH,
                         "the search found no variant that can be launched at this shape: %.650s",
                         tuner->first_misfit.message);
    if (search_count(tuner->search) == 0)
        return fault_set(fault, FAULT_NO_MATCH, "the search found no variant that " FITTING);
    return fault_set(fault, FAULT_NO_MATCH,
                     "no variant that fits this device and shape has passed");
}

const char *explain_no_rival(const struct tuner *tuner)
{
    struct fault reason;

    if (tuner->set_aside.ms > 0)
        return "no other variant passed at a speed that the device can reach";
    if (search_count(tuner->search) < 2 && tuner->is_exhausted)
        return "only one variant was tried, as the search found no other that " FITTING;
    if (search_count(tuner->search) < 2 && tuner->order->most_trials == 1)
        return "only one trial was asked for";
    if (search_count(tuner->search) < 2)
        return "only one variant was tried before the budget ran out; give a larger --budget";
    fault_describe(&reason, FAULT_NO_MATCH, "no other variant passed its checks");
    if (tuner->first_failure.message[0])
        fault_append(&reason, "; the first failure: %s", tuner->first_failure.message);
    return arena_string(tuner->arena, reason.message);
}

/* The time for the job's work, which the limit is for. */
static double comparable_ms(const struct tuner *tuner, const struct tune_standing *side)
{
    return side->rate > 0 ? device_job_work(tuner->job) / side->rate : 0;
}

static void note_speed(const struct tuner *tuner, const struct values *params, const char *remark,
                       double ms, struct tune_result *result)
{
    AUTO_FREE char *text = space_labels_format(&tuner->job->description->space, params);
    AUTO_FREE char *subject = memory_printf("%s%s", text, remark);

    warnings_note_speed(&result->warnings, tuner->job, subject, ms, tuner->arena);
}

static void note_changed_result(const struct tuner *tuner, struct tune_result *result)
{
    for (size_t i = 0; tuner->wrong_count >= FEWEST_WRONG && i < tuner->space.count; i++)
        if (!(tuner->innocent_params >> i & 1) && !tuner->job->spec->keeps[i])
            warnings_add(
                &result->warnings,
                memory_printf("every variant with another %s than the reference's was "
                              "wrong; if it is meant to change the result, list it in the "
                              "reference's \"keeps\", and count it in \"flops\" or \"bytes\"",
                              tuner->space.axes[i].name),
                tuner->arena);
}

void explain_warnings(const struct tuner *tuner, struct tune_result *result)
{
    const struct tune_standing *before = &result->before, *after = &result->after;
    struct values set_aside;

    warnings_note_check(&result->warnings, tuner->job, tuner->vacuous, tuner->arena);
    if (tuner->is_partly_checked)
        warnings_note_partial(&result->warnings, tuner->arena);
    note_changed_result(tuner, result);
    tuner_values(tuner, &tuner->set_aside.point, &set_aside);
    note_speed(tuner, &set_aside, " was set aside, as it", tuner->set_aside.ms, result);
    note_speed(tuner, &before->params, "", comparable_ms(tuner, before), result);
    if (values_key(&after->params) != values_key(&before->params))
        note_speed(tuner, &after->params, "", comparable_ms(tuner, after), result);
}
