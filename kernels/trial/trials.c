#include "kernels/trial/trials.h"

#include <stdlib.h>

#include "kernels/base/clock.h"
#include "kernels/trial/lead.h"
#include "kernels/trial/pipeline.h"
#include "proto/worker_team.h"

/* Runs trials here until one passes, which each member then runs too. Returns 1 if one did. */
static int calibrate(struct rig *rig, const struct trial_source *source, double end,
                     struct fault *fault)
{
    int r;

    do
        r = pipeline_run_one(rig, source, fault);
    while (r > 0 && rig->calibration_ms == 0 && clock_seconds() < end);
    return r < 0 ? -1 : rig->calibration_ms > 0;
}

int trials_run(struct rig *rig, const struct trial_source *source, double end, struct fault *fault)
{
    if (!rig->is_alone && getenv(TEAM_VARIABLE)) {
        int r = rig->kind->learns_times ? calibrate(rig, source, end, fault) : 1;

        if (r > 0)
            r = lead_run(rig, source, end, fault);
        if (r <= 0)
            return r;
        rig->is_alone = true;
    }
    return pipeline_run(rig, source, end, fault);
}
