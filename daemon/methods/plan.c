#include "daemon/rpc/methods.h"

int method_plan(struct call *call, struct fault *fault)
{
    (void)call;
    return fault_set(fault, FAULT_UNSUPPORTED, "plan is not built yet");
}

int method_choose(struct call *call, struct fault *fault)
{
    (void)call;
    return fault_set(fault, FAULT_UNSUPPORTED, "choose is not built yet");
}
