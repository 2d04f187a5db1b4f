#include "kernels/failure.h"

#include "kernels/event.h"

const char *const outcome_names[OUTCOME_COUNT] = {
    "error", "passed", "wrong", "invalid", "build_failed", "crashed", "timeout", "unsupported",
};

json_t *failure_to_json(struct failure *failure)
{
    json_t *log = failure->log;

    failure->log = NULL;
    return json_pack("{ss so so*}", "verdict", outcome_names[failure->outcome], "detail",
                     event_text(failure->fault.message), "log", log);
}
