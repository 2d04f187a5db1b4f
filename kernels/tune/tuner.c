#include "kernels/tune/tuner.h"

#include "kernels/clock.h"
#include "kernels/event.h"
#include "tables/base/document.h"

static void to_values(const struct tuner *tuner, const struct point *point, struct values *values)
{
    values->count = tuner->space.count;
    for (size_t i = 0; i < values->count; i++) {
        values->names[i] = tuner->space.axes[i].name;
        values->numbers[i] = point->values[i];
    }
}

bool tuner_bind(const struct tuner *tuner, const struct point *point, const char *library_version,
                struct variant *variant)
{
    struct fault ignored;
    struct values params;

    to_values(tuner, point, &params);
    return variant_bind(variant, tuner->job, &params, library_version, &ignored) == 0;
}

json_t *tuner_params(const struct tuner *tuner, const struct point *point)
{
    struct values params;

    to_values(tuner, point, &params);
    return values_to_json(&params);
}

/* Some drivers finish compiling at the first launch, so a slow build earns a longer run. */
double tuner_patience(const struct tuner *tuner, double build_seconds)
{
    return tuner->slowest > 0 ? 4 + 3 * tuner->slowest + 5 * build_seconds : 60 + tuner->budget / 2;
}

json_t *tuner_call(struct tuner *tuner, json_t *request, double patience, struct fault *fault)
{
    json_auto_t *reply = NULL;

    if (child_ask(&tuner->timer, tuner->job, request, fault) < 0)
        return NULL;
    reply = child_reply(&tuner->timer, clock_seconds() + patience);
    if (reply_verdict(reply) != VERDICT_ERROR && reply_verdict(reply) != VERDICT_UNSUPPORTED)
        return json_incref(reply);
    reply_to_fault(reply, fault);
    return NULL;
}

void tuner_announce(struct tuner *tuner, const struct point *point, const json_t *reply)
{
    const char *detail = document_text(reply, "detail");
    const double ms = document_number(reply, "ms");
    json_t *trial = json_pack("{so ss sf ss*}", "params", tuner_params(tuner, point), "verdict",
                              document_text(reply, "verdict"), "seconds",
                              clock_seconds() - tuner->began, "detail", detail);

    if (ms > 0)
        json_object_update_new(
            trial, json_pack("{sf sf}", "ms", ms, "rate", device_job_work(tuner->job) / ms));
    if (detail && !tuner->first_failure.message[0])
        reply_to_fault(reply, &tuner->first_failure);
    event_send("trial", trial);
    tuner->tried++;
}
