#include "kernels/failure.h"

#include "kernels/event.h"

json_t *failure_to_json(struct failure *failure)
{
    json_t *log = failure->log;

    failure->log = NULL;
    return json_pack("{ss so so*}", "verdict", verdict_names[failure->verdict], "detail",
                     event_text(failure->fault.message), "log", log);
}
