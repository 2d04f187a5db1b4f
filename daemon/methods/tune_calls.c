#include "daemon/rpc/methods.h"

int method_tune_calls(struct call *call, struct fault *fault)
{
    (void)call;
    return fault_set(fault, FAULT_UNSUPPORTED, "tune_calls is not built yet");
}
