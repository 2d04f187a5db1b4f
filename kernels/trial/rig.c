#include "kernels/trial/rig.h"

#include <math.h>

#include "kernels/backend/nvml.h"
#include "kernels/backend/salt.h"
#include "kernels/base/clock.h"
#include "kernels/base/event.h"
#include "kernels/base/headroom.h"
#include "kernels/trial/idle_watch.h"

static int open_device(struct rig *rig, const struct trial_request *request,
                       struct trial_reply *reply, struct failure *failure)
{
    const char *uuid = rig->device->facts.uuid;

    /* Asked before this process uses the device itself. */
    if (uuid && request->step == STEP_SURVEY)
        reply->has_other_users = nvml_is_in_use(uuid);
    idle_watch_enlist();
    rig->is_open = rig->kind->open(rig->context, failure) == 0;
    failure->damaged = !rig->is_open;
    return rig->is_open ? 0 : -1;
}

/* A search keeps thousands of trials, so each gets only the log's first complaint. */
static void take_failure(struct trial_reply *reply, struct failure *failure)
{
    const char *line = blame_first_complaint(json_string_value(failure->log) ?: "");

    reply->verdict = failure->verdict;
    reply->fault = failure->fault;
    reply->damaged = failure->damaged;
    if (*line)
        fault_describe(&reply->fault, FAULT_INVALID, "%.*s", (int)strcspn(line, "\n"), line);
    json_decref(failure->log);
}

static void answer(void *context, const struct trial_request *request, struct trial_reply *reply)
{
    struct failure failure = { 0 };
    struct rig *rig = context;

    if (request->is_control)
        salt_builds();
    if ((!rig->is_open && open_device(rig, request, reply, &failure) < 0) ||
        rig->kind->perform(rig->context, request, reply, &failure) < 0)
        take_failure(reply, &failure);
    if (request->is_control && headroom_check(&reply->fault) < 0)
        reply->verdict = VERDICT_ERROR;
}

int rig_send(struct rig *rig, struct child *child, const struct trial_request *request,
             struct fault *fault)
{
    return child_ask(child, answer, rig, request, fault);
}

int rig_ask(struct rig *rig, const struct trial_request *request, double patience,
            struct trial_reply *reply, struct fault *fault)
{
    if (rig_send(rig, &rig->timer, request, fault) < 0)
        return -1;
    child_reply(&rig->timer, clock_seconds() + patience, reply);
    if (reply->has_other_users)
        event_say(WORKER_EVENT_NOTE, "another process is using this GPU, so times may be off");
    return 0;
}

void rig_stop(struct rig *rig)
{
    child_stop(&rig->timer, 1);
}

struct trial_request rig_request(const struct rig *rig, const struct trial *trial,
                                 enum trial_step step)
{
    struct trial_request request = {
        .step = step,
        .forgets_builds = step != STEP_WARM,
        .sets = { trial->rows },
        .set_count = 1,
        .case_count = trial->case_count,
        .batch_ms = rig->kind->batch_ms,
    };

    memcpy(request.cases, trial->cases, sizeof(request.cases));
    return request;
}

void rig_conclude(struct rig *rig, const struct trial_source *source, const struct trial *trial,
                  const struct trial_reply *reply)
{
    if (reply->verdict == VERDICT_PASSED && rig->kind->learns_times) {
        rig->slowest = fmax(rig->slowest, trial->run_seconds);
        if (rig->calibration_ms == 0) {
            rig->calibration = trial->rows;
            rig->calibration_ms = reply->ms[0];
        }
    }
    if (source->conclude)
        source->conclude(source->context, trial, reply);
}

double rig_unit_ms(const struct rig *rig, const struct trial_case *each)
{
    return rig->kind->learns_times ? rig->calibration_ms : each->own_ms;
}
